import { oneLine } from "../base/text.ts";
import { isShortened } from "../sdk/approvals.ts";
import type { Board } from "../sdk/chronicle/board.ts";
import { isDiff } from "../sdk/chronicle/telling.ts";
import { questionsOf, type RunSummary } from "../sdk/run-summary.ts";
import type { Approval, Resumption } from "./protocol.ts";

/** What the routes work with. */
export interface Desk {
  board: Board;
  /** The host whose runs `resume` can go on with. */
  host: string;
  /** Goes on with a stopped run in a process of its own. */
  resume(runId: string, how: Resumption): Promise<void>;
}

export const otherHostOf = ({ host }: Desk, run: RunSummary<unknown>): string | undefined =>
  run.host === host ? undefined : run.host;

export function approvalsOf(desk: Desk, run: RunSummary<unknown>, untrusted: boolean): Approval[] {
  return questionsOf(run).map(({ id, summary, reason, detail }) => ({
    id,
    summary,
    reason,
    detail,
    isDiff: isDiff(detail ?? ""),
    shortened: isShortened(detail),
    runId: run.runId,
    runTitle: oneLine(run.title, 200),
    otherHost: otherHostOf(desk, run),
    untrusted,
  }));
}
