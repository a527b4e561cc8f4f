import { messageOf } from "../../base/errors.ts";
import { didYouMean } from "../../base/spelling.ts";
import { readDefinitionText } from "../../catalog/definition-text.ts";
import { type Callee, compile } from "./compile.ts";
import type { Entry, Folder, Surroundings } from "./entry.ts";
import { type Mistake, mistakeOfFile } from "./mistakes.ts";
import { type Heading, nameOfFile, readHeading } from "./read-workflow.ts";
import { maxMegabytes } from "./yaml-tree.ts";

const maxCallDepth = 8;

/** One file. Each stage is filled in when it is first needed. */
interface Book {
  file: string;
  folder: Pick<Folder, "scope" | "boundary">;
  text?: string | Mistake;
  heading?: Heading | undefined;
  /** `depth` counts the calls in its longest chain. */
  result?: { entry: Entry; depth: number };
}

/** Unwinds to the outermost workflow, since it alone is known to nest too deep. */
class TooDeep extends Error {}

function textOf(book: Book): string | Mistake {
  try {
    book.text ??= readDefinitionText(book.file, book.folder.boundary, maxMegabytes * 1024);
  } catch (error) {
    book.text = mistakeOfFile(book.file, messageOf(error));
  }
  return book.text;
}

function headingOf(book: Book): Heading {
  const text = textOf(book);
  book.heading ??= readHeading(book.file, typeof text === "string" ? text : "");
  return book.heading;
}

/** Parsing is the costly part, and a file that does not hold a name cannot have it. */
function isNamed(book: Book, name: string): boolean {
  const text = textOf(book);
  const could = nameOfFile(book.file) === name || (typeof text === "string" && text.includes(name));
  return could && headingOf(book).name === name;
}

/** The workflow files of some folders, in order of precedence. It reads and compiles only what it is asked for. */
export class Shelf {
  readonly #folders: (Folder & { books: Book[] })[];
  readonly #surroundings: Surroundings;
  readonly #named = new Map<string, Book | undefined>();

  constructor(folders: Folder[], surroundings: Surroundings) {
    this.#folders = folders.map((folder) => ({ ...folder, books: folder.files.map((file) => ({ file, folder })) }));
    this.#surroundings = surroundings;
  }

  entries(): Entry[] {
    const unlisted = this.#folders.flatMap(({ folder, scope, problem }): Entry[] =>
      problem
        ? [
            {
              name: folder,
              file: folder,
              scope,
              visible: false,
              inputs: {},
              mistakes: [mistakeOfFile(folder, problem)],
            },
          ]
        : [],
    );
    const entries = this.#winners().map((book) => this.#compile(book, []).entry);
    return [...entries, ...unlisted].sort((a, b) => a.name.localeCompare(b.name, "en"));
  }

  entryNamed(name: string, onlyVisible: boolean): Entry | undefined {
    const book = this.#find(name);
    return book && (!onlyVisible || headingOf(book).visible) ? this.#compile(book, []).entry : undefined;
  }

  /** The file takes its name from any other that has it. */
  entryAt(file: string): Entry {
    const book: Book = { file, folder: { scope: "file" } };
    this.#named.set(headingOf(book).name, book);
    return this.#compile(book, []).entry;
  }

  adviceFor(name: string, onlyVisible: boolean): string {
    const headings = this.#winners().map(headingOf);
    const names = headings.filter(({ visible }) => visible || !onlyVisible).map((heading) => heading.name);
    return didYouMean(name, names.sort(), "workflows");
  }

  #winners(): Book[] {
    const names = new Set(this.#folders.flatMap(({ books }) => books.map((book) => headingOf(book).name)));
    return [...names].flatMap((name) => this.#find(name) ?? []);
  }

  /** Within a folder the file that is called after the workflow comes first, so a copy does not displace it. */
  #find(name: string): Book | undefined {
    for (const { books } of this.#folders) {
      if (this.#named.has(name)) break;
      const has = (book: Book) => (book.heading ? book.heading.name === name : isNamed(book, name));
      const namesake = (book: Book) => book.file.includes(name) && nameOfFile(book.file) === name && has(book);
      const book = books.find(namesake) ?? books.find(has);
      if (book) this.#named.set(name, book);
    }
    return this.#named.get(name);
  }

  #compile(book: Book, callers: Book[]): NonNullable<Book["result"]> {
    if (callers.length + (book.result?.depth ?? 0) > maxCallDepth && callers.length > 0) throw new TooDeep();
    if (book.result) return book.result;
    const heading = headingOf(book);
    const { name, file, description, visible } = heading;
    const trail = [...callers, book];
    let depth = 0;

    const calleeNamed = (wanted: string): Callee => {
      const callee = this.#find(wanted);
      // A model may be shown the mistakes of a visible workflow.
      if (!callee)
        return { refusal: `There is no workflow "${wanted}".`, suggest: () => this.adviceFor(wanted, visible) };
      if (trail.includes(callee)) {
        const circle = [...trail.slice(trail.indexOf(callee)), callee].map((one) => headingOf(one).name).join(" → ");
        return {
          refusal: `Workflows call each other in a circle: ${circle}.`,
          suggest: () => "Repeat with a loop of steps.",
        };
      }
      try {
        const result = this.#compile(callee, trail);
        depth = Math.max(depth, result.depth + 1);
        return result.entry;
      } catch (error) {
        if (!(error instanceof TooDeep)) throw error;
        if (callers.length > 0) {
          // Its report is half written, and it may yet be compiled on its own.
          book.heading = undefined;
          throw error;
        }
        depth = Infinity;
        const refusal = `From here, workflow calls nest deeper than the limit of ${maxCallDepth}.`;
        return { refusal, suggest: () => "Merge some of them, and see that they form no circle." };
      }
    };

    const text = textOf(book);
    const outcome =
      typeof text === "string" ? compile(heading, this.#surroundings, calleeNamed) : { inputs: {}, mistakes: [text] };
    book.result = { entry: { name, file, scope: book.folder.scope, description, visible, ...outcome }, depth };
    return book.result;
  }
}
