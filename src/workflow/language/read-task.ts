import * as z from "zod";
import { didYouMean } from "../../base/spelling.ts";
import { grantedTools } from "../../catalog/tool-names.ts";
import type { AgentTask, ApprovalTask, CheckTask, GoalTask, Placed, WorkflowTask } from "../definition.ts";
import { opener } from "../expressions/template.ts";
import type { Moment, Notes } from "./draft.ts";
import { readJsonSchema } from "./read-json-schema.ts";
import { type branchKinds, type stepKinds, variableName } from "./schema.ts";
import { entriesOf, isName, readValue, type Section } from "./section.ts";
import { type Node, offsetWithin, stringsIn } from "./yaml-tree.ts";

/** The step or branch that is being read. */
export interface Reading {
  placed: Placed;
  moment: Moment;
  notes: Notes;
}

type Kind<Type extends keyof typeof branchKinds> = Section<(typeof branchKinds)[Type]>;

export function noteTemplates({ moment, notes }: Reading, ...nodes: (Node | undefined)[]): void {
  for (const node of nodes.flatMap((written) => (written ? stringsIn(written) : [])))
    if (!node.spoiled) notes.sites.push({ node, kind: "template", moment });
}

function refuseTemplates(key: string, written: Node | undefined, { notes }: Reading, advice: string): void {
  for (const node of written ? stringsIn(written) : []) {
    const at = String(node.value).indexOf(opener);
    if (at >= 0) notes.report.add(() => offsetWithin(node, at), `"${key}" cannot hold ${opener} }}.`, advice);
  }
}

export function triesOf({
  retries = 0,
  backoff = 0,
  timeout,
}: {
  retries?: number;
  backoff?: number;
  timeout?: number;
}) {
  return { retries, backoffMs: backoff, ...(timeout !== undefined && { timeoutMs: timeout }) };
}

const commonTools = ["read", "list", "grep", "write", "edit", "bash", "skill", "subagent"];

/** Vera's name for a tool, which may be written as another program calls it. */
function toolNamed(name: string, offset: number, { report, surroundings }: Notes): string {
  if (surroundings.hasTool(name)) return name;
  const field = { label: "tools", key: "tools", line: 0, lines: [` ${JSON.stringify([name])}`] };
  const [ours, another] = grantedTools(field, []).tools ?? [];
  if (ours && !another && surroundings.hasTool(ours)) return ours;
  if (surroundings.mayHaveOthers) return name;
  const known = commonTools.filter((tool) => surroundings.hasTool(tool));
  report.add(offset, `There is no tool "${name}".`, () => didYouMean(name, known, "built-in tools"));
  return name;
}

export function readAgent({ values, nodes }: Kind<"agent">, reading: Reading): AgentTask {
  const { notes } = reading;
  const { retries, backoff, timeout, prompt = "", ...settings } = values;
  const { agent, tools } = settings;
  noteTemplates(reading, nodes.prompt);
  for (const key of ["instructions", "model"] as const)
    refuseTemplates(key, nodes[key], reading, 'It is plain text; put what varies in "prompt".');
  const { agents } = notes.surroundings;
  if (agent && nodes.agent && !agents.some(({ name }) => name === agent)) {
    const names = agents.map(({ name }) => name);
    notes.report.add(nodes.agent.offset, `There is no agent "${agent}".`, () =>
      didYouMean(agent, names, "agents in the catalog"),
    );
  }
  const named = tools?.map((name, at) => toolNamed(name, nodes.tools?.items?.[at]?.offset ?? 0, notes));
  return {
    ...reading.placed,
    ...settings,
    type: "agent",
    prompt,
    ...(named && { tools: [...new Set(named)] }),
    ...(nodes.output && { output: readJsonSchema(nodes.output, notes.report) }),
    ...triesOf(values),
  };
}

const anyText = z.string();

export function readCheck({ values, nodes }: Kind<"check">, reading: Reading): CheckTask {
  const { report } = reading.notes;
  const {
    retries,
    backoff,
    timeout = 0,
    env: _,
    run = "",
    network = false,
    repeatable = false,
    protect = false,
    ...settings
  } = values;
  const form = `env: { VALUE: "${opener} … }}" }`;
  refuseTemplates(
    "run",
    nodes.run,
    reading,
    `Data must not become shell code. Pass it as ${form}, and write "$VALUE".`,
  );
  noteTemplates(reading, nodes.stdin, nodes.env);
  const env = [...entriesOf('"env"', nodes.env, report)]
    .filter(([name, pair]) => isName(name, pair, variableName, report))
    .map(([name, { node }]) => [name, readValue(name, node, anyText, report) ?? ""]);
  return {
    ...reading.placed,
    ...settings,
    type: "check",
    run,
    env: Object.fromEntries(env),
    network,
    repeatable,
    protect,
    ...triesOf(values),
    timeoutMs: timeout,
  };
}

export function readApproval({ values, nodes }: Kind<"approval">, reading: Reading): ApprovalTask {
  noteTemplates(reading, nodes.message, nodes.detail);
  return { ...reading.placed, message: "", ...values, type: "approval" };
}

export function readGoal({ values, nodes }: Section<typeof stepKinds.goal>, reading: Reading): GoalTask {
  const { goal = "", checks = [] } = values;
  noteTemplates(reading, nodes.goal);
  refuseTemplates("checks", nodes.checks, reading, 'Data must not become shell code. Use a "check" step, with "env".');
  return { ...reading.placed, type: "goal", goal, checks, ...triesOf(values) };
}

export function readCall({ values, nodes }: Kind<"workflow">, reading: Reading): WorkflowTask {
  const { placed, moment, notes } = reading;
  const entries = entriesOf('"inputs"', nodes.inputs, notes.report);
  const inputs = Object.fromEntries(Array.from(entries, ([name, { node }]) => [name, node.value]));
  const task: WorkflowTask = {
    ...placed,
    type: "workflow",
    workflow: values.workflow ?? "",
    inputs,
    ...triesOf(values),
  };
  noteTemplates(reading, nodes.inputs);
  if (task.workflow && nodes.workflow)
    notes.calls.push({ task, node: nodes.workflow, inputs: nodes.inputs ? nodes.inputs.entries : entries, moment });
  return task;
}
