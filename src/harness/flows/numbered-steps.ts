import { join } from "node:path";
import type { Heading, RootContent } from "mdast";
import { similar } from "../../base/spelling.ts";
import { isScore } from "./minimum-score.ts";
import { idRule, isId, type ListedStep, namesIn, type Outline } from "./outline.ts";
import {
  blocksUnder,
  type Entry,
  entriesOf,
  flattened,
  folded,
  headingText,
  type Page,
  placeOf,
  plainTitle,
  sourceOf,
} from "./page.ts";
import { type Mention, quote, type Reading } from "./reading.ts";
import { titles } from "./titles.ts";

const form = '"## 1. Title -> flows/<dir>/"';
const number = /^(?:(?:step|步骤|第) ?)?(?:\d+|[一二三四五六七八九十]+(?=[、步]))(?: ?[.、):步。]+| |$) ?/i;
const arrow = /(?:[-–—=]{1,2}>|[→⟶➔➜➡⇒]\ufe0f?) ?/;
const pointsAtFolder = new RegExp(`${arrow.source}\\S+[\\\\/]`);
const briefFolder = /^(?:\.\/)?flows[\\/](\S+?)(?:[\\/](?:README\.md)?)?(?:$|(?=[ (])(.+))/;

/** What follows the last arrow. */
const targetOf = (text: string) => text.split(arrow).slice(1).at(-1) ?? "";

export const looksLikeStep = (title: string): boolean =>
  number.test(title) || pointsAtFolder.test(title) || /flows\/\S/.test(title);

function readHeading(reading: Reading, page: Page, heading: Heading) {
  const [text, at] = [headingText(heading), placeOf(page, heading)];
  const target = targetOf(text);
  const [, id, aside = ""] = briefFolder.exec(target) ?? [];
  if (id === undefined)
    return reading.mistake(at, `${quote(text)} looks like a step; write it as ${form}, or drop its number and arrow`);
  if (!isId(id)) return reading.mistake(at, `${quote(id)} cannot name a step's folder; ${idRule}`);
  const title = text.slice(0, -target.length).replace(new RegExp(` ?${arrow.source}$`), "");
  return { ...at, id, title: title.replace(number, "") + aside };
}

function labelled({ text }: Entry) {
  const [, label = "", value = ""] = /^([^:：]{1,40})(?:[:：](?:\*\*|__)?(.*))?$/s.exec(text) ?? [];
  return { label: plainTitle(label), value: value.replace(/\s+/g, " ").trim() };
}

/** The bullets that belong to a label: those nested in it, or the list after a line of its own. */
function bulletsBelow(entries: readonly Entry[], at: number): Entry[] {
  const [entry, ...later] = entries.slice(at) as [Entry, ...Entry[]];
  if (entry.isBullet || labelled(entry).value !== "") return entry.children;
  const end = later.findIndex(({ isBullet }) => !isBullet);
  return later.slice(0, end < 0 ? undefined : end);
}

/** Headings count as entries here, since `### Participants` says the same as a bullet. */
const entriesWithHeadings = (page: Page, blocks: RootContent[]): Entry[] =>
  blocks.flatMap((block) => {
    if (block.type !== "heading") return flattened(entriesOf(page, [block]));
    const at = placeOf(page, block);
    return { ...at, endLine: at.line, text: headingText(block), isBullet: false, children: [] };
  });

function readBullets(reading: Reading, page: Page, blocks: RootContent[]): Pick<ListedStep, "agents" | "criteria"> {
  let agents: Mention[] | undefined;
  const criteria: string[] = [];
  const entries = entriesWithHeadings(page, blocks);
  for (const [at, entry] of entries.entries()) {
    const { label, value } = labelled(entry);
    if (titles.checks.test(label) || isScore(entry)) {
      reading.mistake(entry, "this has no effect here; move it to the step's README.md");
    } else if (titles.participants.test(label)) {
      if (agents) reading.mistake(entry, `this step has participants already; join the two lists, or add ${form}`);
      agents ??= [
        ...namesIn(folded(value), entry),
        ...bulletsBelow(entries, at).flatMap((each) => namesIn(folded(each.text).replace(/(:| [-–—] ).*/, ""), each)),
      ];
    } else if (titles.criteria.test(label)) {
      const texts = [value, ...bulletsBelow(entries, at).map(({ text }) => text)];
      criteria.push(...texts.filter((text) => text !== "" && !/flows\/\S*README\.md/.test(text)));
    } else if (
      similar(label, ["participants"]).length > 0 ||
      /^(participants|参与) [\w, ]+$/i.test(folded(entry.text))
    ) {
      reading.mistake(entry, `${quote(entry.text)} cannot be read; write "Participants: <agent>, <agent>"`);
    }
  }
  return { agents, criteria };
}

/** The first layout: each step is a heading, and follows the one before. */
export function readNumberedSteps(reading: Reading, page: Page, folder: string): Outline {
  const outline: Outline = { steps: [], used: new Set() };
  const isStep = (block: RootContent) => block.type === "heading" && pointsAtFolder.test(headingText(block));
  let headings = 0;
  for (const [at, block] of page.blocks.entries()) {
    if (block.type !== "heading" || outline.used.has(block)) continue;
    if (titles.steps.test(plainTitle(headingText(block)))) outline.used.add(block);
    if (!looksLikeStep(headingText(block))) continue;

    headings++;
    const below = blocksUnder(page.blocks, at);
    const body = below.some(isStep) ? below.slice(0, below.findIndex(isStep)) : below;
    for (const each of [block, ...body]) outline.used.add(each);
    const [heading, bullets] = [readHeading(reading, page, block), readBullets(reading, page, body)];
    if (!heading) continue;
    const previous = outline.steps.at(-1);
    outline.steps.push({
      ...heading,
      ...bullets,
      briefFile: join(folder, "flows", heading.id, "README.md"),
      summaryFile: join(folder, "flows", heading.id, "output/summary.md"),
      dependsOn: previous ? [{ ...placeOf(page, block), name: previous.id }] : [],
      notes: body.map((each) => sourceOf(page, each)).join("\n\n"),
    });
  }
  for (const entry of flattened(entriesOf(page, page.blocks))) {
    const text = folded(entry.text);
    // A slip in a heading has a message of its own, and a label may well be followed by an arrow.
    if (isId(briefFolder.exec(targetOf(text))?.[1] ?? "") && !/^(#|\D[^:]*:)/.test(text))
      reading.mistake(entry, `${quote(text)} looks like a step; write it as a heading, ${form}`);
  }
  const outside = page.blocks.filter((block) => block.type === "list" && !outline.used.has(block));
  for (const entry of entriesOf(page, outside))
    if (titles.participants.test(labelled(entry).label))
      reading.mistake(entry, `these participants belong to no step; put them under a heading such as ${form}`);
  if (headings === 0) reading.mistake({ file: page.file, line: 1 }, `has no steps; add a heading such as ${form}`);
  return outline;
}
