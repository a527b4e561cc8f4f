import { similar } from "../../base/spelling.ts";
import { fieldOf, scalarOf, yamlOf } from "../../catalog/front-matter.ts";
import { readChecks } from "./brief-checks.ts";
import { isScore, readScore } from "./minimum-score.ts";
import { namesIn } from "./outline.ts";
import {
  type Entry,
  entriesOf,
  flattened,
  headingText,
  type Page,
  placeOf,
  plainTitle,
  type Section,
  sectionsOf,
  sourceOf,
} from "./page.ts";
import { readPage } from "./read-page.ts";
import { type Mention, type Place, quote, type Reading } from "./reading.ts";
import { titles } from "./titles.ts";

export interface Brief {
  /** Without its minimum score, which the Challenger would be apt to echo. */
  text: string;
  /** From its front matter, for a step that names none. */
  title: string | undefined;
  agents: Mention[];
  criteria: string[];
  checks: string[];
  minimumScore: number | undefined;
}

const matters = (title: string) => [titles.criteria, titles.checks].some((each) => each.test(plainTitle(title)));

/** Bullets below a bullet are parts of the same criterion. */
function criterionOf({ text, children }: Entry): string {
  const parts = children.filter((child) => !isScore(child)).map(criterionOf);
  const own = text.replace(/(?<=\p{sc=Han}|[，。；])\n(?=\p{sc=Han})/gu, "").replaceAll("\n", " ");
  return [own && parts.length > 0 ? own.replace(/[:：]?$/, ":") : own, parts.join("; ")].filter(Boolean).join(" ");
}

/** The bullets of a section. One that has none, such as a table, is a single criterion. */
function criteriaIn(page: Page, { blocks }: Section): string[] {
  const bullets = entriesOf(page, blocks).filter((entry) => entry.isBullet && !isScore(entry));
  if (bullets.length > 0) return bullets.map(criterionOf).filter(Boolean);
  const text = blocks.filter(({ type }) => type !== "list" && type !== "heading" && type !== "thematicBreak");
  const lines = text.flatMap((block) =>
    block.type === "paragraph"
      ? entriesOf(page, [block]).flatMap((entry) => (isScore(entry) ? [] : entry.text))
      : sourceOf(page, block),
  );
  return lines.length > 0 ? [lines.join("\n")] : [];
}

function findNearTitles(reading: Reading, page: Page): void {
  for (const block of page.blocks) {
    const title = block.type === "heading" ? plainTitle(headingText(block)) : "";
    const isNear = (known: string) => Math.abs(title.length - known.length) < 3 && title[0] === known[0]?.toLowerCase();
    const [meant] = similar(title, ["Exit Criteria", "Checks"].filter(isNear));
    const likely = meant ?? (/^(checks?\b|verif|验证|检查)/i.test(title) ? "Checks" : undefined);
    if (likely && !matters(title))
      reading.warn(placeOf(page, block), `${quote(title)} is read as ordinary text; did you mean "${likely}"?`);
  }
}

/** Reads the brief that the line `from` asks for. */
export function readBrief(reading: Reading, file: string, from: Place): Brief | undefined {
  const text = reading.text(file, from, `this step's brief, ${file},`);
  const page = text === undefined ? undefined : readPage(reading, file, text, matters);
  if (!page) return undefined;
  const { matter } = page;
  const [name, agents] = [fieldOf(matter, "name"), fieldOf(matter, "agents", "agent")];
  for (const { key, label, line } of matter.fields ?? [])
    if (/^checks?$|criteria|score/.test(key))
      reading.mistake(
        { file, line },
        `"${label}" has no effect here; write it under "## Exit Criteria" or "## Checks"`,
      );
  reading.remarks(file, matter.remarks);
  if (page.blocks.length === 0) return reading.mistake({ file, line: 1 }, "is empty; say here what the step must do");
  findNearTitles(reading, page);

  const scores = flattened(entriesOf(page, page.blocks)).filter(isScore);
  const raised = scores.flatMap((entry) => readScore(reading, entry) ?? []);
  const isKept = (_: string, at: number) => !scores.some(({ line, endLine }) => line <= at + 1 && at < endLine);
  return {
    text: page.source.split("\n").filter(isKept).join("\n").trim(),
    title: name && scalarOf(name),
    agents: agents ? namesIn(String(yamlOf(agents) ?? scalarOf(agents)), { file, line: agents.line }) : [],
    criteria: sectionsOf(page, titles.criteria, titles.checks).flatMap((section) => criteriaIn(page, section)),
    checks: sectionsOf(page, titles.checks, titles.criteria).flatMap((section) => readChecks(reading, page, section)),
    minimumScore: raised.length > 0 ? Math.max(...raised) : undefined,
  };
}
