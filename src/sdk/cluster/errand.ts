import { paragraphs } from "../../base/prompt-text.ts";
import type { Journal } from "../../journal/journal.ts";
import type { JournalRecord, Mail, ResumeRequest } from "../../journal/records.ts";
import { stationKey } from "../events.ts";
import { type Resumption, remember } from "../pinned.ts";
import { isOver } from "../run-summary.ts";

/** What a worker is to do with a run. A signal says only "look": the journal and the mail decide. */
export type Errand = { to: "leave" | "cancel" | "give up" } | { to: "go on"; wishes: Resumption };

/** A run that has got no further on this many workers in a row is likely what stops them. */
export const mostFutileTries = 10;

export function errandOf(
  { history: { stop }, past }: Pick<Journal, "history" | "past">,
  mail: readonly Mail[],
): Errand {
  if (isOver(stop?.status)) return { to: "leave" };
  if (mail.some(({ type }) => type === "cancel")) return { to: "cancel" };
  const requestsSince = (...types: JournalRecord["type"][]) => {
    const last = past.findLastIndex(({ type }) => types.includes(type));
    return mail.filter((piece): piece is ResumeRequest => piece.type === "resume" && piece.after > last);
  };
  const resumed = requestsSince("resume", "stop").length > 0;
  const answered = stop?.waits.some(({ hash }) => mail.some((piece) => piece.type === "answer" && piece.hash === hash));
  if (stop && stop.status !== "interrupted" && !resumed && !answered) return { to: "leave" };
  if (futileTries(past) >= mostFutileTries) return { to: "give up" };
  // Wishes hold until an attempt has recorded them, so a set-up that failed loses none.
  const wishes = requestsSince("resume").map(({ data }) => data as Resumption);
  return { to: "go on", wishes: wishes.reduce(together, { budget: {}, logs: [] }) };
}

const together = (earlier: Resumption, later: Resumption): Resumption => ({
  ...remember(earlier, later),
  note: paragraphs(earlier.note, later.note !== earlier.note && later.note) || undefined,
});

function futileTries(past: readonly JournalRecord[]): number {
  const progress = past.findLastIndex(
    (record) =>
      record.type === "end" || (record.type === "stop" && (record.status !== "interrupted" || !record.message)),
  );
  return past
    .slice(progress + 1)
    .filter((record) => record.type === "mark" && record.key === stationKey && record.kind === "worker").length;
}
