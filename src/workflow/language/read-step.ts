import type * as z from "zod";
import { didYouMean } from "../../base/spelling.ts";
import type { Branch, DecisionStep, ParallelTask, Step, Task, TaskStep } from "../definition.ts";
import { opener, soleHole } from "../expressions/template.ts";
import type { Exits, Moment, Notes } from "./draft.ts";
import {
  noteTemplates,
  type Reading,
  readAgent,
  readApproval,
  readCall,
  readCheck,
  readGoal,
  triesOf,
} from "./read-task.ts";
import { branchKinds, id as idSchema, on, rule, stepKinds } from "./schema.ts";
import { entriesOf, isName, readSection, type Section } from "./section.ts";
import { type Node, type Pair, stringsIn } from "./yaml-tree.ts";

type Kind = keyof typeof stepKinds;
type AnySection = Section<z.ZodObject>;

const nested = ["type", "on", "env", "output", "inputs", "branches", "branch", "decide"];

/** Advice for a key that is right somewhere else. */
function hintFor(key: string, type: Kind, isBranch: boolean): string | undefined {
  const outcome = /^(?:on[_.-]?)?(success|failure)$/i.exec(key)?.[1]?.toLowerCase();
  if (isBranch && (outcome || /^(next|on|maxVisits)$/.test(key))) return "Put it on the parallel step itself.";
  if (outcome && "on" in stepKinds[type].shape) return `Write on: { ${outcome}: … }.`;
  const owners = Object.entries(stepKinds).filter(([, { shape }]) => Object.hasOwn(shape, key));
  return owners.length > 0 ? `It belongs to steps of type ${owners.map(([name]) => name).join(", ")}.` : undefined;
}

/** Reads a step or a branch by the schema of its type. Undefined where that cannot be told. */
function readKind(label: string, pair: Pair, kinds: Record<string, z.ZodObject>, { report }: Notes) {
  const written = entriesOf(label, pair.node, report).get("type")?.node;
  const names = Object.keys(kinds);
  const name = written?.scalar?.text ?? "";
  const schema = names.includes(name) ? kinds[name] : undefined;
  if (schema) {
    const hint = (key: string) => hintFor(key, name as Kind, kinds === branchKinds);
    return { type: name as Kind, ...readSection(label, pair, schema, report, { nested, hint }) };
  }
  const advice = () => didYouMean(name, names, "types");
  if (written) report.add(written.offset, `${label} cannot have the type "${name}".`, advice);
  else if (pair.node.entries) report.add(pair.offset, `${label} needs "type".`, advice);
  return undefined;
}

/** Holds the place of a step or a branch that cannot be read. */
function standIn({ placed, notes }: Reading): Branch & TaskStep {
  const step = { ...placed, type: "approval", message: "", maxVisits: 1, success: "" } as const;
  notes.vague.add(step);
  return step;
}

function readingOf(id: string, { offset }: Pair, moment: Moment, notes: Notes): Reading {
  return { placed: { id, line: notes.report.place(offset).line }, moment, notes };
}

/** `when` and `each` are bare expressions, but one `${{ }}` around the whole does no harm. */
function readExpression(key: "when" | "each", { values, nodes }: AnySection, moment: Moment, notes: Notes): string {
  const [text, node] = [values[key], nodes[key]];
  if (typeof text !== "string" || !node) return "";
  const hole = soleHole(text);
  if (hole || !text.trimStart().startsWith(opener))
    notes.sites.push({ node, kind: key === "when" ? "condition" : "list", moment });
  else notes.report.add(node.offset, `"${key}" must be one expression.`, `Write it without ${opener} }}.`);
  return (hole?.source ?? text).trim();
}

const branchReaders = { agent: readAgent, check: readCheck, approval: readApproval, workflow: readCall };

function readBranch(label: string, pair: Pair, reading: Reading): Branch {
  const section = readKind(label, pair, branchKinds, reading.notes);
  return section ? branchReaders[section.type as Branch["type"]](section as never, reading) : standIn(reading);
}

function readParallel(section: Section<typeof stepKinds.parallel>, { offset }: Pair, reading: Reading): ParallelTask {
  const { values, nodes } = section;
  const { placed, moment, notes } = reading;
  const { report } = notes;
  const { concurrency = 1, require = "all", failFast = false } = values;
  const task = { ...placed, type: "parallel" as const, concurrency, require, failFast, ...triesOf(values) };
  const isClear = nodes.branches ? !nodes.each && !nodes.branch : nodes.each && nodes.branch;
  if (!isClear) {
    const message = `Step "${placed.id}" needs either "branches", or "each" with one "branch".`;
    report.add(offset, message, 'Use "branches" for different tasks, and "each" for one task over a list.');
  }
  if (nodes.branches?.entries?.size === 0) report.add(nodes.branches.offset, '"branches" is empty.', "Add a branch.");
  const each = readExpression("each", section, moment, notes);
  let whole: ParallelTask;
  if (nodes.branch && !nodes.branches) {
    const pair = { offset: nodes.branch.offset, node: nodes.branch };
    const inner = readingOf(placed.id, pair, { ...moment, always: false }, notes);
    whole = { ...task, each, branch: readBranch(`The branch of "${placed.id}"`, pair, inner) };
    inner.moment.each = whole;
  } else {
    const inner: Moment = { ...moment, always: !failFast };
    const branches = Array.from(entriesOf('"branches"', nodes.branches, report), ([id, pair]) => {
      isName(id, pair, idSchema, report);
      return readBranch(`Branch "${id}"`, pair, readingOf(id, pair, inner, notes));
    });
    whole = { ...task, branches };
    if (nodes.each) inner.each = { ...task, each, branch: standIn(reading) };
  }
  if (!isClear || (nodes.branches && !nodes.branches.entries?.size)) notes.vague.add(whole);
  return whole;
}

