import { basename } from "node:path";
import type { Definition } from "../definition.ts";
import type { Draft, Notes } from "./draft.ts";
import { type Surroundings, yamlEnding } from "./entry.ts";
import { Report } from "./mistakes.ts";
import { readJsonSchema } from "./read-json-schema.ts";
import { readStep } from "./read-step.ts";
import { id, limits, workflow } from "./schema.ts";
import { entriesOf, isName, readSection, type Section } from "./section.ts";
import { readYaml } from "./yaml-tree.ts";

/** The analysis of paths keeps a bit for each pair of steps. */
const maxSteps = 20_000;

/** What can be told of a file without compiling it. */
export interface Heading extends Pick<Definition, "name" | "description" | "visible" | "file" | "source"> {
  report: Report;
  /** Absent where the file is not a YAML map. */
  top?: Section<typeof workflow>;
}

export const nameOfFile = (file: string): string => basename(file).replace(yamlEnding, "");

function isVisible({ values, nodes }: Section<typeof workflow>, report: Report): boolean {
  const { visable, visible } = values;
  if (nodes.visable && nodes.visible && visable === !visible)
    report.add(nodes.visible.offset, '"visable" and "visible" disagree.', "They mean the same; keep one.");
  return visable === true && visible === true;
}

export function readHeading(file: string, source: string): Heading {
  const report = new Report(file, source);
  const root = readYaml(source, report);
  if (!root?.entries) {
    if (root)
      report.add(root.offset, "A workflow must be a map.", 'Begin with "steps:", and put the steps beneath it.');
    // It must still shadow the workflow that it was written to replace.
    const name = /^name: +["']?([\w.-]+)["']? *(#.*)?$/m.exec(source)?.[1] ?? nameOfFile(file);
    return { name, visible: false, file, source, report };
  }
  const node = { ...root, entries: new Map([...root.entries].filter(([key]) => !key.startsWith("x-"))) };
  const top = readSection("A workflow", { node, offset: root.offset }, workflow, report, {
    nested: ["inputs", "limits", "steps"],
  });
  const { name = nameOfFile(file), description } = top.values;
  const about = description ? { description: description.trim() } : {};
  return { name, ...about, visible: isVisible(top, report), file, source, report, top };
}

/** Reads everything that can be judged one step at a time. */
export function readWorkflow({ report, top, ...heading }: Heading, surroundings: Surroundings): Draft {
  const notes: Notes = { report, surroundings, exits: new Map(), sites: [], calls: [], vague: new Set() };
  const { values = {}, nodes = {} } = top ?? {};
  const inputs = Array.from(entriesOf('"inputs"', nodes.inputs, report), ([name, pair]) => {
    isName(name, pair, id, report);
    return [name, readJsonSchema(pair.node, report)];
  });
  const bounds =
    nodes.limits && readSection('"limits"', { node: nodes.limits, offset: nodes.limits.offset }, limits, report);
  const written = [...entriesOf('"steps"', nodes.steps, report)];
  const offset = nodes.steps?.offset ?? 0;
  if (nodes.steps?.entries?.size === 0)
    report.add(offset, '"steps" is empty.', "Add one, such as finished: { type: done }.");
  if (written.length > maxSteps)
    report.add(offset, `There are more steps than the limit of ${maxSteps}.`, 'Use "each", or split the workflow up.');
  const steps = written.length > maxSteps ? [] : written.map(([name, pair]) => readStep(name, pair, notes));
  const definition: Definition = {
    ...heading,
    inputs: Object.fromEntries(inputs),
    limits: { ...limits.parse({}), ...bounds?.values },
    start: values.start ?? steps[0]?.id ?? "",
    steps,
  };
  // With no list of inputs to go by, every use of one would be reported as unknown.
  if (nodes.inputs && !nodes.inputs.entries)
    notes.sites = notes.sites.filter(({ node }) => !/\binputs\b/.test(String(node.value)));
  return { ...notes, definition, start: nodes.start };
}
