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
const pointsAtBrief = new RegExp(`${arrow.source}(?:\\./)?flows[\\\\/]`);
const briefFolder = /^(?:\.\/)?flows[\\/](.+?)(?:[\\/](?:README\.md)?)?$/;

export const looksLikeStep = (title: string): boolean => number.test(title) || pointsAtBrief.test(title);

function readHeading(reading: Reading, page: Page, heading: Heading) {
  const [text, at] = [headingText(heading), placeOf(page, heading)];
  const target = text.split(arrow).at(-1) ?? "";
  const [, id] = (target !== text && briefFolder.exec(target)) || [];
  if (id === undefined)
    return reading.mistake(at, `${quote(text)} looks like a step; write it as ${form}, or drop its number`);
  if (!isId(id)) return reading.mistake(at, `${quote(id)} cannot name a step's folder; ${idRule}`);
  const title = text.slice(0, -target.length).replace(new RegExp(` ?${arrow.source}$`), "");
  return { ...at, id, title: title.replace(number, "") };
}

function labelled(entry: Entry) {
  const [, label = "", value = ""] = /^([^:]{1,40})(?:: ?(.*))?$/.exec(folded(entry.text)) ?? [];
  return { label: plainTitle(label), value };
}

/** They may follow the label, or be bullets below it, each with a description. */
const participantsOf = (entry: Entry): Mention[] => [
  ...namesIn(labelled(entry).value, entry),
  ...entry.children.flatMap((child) => namesIn(folded(child.text).replace(/(:| [-–—] ).*/, ""), child)),
];

function readBullets(reading: Reading, page: Page, blocks: RootContent[]): Pick<ListedStep, "agents" | "criteria"> {
  let agents: Mention[] | undefined;
  const criteria: string[] = [];
  for (const entry of flattened(entriesOf(page, blocks))) {
    const { label, value } = labelled(entry);
    if (titles.participants.test(label)) {
      if (agents) reading.mistake(entry, `this step has participants already; join the two lists, or add ${form}`);
      agents ??= participantsOf(entry);
    } else if (titles.criteria.test(label)) {
      const texts = [value, ...flattened(entry.children).map(({ text }) => text)];
      criteria.push(...texts.filter((text) => text !== "" && !/flows\/\S*README\.md/.test(text)));
    } else if (titles.checks.test(label) || isScore(entry)) {
      reading.mistake(entry, "this has no effect here; move it to the step's README.md");
    } else if (
      similar(label, ["participants"]).length > 0 ||
      /^(participants|参与) [\w, ]+$/i.test(folded(entry.text))
    ) {
      reading.mistake(entry, `${quote(entry.text)} cannot be read; write "Participants: <agent>, <agent>"`);
    } else if (pointsAtBrief.test(folded(entry.text)) && number.test(folded(entry.text))) {
      reading.mistake(entry, `${quote(entry.text)} looks like a step; write it as a heading, ${form}`);
    }
  }
  return { agents, criteria };
}

/** The first layout: each step is a heading, and follows the one before. */
export function readNumberedSteps(reading: Reading, page: Page, folder: string): Outline {
  const outline: Outline = { steps: [], used: new Set() };
  const isStep = (block: RootContent) => block.type === "heading" && pointsAtBrief.test(headingText(block));
  let headings = 0;
  for (const [at, block] of page.blocks.entries()) {
    if (outline.used.has(block)) continue;
    if (block.type !== "heading") {
      for (const entry of flattened(entriesOf(page, [block])))
        if (pointsAtBrief.test(folded(entry.text)) && number.test(folded(entry.text)))
          reading.mistake(entry, `${quote(entry.text)} looks like a step; write it as a heading, ${form}`);
      continue;
    }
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
  if (headings === 0) reading.mistake({ file: page.file, line: 1 }, `has no steps; add a heading such as ${form}`);
  return outline;
}
