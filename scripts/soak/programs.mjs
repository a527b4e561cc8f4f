// The work of a soak run, as a goal and as a YAML workflow. code-workflow.mjs has it as a workflow in code.
import { fileURLToPath } from "node:url";
import { builtCommand } from "../workflows/scratch.mjs";

export const jobs = ["left", "right"];
export const task = (job) => `Do <<job ${job}>>.`;
export const isDone = (job) => `grep -qx done ${job}.txt`;
export const allDone = jobs.map(isDone).join(" && ");

/** A command that writes its start and its end to the trace, which lies outside the workspace. */
export const traced = (name, between = "sleep 0.02") =>
  `sh trace.sh begin ${name}; ${between}; sh trace.sh end ${name}`;

/** The steps of a workflow that may not run twice unasked, in their order. */
export const onceOnly = ["prepare", "merge", "ship"];

function workflow() {
  const once = (name, next) => ({ type: "check", run: traced(name), next });
  const branches = Object.fromEntries(jobs.map((job) => [job, { type: "agent", prompt: task(job) }]));
  const steps = {
    prepare: once("prepare", "work"),
    work: { type: "parallel", branches, next: "merge" },
    merge: once("merge", "verify"),
    verify: { type: "check", run: allDone, repeatable: true, next: "gate" },
    gate: { type: "approval", message: "Ship it?", next: "ship" },
    ship: once("ship", "finished"),
    finished: { type: "done", output: "shipped" },
  };
  return JSON.stringify({ name: "soak", steps });
}

export const filesOf = (trace) => ({
  ...Object.fromEntries(jobs.map((job) => [`${job}.log`, "END\n"])),
  "trace.sh": `echo "$*" >> ${trace}\n`,
  ".vera/workflows/soak.yaml": workflow(),
});

const app = fileURLToPath(new URL("app.mjs", import.meta.url));
const starts = {
  goal: ["run", "Do both jobs", "--check", allDone],
  yaml: ["workflow", "run", ".vera/workflows/soak.yaml"],
};

/** Node's arguments for an attempt: the first where there is no `runId`. */
export function commandOf({ kind, trace }, runId, budget) {
  if (kind === "typescript") return [app, JSON.stringify({ trace, runId, budget })];
  const flags = Object.entries(budget ?? {}).flatMap(([unit, amount]) => [`--budget-${unit}`, String(amount)]);
  return [builtCommand, ...(runId ? ["resume", runId] : starts[kind]), ...flags, "--json"];
}
