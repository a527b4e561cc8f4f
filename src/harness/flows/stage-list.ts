import { join } from "node:path";
import type { RootContent } from "mdast";
import { isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } from "yaml";
import { similar } from "../../base/spelling.ts";
import { plainKey } from "../../catalog/front-matter.ts";
import { idRule, isId, type ListedStep, namesIn, type Outline } from "./outline.ts";
import { firstLine, lastLine, type Page, placeOf, type Section, sectionsOf, sourceOf } from "./page.ts";
import { type Mention, type Place, quote, type Reading } from "./reading.ts";
import { titles } from "./titles.ts";

const form = '"- id: <name>", with "stage", "agents" and "depends_on" indented below it';
const keys = ["id", "stage", "agents", "depends_on", "name", "input"];
const stageKey = /^[\s*+-]*(id|stage|agents|depends_on|dependsOn)\s*[:：]/m;

type Stage = Omit<ListedStep, "briefFile" | "summaryFile"> & { stage: string };
type Locate = (node: unknown) => Place;

/** To Markdown a YAML comment is a heading, which would end the section. So stages count wherever they follow. */
function blocksOfList(page: Page, { head, blocks }: Section): RootContent[] {
  const inSection = new Set(blocks);
  return page.blocks.slice(page.blocks.indexOf(head) + 1).filter((block) => {
    if (block.type === "code") return inSection.has(block) && /^(ya?ml)?$/i.test(block.lang ?? "");
    return stageKey.test(sourceOf(page, block));
  });
}

/** The blocks as YAML, each line where it is in the file. */
function yamlOf(page: Page, blocks: readonly RootContent[]): string {
  const lines = page.source.split("\n");
  const kept = lines.map(() => "");
  for (const block of blocks)
    for (let at = firstLine(block) - 1; at < lastLine(block); at++)
      kept[at] = (lines[at] ?? "")
        .replace(/^\s*(```|~~~|<!--.*-->\s*$).*/, "")
        .replace(/^[\t ]+/, (indent) => indent.replaceAll("\t", "  "))
        .replace(/^(\s*(?:[*+-]\s+)?\w+)[:：]\s*/, "$1: ")
        .normalize("NFKC")
        .replace(/^( *)[*+] /, "$1- ");
  return kept.join("\n");
}

function readStage(reading: Reading, node: unknown, at: Locate): Stage | undefined {
  if (!isMap(node)) return reading.mistake(at(node), `this is not a stage; write ${form}`);
  const values = new Map<string, { text: string; place: Place }[]>();
  for (const { key, value } of node.items) {
    const label = String(key);
    const known = keys.find((name) => plainKey(name) === plainKey(label));
    const items = isSeq(value) ? value.items : value ? [value] : [];
    const [meant] = similar(label, keys);
    if (known && items.every(isScalar)) {
      const texts = items.map((item) => ({ text: String(item.value).trim(), place: at(item) }));
      values.set(
        known,
        texts.filter(({ text }) => !/^(null|~|)$/.test(text)),
      );
    } else if (known) reading.mistake(at(key), `"${label}" must be a name or a list of names`);
    else if (meant) reading.mistake(at(key), `a stage has no key ${quote(label)}; did you mean "${meant}"?`);
    else if (/check|criteri|score/i.test(label)) reading.mistake(at(key), `put ${quote(label)} in the stage's brief`);
    else reading.warn(at(key), `${quote(label)} has no effect`);
  }
  const textOf = (key: string) =>
    values
      .get(key)
      ?.map(({ text }) => text)
      .join(", ") || undefined;
  const names = (key: string): Mention[] | undefined =>
    values.get(key)?.flatMap(({ text, place }) => namesIn(text, place));
  const [id, stage] = [textOf("id") ?? textOf("stage"), textOf("stage") ?? textOf("id")];
  if (!id || !stage) return reading.mistake(at(node), `this stage has no id; write ${form}`);
  const bad = [id, stage].find((name) => !isId(name));
  if (bad) return reading.mistake(at(node), `${quote(bad)} cannot name a stage; ${idRule}`);
  return {
    ...at(node),
    id,
    stage,
    title: textOf("name"),
    agents: names("agents"),
    dependsOn: names("depends_on") ?? [],
    notes: textOf("input") ? `Input: ${textOf("input")}` : "",
    criteria: [],
  };
}

function readStages(reading: Reading, page: Page, head: RootContent, yaml: string): Stage[] {
  const lineCounter = new LineCounter();
  const { contents, errors, warnings } = parseDocument(yaml, { schema: "failsafe", lineCounter, prettyErrors: false });
  const placeAt = (offset: number) => ({ file: page.file, line: lineCounter.linePos(offset).line });
  const at: Locate = (node) => (isNode(node) && node.range ? placeAt(node.range[0]) : placeOf(page, head));
  // After the first fault in YAML, the others are mostly its echoes.
  const [fault] = [...errors, ...warnings];
  if (fault) reading.mistake(placeAt(fault.pos[0]), `the stages are not valid YAML (${fault.message}); write ${form}`);
  else if (isSeq(contents) && contents.items.length > 0)
    return contents.items.flatMap((item) => readStage(reading, item, at) ?? []);
  else reading.mistake(at(contents), `there is no list of stages here; write each as ${form}`);
  return [];
}

/** The later layout: a YAML list of stages, several of which may share a brief. */
export function readStageList(reading: Reading, page: Page, folder: string): Outline {
  const sections = sectionsOf(page, titles.stages);
  const [section] = sections;
  if (!section) {
    reading.mistake({ file: page.file, line: 1 }, `has no stages; add "## Stages", and under it ${form}`);
    return { steps: [], used: new Set() };
  }
  const blocks = [...new Set(sections.flatMap((each) => blocksOfList(page, each)))];
  const stages = readStages(reading, page, section.head, yamlOf(page, blocks));
  const steps = stages.map(({ stage, ...step }) => {
    const isShared = stages.some((other) => other.stage === stage && other.id !== step.id);
    const own = join(folder, "stages", stage);
    const summaryFile = join(own, "output", isShared ? `${step.id}.md` : "summary.md");
    return { ...step, briefFile: join(own, "main.md"), summaryFile };
  });
  return { steps, used: new Set([...sections.map(({ head }) => head), ...blocks]) };
}
