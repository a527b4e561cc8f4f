import type { Format } from "./format.ts";

type Table = Record<string, unknown>;

interface Syntax {
  parse(text: string): Table;
  /** `like` is a text whose layout to keep. */
  print(data: Table, like: string): string;
}

const isTable = (value: unknown): value is Table => typeof value === "object" && value !== null;
const isEmpty = (table: Table) => Object.keys(table).length === 0;

/** Gives `target` the source's value at a key path, or none if the source has none. A `*` is each key of the target. */
function carry(source: unknown, target: Table, [key = "", ...deeper]: string[]): void {
  for (const name of key === "*" ? Object.keys(target) : [key]) {
    const value = isTable(source) ? source[name] : undefined;
    if (deeper.length === 0) {
      if (value === undefined) delete target[name];
      else target[name] = value;
      continue;
    }
    const inner = target[name] ?? {};
    if (!isTable(inner)) continue;
    const wasEmpty = isEmpty(inner);
    carry(value, inner, deeper);
    if (!isEmpty(inner)) target[name] = inner;
    else if (!wasEmpty && value === undefined) delete target[name];
  }
}

function* valuesAt(value: unknown, [key, ...deeper]: string[], way: string[] = []): Generator<[string, unknown]> {
  if (key === undefined) {
    if (value !== undefined) yield [way.join("."), value];
  } else if (isTable(value)) {
    for (const name of key === "*" ? Object.keys(value) : [key]) yield* valuesAt(value[name], deeper, [...way, name]);
  }
}

/** A format of nested tables, whose protected parts are named by key paths such as `tool.pytest`. */
export function keyed({ parse, print }: Syntax, keys: readonly string[]): Format {
  const paths = keys.map((key) => key.split("."));
  const read = (text: string) => (text === "" ? {} : parse(text.replace(/^\uFEFF/, "")));
  const plain = (_: string, value: unknown) => (typeof value === "bigint" ? Number(value) : value);
  return {
    parts(text) {
      const data = read(text);
      const found = paths.flatMap((path) => [...valuesAt(data, path)]);
      return found.map(([key, value]) => `${key}: ${JSON.stringify(value, plain, 2)}\n`).join("");
    },
    restore(old, today) {
      const [original, restored] = [read(old), read(today)];
      for (const path of paths) carry(original, restored, path);
      // The original text, where it will do, keeps comments and layout that a check may look at.
      return old !== "" && print(restored, "") === print(original, "") ? old : print(restored, today);
    },
  };
}
