import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, messageOf, StorageError } from "../../base/errors.ts";
import { oneLine } from "../../base/text.ts";
import { takeBerth } from "../../cluster/berth.ts";
import type { PostgresWriter } from "../../cluster/postgres-writer.ts";
import { Journal } from "../../journal/journal.ts";
import type { Mail, Stop } from "../../journal/records.ts";
import { hasEnded, type RunSummary } from "../run-summary.ts";
import { stopUnattended } from "../run-view.ts";
import { errandOf, mostFutileTries } from "./errand.ts";
import { type Post, workOn } from "./remote-attempt.ts";
import { recordIn } from "./worker-station.ts";

/** One worker's turn at one run, from taking its lease to giving it back. */

/** Enough for a client that is storing an answer, and for the rest of a dead worker's lease. */
const lockWaitMs = 1500;

const handedOver = () => new StorageError("handed_over", "The run is for another worker to go on with.");

/** It rejects where the run is still due, so that Temporal gives it to a worker again. */
export async function takeShift(post: Post, runId: string): Promise<"parked" | "ended"> {
  if (post.drain.aborted) throw handedOver();
  const journal = await openOnceFree(post, runId);
  if (!journal) return "ended";
  await journal.closingAfter(() => attend(post, journal));
  const { status = "interrupted" } = journal.history.stop ?? {};
  if (status === "interrupted") throw handedOver();
  return hasEnded(status) ? "ended" : "parked";
}

/** Undefined for a run that has been deleted. */
async function openOnceFree({ link, drain }: Post, runId: string): Promise<Journal | undefined> {
  for (const end = Date.now() + lockWaitMs; ; await sleep(100)) {
    try {
      return await Journal.open(link.store, runId);
    } catch (error) {
      if (codeOf(error) === "unknown_run") return undefined;
      if (codeOf(error) !== "run_locked" || Date.now() > end || drain.aborted) throw error;
    }
  }
}

async function attend(post: Post, journal: Journal): Promise<void> {
  const { runId } = journal;
  const writer = journal.writer as PostgresWriter;
  const mail: Mail[] = [];
  const cancelled = new AbortController();
  await writer.watch((piece) => void (piece.type === "cancel" ? cancelled.abort() : mail.push(piece)));
  const errand = errandOf(journal, cancelled.signal.aborted ? [{ type: "cancel" }] : mail);
  let stopped: RunSummary<unknown> | undefined;
  const stop = (how: Stop) => {
    stopped = stopUnattended(journal, how);
  };
  if (errand.to === "leave") return writer.serve();
  if (errand.to === "cancel") stop({ status: "cancelled" });
  else if (errand.to !== "go on") {
    const message = `The run got no further on ${mostFutileTries} workers in a row. Their logs say why. Resume it to try again.`;
    stop({ status: "failed", reason: "limit", message });
  } else {
    post.log(`Run ${runId} is taken on.`);
    const berth = await takeBerth(post.folder, runId);
    const signal = AbortSignal.any([cancelled.signal, post.drain, writer.failed]);
    try {
      await workOn(post, journal, { folder: berth.folder, wishes: errand.wishes, signal });
    } catch (error) {
      // Once the attempt has begun, it records its own end.
      if (journal.closed) {
        if (error instanceof StorageError) throw error;
      } else if (cancelled.signal.aborted) stop({ status: "cancelled" });
      else if (signal.aborted) throw writer.failed.reason ?? handedOver();
      else if (error instanceof StorageError) {
        recordIn(journal, { type: "warning", text: `${error.message} A worker will try again.` });
        throw error;
      } else stop({ status: "failed", message: `On worker ${post.name}: ${messageOf(error)}` });
    } finally {
      await berth.leave();
    }
  }
  const { status, message = "" } = journal.history.stop ?? {};
  post.log(`Run ${runId} is ${status === "interrupted" ? "handed over" : status}. ${oneLine(message, 300)}`.trim());
  await journal.close();
  if (stopped) await post.notify(stopped);
}
