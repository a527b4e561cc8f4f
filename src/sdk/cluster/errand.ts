import type { Journal } from "../../journal/journal.ts";
import type { JournalRecord, Mail, ResumeRequest } from "../../journal/records.ts";
import { stationKey } from "../events.ts";
import type { Resumption } from "../pinned.ts";
import { isOver } from "../run-summary.ts";

/** What a worker is to do with a run. A signal says only "look": the journal and the mail decide. */
export type Errand = { to: "leave" | "cancel" | "give up" } | { to: "go on"; wishes: Resumption | undefined };

/** A run that has got no further on this many workers in a row is likely what stops them. */
export const mostFutileTries = 10;

export function errandOf(
  { history: { stop }, past }: Pick<Journal, "history" | "past">,
  mail: readonly Mail[],
): Errand {
  if (isOver(stop?.status)) return { to: "leave" };
  if (mail.some(({ type }) => type === "cancel")) return { to: "cancel" };
  const lastAttempt = past.findLastIndex(({ type }) => type === "resume" || type === "stop");
  const request = mail.findLast((piece) => piece.type === "resume" && piece.after > lastAttempt) as
    | ResumeRequest
    | undefined;
  const answered = stop?.waits.some(({ hash }) => mail.some((piece) => piece.type === "answer" && piece.hash === hash));
  if (stop && stop.status !== "interrupted" && !request && !answered) return { to: "leave" };
  return futileTries(past) >= mostFutileTries
    ? { to: "give up" }
    : { to: "go on", wishes: request?.data as Resumption | undefined };
}

function futileTries(past: readonly JournalRecord[]): number {
  const progress = past.findLastIndex(
    (record) =>
      record.type === "end" || (record.type === "stop" && (record.status !== "interrupted" || !record.message)),
  );
  return past
    .slice(progress + 1)
    .filter((record) => record.type === "mark" && record.key === stationKey && record.kind === "worker").length;
}
