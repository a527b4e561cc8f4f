import { codeOf, messageOf } from "../base/errors.ts";
import { spanOf } from "../base/text.ts";
import type { Scope } from "../journal/scope.ts";
import type { Definition, Placed, Task } from "./definition.ts";
import { ExpressionError } from "./expressions/facts.ts";
import type { TryBegan, TryEnded } from "./trail.ts";
import { failedResult, type How, type Outcome, type Setting, type Work } from "./work.ts";

/** Tries a task until it succeeds or its retries are used up. Calling it again gives it a fresh allowance. */
export type Visit = (scope: Scope, how: How) => Promise<Outcome>;

const longestBackoffMs = 300_000;

/** `name` is unique in each scope that the visit is given. */
export function visitOf(task: Task, name: string, setting: Setting): Visit {
  const { retries, backoffMs } = "retries" in task ? task : { retries: 0, backoffMs: 0 };
  const work = openWork(task, setting);
  let tries = 0;
  return async (scope, how) => {
    for (let retry = 0; ; retry++) {
      const key = ++tries === 1 ? name : `${name}-try${tries}`;
      if (retry > 0 && backoffMs > 0) {
        const ms = Math.min(backoffMs * 2 ** (retry - 1), Math.max(backoffMs, longestBackoffMs));
        await scope.effect(`${key}.backoff`, "backoff", (effect) => effect.sleep(ms));
      }
      const outcome = await tryOnce(scope, key, task, work, setting, { resumed: how.resumed && retry === 0 });
      if (outcome.result.ok || outcome.noRetry || outcome.fatal || retry === retries) return outcome;
    }
  };
}

/** Says where in the file an expression or a value went wrong. Any other error is thrown on. */
export function describeFault(error: unknown, { file }: Definition, { line }: Placed): string {
  if (!(error instanceof ExpressionError) && codeOf(error) !== "bad_input") throw error;
  return `${messageOf(error)} (${file}:${line})`;
}

function openWork(task: Task, setting: Setting): Work {
  try {
    return setting.open(task, setting);
  } catch (error) {
    const result = failedResult(task, describeFault(error, setting.definition, task));
    return { files: {}, run: async () => ({ result, fatal: true, final: true }) };
  }
}

async function tryOnce(outer: Scope, key: string, task: Task, work: Work, { host, context, item }: Setting, how: How) {
  const scope = outer.child(key);
  const { path } = scope;
  const { ran } = await outer.effect<TryBegan>(`${key}.begin`, "try", (effect) => {
    host.artifacts.writeVisit(path, work.files);
    return { path, type: task.type, ran: effect.ran(), item };
  });

  const { timeoutMs } = work;
  const running = work.run(scope, how);
  const timer = outer.child(`${key}.timer`);
  const timeOut = async (ms: number): Promise<Outcome> => {
    await timer.effect("due", "timer", (effect) => effect.until(ran + ms));
    await scope.abandon();
    const error = `It did not end within ${spanOf(ms)}.`;
    return { result: work.stopped?.(error) ?? failedResult(task, error) };
  };
  const outcome = await (timeoutMs === undefined ? running : Promise.race([running, timeOut(timeoutMs)]));
  if (timeoutMs !== undefined) await timer.abandon();

  // A look vouches for all that began in its scope, so a branch takes its own. One serves all the commands of an `each`.
  if (task.type === "check" && item === undefined) await context.afterChanges?.(scope, "tree-after", []);
  if ("each" in task) await context.afterChanges?.(outer, `${key}.tree`, []);
  const { ok, error } = outcome.result;
  await outer.effect<TryEnded>(`${key}.end`, "tried", () => {
    host.artifacts.writeVisit(path, { ...outcome.files, "error.txt": ok ? undefined : `${error}\n` });
    return ok ? { path } : { path, error: context.workspace.redact(error), detail: outcome.detail };
  });
  return outcome;
}
