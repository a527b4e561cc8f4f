import { UsageError } from "../../base/errors.ts";
import { oneLine } from "../../base/text.ts";
import type { Scope } from "../../journal/scope.ts";
import type { Branch, ParallelTask } from "../definition.ts";
import type { ParallelResult } from "../results.ts";
import { type Visit, visitOf } from "../visit.ts";
import { failedResult, type How, type Outcome, type Setting, type Work } from "../work.ts";

const mostItems = 100_000;

interface Lane {
  /** A branch's id, or an item in a few words. */
  name: string;
  branch: Branch;
  begin(): Visit;
  /** Kept while a later try could go on with it. */
  visit?: Visit | undefined;
  outcome?: Outcome | undefined;
}

function lanesOf(task: ParallelTask, setting: Setting): Lane[] {
  if ("branches" in task)
    return task.branches.map((branch) => ({
      name: branch.id,
      branch,
      begin: () => visitOf(branch, branch.id, setting),
    }));
  const items = setting.facts.list(task.each);
  if (items.length > mostItems)
    throw new UsageError("bad_input", `"each" gave ${items.length} items, and the limit is ${mostItems}.`);
  return items.map((item, index) => {
    const { branch } = task;
    const name = oneLine(setting.context.workspace.redact(typeof item === "string" ? item : JSON.stringify(item)), 60);
    const own = () => ({
      facts: setting.facts.withItem(task, item, index),
      item: `${name} [${index + 1}/${items.length}]`,
    });
    return { name, branch, begin: () => visitOf(branch, String(index), { ...setting, ...own() }) };
  });
}

/** A later try keeps the branches that succeeded. */
export function parallelWork(task: ParallelTask, setting: Setting): Work {
  const lanes = lanesOf(task, setting);
  const anySucceeded = () => lanes.some(({ outcome }) => outcome?.result.ok);
  const resultWith = (ok: boolean, error: string): ParallelResult => {
    const results = lanes.map(({ branch, outcome }) => outcome?.result ?? failedResult(branch, "It was stopped."));
    const branches = () => Object.fromEntries(results.map((result, at) => [lanes[at]?.name, result]));
    return "each" in task ? { ok, error, results } : { ok, error, branches: branches() };
  };

  return {
    files: {},
    timeoutMs: task.timeoutMs,
    stopped: (error) => (task.require === "any" && anySucceeded() ? resultWith(true, "") : resultWith(false, error)),
    async run(scope, how) {
      const due = lanes.filter(({ outcome }) => !outcome?.result.ok && (how.resumed || !outcome?.noRetry));
      for (const lane of due) lane.outcome = undefined;
      await runLanes(scope, task, due, how);

      const failures = lanes.flatMap(({ name, outcome }) => (outcome?.result.ok === false ? { name, ...outcome } : []));
      const first = failures.find(({ fatal }) => fatal) ?? failures[0];
      const ok = task.require === "all" ? !first : !first?.fatal && anySucceeded();
      if (ok) return { result: resultWith(true, "") };
      if (!first)
        return { result: resultWith(false, "There was no item, so no branch succeeded."), noRetry: true, final: true };
      const others = failures.filter((failure) => failure !== first).map(({ name }) => name);
      const error = `${first.name}: ${first.result.error}${others.length > 0 ? ` Also failed: ${oneLine(others.join(", "), 200)}.` : ""}`;
      const hopeless = (sign: "noRetry" | "final") =>
        failures[task.require === "all" ? "some" : "every"]((failure) => failure[sign]);
      const { reason, detail, fatal } = first;
      return {
        result: resultWith(false, error),
        reason,
        detail,
        fatal,
        noRetry: hopeless("noRetry"),
        final: hopeless("final"),
      };
    },
  };
}

/** Resolves once no lane is running. */
async function runLanes(scope: Scope, task: ParallelTask, lanes: Lane[], how: How): Promise<void> {
  const queue = lanes.values();
  let closed = false;
  let running = 0;
  const { promise: certain, resolve: cutShort } = Promise.withResolvers<void>();

  async function take(): Promise<void> {
    for (const lane of queue) {
      if (closed) return;
      running++;
      lane.visit ??= lane.begin();
      const { files, ...outcome } = await lane.visit(scope, how);
      running--;
      lane.outcome = outcome;
      if (outcome.result.ok) lane.visit = undefined;
      const settles = task.failFast && (outcome.fatal || outcome.result.ok === (task.require === "any"));
      closed ||= settles || outcome.fatal === true;
      if (settles) cutShort();
    }
  }

  await Promise.race([certain, Promise.all(Array.from({ length: Math.min(task.concurrency, lanes.length) }, take))]);
  if (running > 0) await scope.abandon();
}
