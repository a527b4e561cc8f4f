import { dirname, join } from "node:path";
import type { RootContent } from "mdast";
import { paragraphs } from "../../base/prompt-text.ts";
import { isPresent } from "../../catalog/discovery.ts";
import { within } from "../../workspace/paths.ts";
import { descendants, folded, type Page, placeOf, plainTitle, sectionsOf, sourceOf, withoutComments } from "./page.ts";
import type { Mention, Reading } from "./reading.ts";
import { titles } from "./titles.ts";

const barePath = /(?<![\w./\\~-])[\w.-]+(?:[\\/][\p{L}\p{N}_.-]+?)*?\.(?:md|txt)\b/gu;
const localFile = /^(?![a-z]+:|[/~])[^*<>\n]+\.(?:md|txt)$/i;
/** What may surround a path in a goal that is nothing but a pointer. */
const signpost =
  /\b(?:see|read|refer|to|please|per|as|in|the|goal|is|file|described|defined|for|details)\b|参考|參考|参见|参照|详见|详情|见|请|阅读|文件|目标|\P{L}/giu;

/** The files that a paragraph or list names, and its words apart from them. */
function pointersIn(page: Page, block: RootContent): { pointers: Mention[]; words: string } {
  const found = { pointers: [] as Mention[], words: "" };
  const labels = new Set<unknown>();
  for (const node of descendants(block)) {
    if (labels.has(node) || (node.type !== "link" && !("value" in node)) || node.type === "html") continue;
    const add = (name: string) => found.pointers.push({ ...placeOf(page, node), name: name.replaceAll("\\", "/") });
    const whole = node.type === "link" ? node.url.replace(/#.*/, "").replaceAll("%20", " ") : node.value;
    if (node.type === "code") found.words += node.value;
    else if (node.type !== "text" && localFile.test(whole)) {
      add(whole);
      for (const inner of descendants(node)) labels.add(inner);
    } else if (node.type !== "link") {
      for (const [path] of whole.matchAll(barePath)) add(path);
      found.words += ` ${whole.replace(barePath, " ")}`;
    }
  }
  return found;
}

const saysNothing = (text: string) =>
  withoutComments(text)
    .split("\n")
    .every((line) => !/[\p{L}\p{N}]/u.test(line) || titles.goal.test(plainTitle(line)));

/**
 * The goal, the files that it points to, and whatever else the main file says apart from its steps. A goal may also
 * name a file that is yet to be written, so a missing file is a mistake only under `task/`, or where it is the whole goal.
 */
export function readGoal(reading: Reading, page: Page, folder: string, used: ReadonlySet<RootContent>): string {
  const [section] = sectionsOf(page, titles.goal);
  if (!section) {
    const fix = 'add "# Goal", and under it the goal or "See task/goal.md"';
    return reading.mistake({ file: page.file, line: 1 }, `has no goal; ${fix}`) ?? "";
  }
  for (const { head } of [titles.checks, titles.criteria].flatMap((title) => sectionsOf(page, title)))
    if (head.type === "heading")
      reading.warn(
        placeOf(page, head),
        "this section is read as ordinary text; only a step's brief sets checks and criteria",
      );
  const end = section.blocks.findIndex((block) => used.has(block));
  const own = section.blocks.slice(0, end < 0 ? undefined : end).filter(({ type }) => type !== "thematicBreak");
  const textOf = (blocks: RootContent[]) => paragraphs(...blocks.map((block) => sourceOf(page, block)));
  if (saysNothing(textOf(own)))
    reading.mistake(
      placeOf(page, section.head),
      "the goal is empty; say below this heading what the flow must achieve",
    );

  const found = own.map((block) => pointersIn(page, block));
  const pointers = found.flatMap((each) => each.pointers);
  const isPointer = pointers.length > 0 && found.every(({ words }) => folded(words).replace(signpost, "") === "");
  const texts = new Map<string, string>();
  for (const pointer of pointers) {
    const isMeant = isPointer || /^(\.\/|\.flow\/)?task\//.test(pointer.name);
    const candidates = [dirname(page.file), folder, reading.project].map((base) => join(base, pointer.name));
    const file = candidates.find(isPresent) ?? join(folder, pointer.name);
    if (texts.has(file) || file === page.file || !(isMeant || (within(folder, file) && isPresent(file)))) continue;
    const text = reading.text(file, pointer, `the goal's file, ${file},`);
    if (text !== undefined && saysNothing(text))
      reading.mistake({ file, line: 1 }, "is empty; say here what the flow must achieve");
    texts.set(file, paragraphs(!isPointer && `From ${pointer.name}:`, text?.trim()));
  }

  const background = page.blocks.filter((block) => block !== section.head && !own.includes(block) && !used.has(block));
  const hasText = background.some(({ type }) => type !== "heading" && type !== "thematicBreak");
  return paragraphs(!isPointer && textOf(own), ...texts.values(), hasText && textOf(background));
}