/** Notes a transition, and gives its target. */
function follow(target: string | undefined, node: Node | undefined, exits: Exits): string {
  if (target && node) exits.targets.push(node);
  else exits.open = true;
  return target ?? "";
}

function readDecision(
  { values, nodes }: Section<typeof stepKinds.decision>,
  exits: Exits,
  reading: Reading,
): DecisionStep {
  const { placed, moment, notes } = reading;
  const { report } = notes;
  const items = nodes.decide?.items ?? [];
  if (nodes.decide && items.length === 0)
    report.add(
      nodes.decide.offset,
      '"decide" must be a list of rules.',
      "Write - { when: …, next: … }, and last - { next: … }.",
    );
  exits.open = items.length === 0;
  const decide = items.map((node, at) => {
    const before = report.count;
    const section = readSection("A rule", { node, offset: node.offset }, rule, report);
    const next = follow(section.values.next, section.nodes.next, exits);
    const isLast = at === items.length - 1;
    if (isLast && section.nodes.when) {
      exits.open = true;
      report.add(
        node.offset,
        `The decision "${placed.id}" has no default.`,
        'End with a rule that has no "when": - { next: … }.',
      );
    } else if (!isLast && !section.nodes.when && report.count === before)
      report.add(
        node.offset,
        'This rule has no "when", so those after it are never tried.',
        'Add "when", or move it last.',
      );
    if (!section.nodes.when) return { next };
    return { when: readExpression("when", section, { ...moment, always: at === 0 }, notes), next };
  });
  return { ...placed, type: "decision", maxVisits: values.maxVisits ?? 1, decide };
}

function readTransitions(
  { values, nodes }: Section<typeof stepKinds.approval>,
  exits: Exits,
  { placed, notes }: Reading,
) {
  const { report } = notes;
  const before = report.count;
  const outcomes = nodes.on && readSection('"on"', { node: nodes.on, offset: nodes.on.offset }, on, report);
  const { success, failure } = outcomes?.nodes ?? {};
  if (nodes.next && success) {
    report.add(nodes.next.offset, '"next" and "on.success" say the same thing.', "Keep one of them.");
    follow(outcomes?.values.success, success, exits);
  } else if (!nodes.next && !success && report.count === before)
    report.add(
      exits.offset,
      `Step "${placed.id}" does not say what follows it.`,
      'Add "next"; a run ends at a step of type done.',
    );
  if (failure) exits.success = nodes.next ?? success;
  return {
    maxVisits: values.maxVisits ?? 1,
    success: follow(values.next ?? outcomes?.values.success, nodes.next ?? success, exits),
    ...(failure && { failure: follow(outcomes?.values.failure, failure, exits) }),
  };
}

function readTask(type: Task["type"], { values, nodes }: AnySection, pair: Pair, reading: Reading): Task {
  const { next, maxVisits, ...own } = values;
  // The section was read by the schema of this very type.
  const section = { values: own, nodes } as never;
  if (type === "parallel") return readParallel(section, pair, reading);
  return type === "goal" ? readGoal(section, reading) : branchReaders[type](section, reading);
}

function readBody(pair: Pair, exits: Exits, reading: Reading): Step {
  const { placed, notes } = reading;
  const section = readKind(`Step "${placed.id}"`, pair, stepKinds, notes);
  if (!section) {
    exits.ends = true;
    return standIn(reading);
  }
  const { type, values, nodes } = section;
  if (type === "decision") return readDecision(section, exits, reading);
  if (type !== "done" && type !== "fail")
    return Object.assign(readTask(type, section, pair, reading), readTransitions(section, exits, reading));
  exits.ends = true;
  noteTemplates(reading, nodes.output, nodes.message);
  return { ...placed, type, ...values, ...(nodes.output && { output: nodes.output.value }) };
}

export function readStep(id: string, pair: Pair, notes: Notes): Step {
  const { report } = notes;
  const before = report.count;
  const exits: Exits = { offset: pair.offset, targets: [], ends: false, open: false, mentions: [] };
  notes.exits.set(id, exits);
  isName(id, pair, idSchema, report);
  const step = readBody(pair, exits, readingOf(id, pair, { step: id, always: true }, notes));
  if (pair.node.spoiled) exits.open = true;
  if (report.count > before) exits.mentions = stringsIn(pair.node);
  return step;
}
