import { questionsOf, type RunSummary } from "./run-summary.ts";
import type { Runs } from "./runs.ts";

type Asked = Pick<RunSummary<unknown>["waits"][number], "summary" | "detail" | "reason">;

/** A run whose agent waits for another puts that one's question itself, and hands the answer on. */
export const relayOf = (parent: RunSummary<unknown> | undefined, { summary, detail, reason }: Asked) =>
  parent &&
  questionsOf(parent).find((own) => own.summary === summary && own.detail === detail && own.reason === reason);

/** Where the answer to a question belongs: with the outermost run that puts it. */
export async function whereAsked<Id extends string | undefined>(
  runs: Runs,
  runId: string,
  waitId: Id,
): Promise<{ runId: string; waitId: Id | string }> {
  const run = await runs.get(runId);
  const [wait, another] = questionsOf(run).filter(({ id }) => id === (waitId ?? id));
  const { parentRunId } = run;
  if (!wait || another || !parentRunId || !(await runs.isUnfinished(parentRunId))) return { runId, waitId };
  const relay = relayOf(await runs.get(parentRunId), wait);
  return relay ? whereAsked(runs, parentRunId, relay.id) : { runId, waitId };
}
