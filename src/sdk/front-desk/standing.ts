import { cost, duration } from "../../base/figures.ts";
import { bullets, paragraphs } from "../../base/prompt-text.ts";
import { clip, oneLine } from "../../base/text.ts";
import { namePaths } from "../../harness/tree.ts";
import { describeRun } from "../chimeras/report.ts";
import type { ChimeraRun } from "../chimeras/types.ts";
import type { Standing } from "../events.ts";
import { questionsOf } from "../run-summary.ts";

/** How a run stands, for a model in another program: as text, and as data. Both are of bounded size. */

export interface FollowedRun extends ChimeraRun {
  /** A goal's plan, where its whole journal was read. */
  plan?: Standing["steps"];
}

const longestOutput = 20_000;
const listedChanges = 50;

export const isGoing = ({ status }: ChimeraRun) => status === "queued" || status === "running";

function adviceOn(run: ChimeraRun): string | undefined {
  const { runId, kind, status, reason, resumable, waits } = run;
  const follow = `call follow with runId "${runId}"`;
  const resume = `call ${kind === "goal" ? "goal" : "chimera"} with resumeRunId "${runId}"`;
  const asked = questionsOf(run).map(({ id, summary }) => `${oneLine(summary, 300)}\n  vera approve ${runId} ${id}`);
  if (asked.length > 0) {
    return (
      `Only a person can answer this, so do not run these commands yourself. Ask them to look with "vera show ${runId}", ` +
      `and to type this in a terminal, or "reject" in place of "approve":\n${bullets(asked)}\nThen ${follow}.`
    );
  }
  if (isGoing(run)) return `To wait for it, ${follow}.`;
  if (reason === "budget") {
    const limit = waits.find((wait) => wait.limit)?.limit ?? "usd";
    return `Only a person can raise its budget, with "vera resume ${runId} --budget-${limit} <more>". Then ${follow}.`;
  }
  if (status === "paused" && !reason) return `A person paused it. Only if they ask you to, ${resume}.`;
  return resumable ? `To ${status === "failed" ? "try again" : "go on"}, ${resume}.` : undefined;
}

function describeGoal(run: FollowedRun): string {
  const { runId, title, status, reason, verifiedBy, runningMs, usage, plan = [], message, output, report } = run;
  const proof = { checks: ", verified by checks", review: ", judged by a model and not proven by checks" };
  const state = `${status}${reason ? ` (${reason})` : ""}${verifiedBy ? proof[verifiedBy] : ""}`;
  const steps = plan.map(({ id, action, status }) => `${id} (${status}): ${oneLine(action, 200)}`);
  const checks = report?.checks?.map(({ command, role }) => `${oneLine(command, 200)} (${role})`) ?? [];
  return paragraphs(
    `Run ${runId} · ${oneLine(title, 100)} · ${state}\n  ${duration(runningMs)} · ${cost(usage)}`,
    steps.length > 0 && `Steps:\n${bullets(steps)}`,
    message ?? undefined,
    output !== null && `Output:\n${clip(String(output), longestOutput)}`,
    checks.length > 0 && `Checks that pass:\n${bullets(checks)}`,
    Boolean(report?.changes?.length) && `Changed: ${namePaths(report?.changes ?? [], listedChanges)}`,
    adviceOn(run),
    `Its files are in ${run.folder}`,
  );
}

export function describeStanding(run: FollowedRun): string {
  if (run.kind === "goal") return describeGoal(run);
  // The shared text knows nothing of `follow`, so it is left to say only how a run is resumed.
  if (questionsOf(run).length > 0)
    return paragraphs(describeRun({ ...run, waits: [], resumable: false }), adviceOn(run));
  return paragraphs(describeRun(run), (isGoing(run) || run.reason === "budget") && adviceOn(run));
}

/** The fields of `--json`, and what to do `next`, since some clients show a model nothing but the data. */
export function standingOf(run: FollowedRun) {
  const { runId, kind, status, reason, message, output, verifiedBy, usage, report, folder } = run;
  const written = typeof output === "string" ? output : JSON.stringify(output);
  return {
    runId,
    kind,
    title: oneLine(run.title, 200),
    status,
    reason,
    message,
    output: written.length > longestOutput ? clip(written, longestOutput) : output,
    verifiedBy,
    waits: run.waits.map(({ id, summary }) => ({ id, summary })),
    usage,
    changed: report?.changes?.slice(0, listedChanges).map(({ path }) => path) ?? [],
    folder,
    next: adviceOn(run) ?? null,
  };
}

/** For a list of runs. */
export const lineOf = ({ runId, kind, title, status, reason }: ChimeraRun) => ({
  runId,
  kind,
  title: oneLine(title, 200),
  status,
  reason,
});
