import { randomBytes } from "node:crypto";
import { UsageError } from "../../base/errors.ts";
import { historyOf } from "../../journal/journal.ts";
import type { JournalRecord } from "../../journal/records.ts";
import { eventOf } from "../events.ts";
import { sessionId, storeIn } from "../run-folders.ts";
import { untrustedRun } from "../run-origin.ts";
import { Runs } from "../runs.ts";

/** Conversations as they are kept: sessions with a name of a fixed form. */

interface Where {
  cwd: string;
  env: NodeJS.ProcessEnv;
}

export interface Exchange {
  prompt: string;
  /** The last thing that the model said in that turn. */
  reply: string;
}

export interface StoredChat {
  name: string;
  agent: string | undefined;
  exchanges: Exchange[];
}

const namePrefix = "repl-";
const idPrefix = sessionId(namePrefix);

export const newChatName = (): string => namePrefix + randomBytes(4).toString("hex");

/** The conversation with this id, or else the one that was last used. */
export async function findChat(id: string | undefined, where: Where): Promise<StoredChat> {
  const store = storeIn(where.cwd, where.env);
  const runId = id === undefined ? await latest(where) : await named(id, where);
  const records = await store.read(runId);
  const { trusted, stop, start } = historyOf(store, records);
  if (!trusted) throw untrustedRun(runId);
  if (stop?.status === "cancelled") throw new UsageError("run_ended", `${runId} was cancelled. Start a new one.`);
  const { agent } = start.input as Pick<StoredChat, "agent">;
  return { name: namePrefix + runId.slice(idPrefix.length), agent, exchanges: exchangesIn(records) };
}

async function latest({ cwd, env }: Where): Promise<string> {
  const store = storeIn(cwd, env);
  let found: { runId: string; at: number } | undefined;
  for (const runId of (await store.ids()).filter((id) => id.startsWith(idPrefix))) {
    const { last } = await store.ends(runId);
    const cancelled = last.type === "stop" && last.status === "cancelled";
    if (!cancelled && last.at >= (found?.at ?? 0)) found = { runId, at: last.at };
  }
  if (!found) throw new UsageError("unknown_run", `There is no conversation in ${cwd} yet. Leave out --resume.`);
  return found.runId;
}

async function named(id: string, where: Where): Promise<string> {
  const { runs, runId } = await Runs.find(id, where);
  if (!runId.startsWith(idPrefix))
    throw new UsageError("other_run", `${runId} is no conversation. Their ids begin with "${idPrefix}".`);
  if (runs.root !== where.cwd)
    throw new UsageError("other_run", `${runId} belongs to ${runs.root}. Give that folder as --dir.`);
  return runId;
}

/** The events of the conversation's own agent. A subagent's have longer keys. */
const ownEvent = (record: JournalRecord) =>
  record.type === "end" && record.key.split("/").length === 2 ? eventOf(record) : undefined;

function exchangesIn(records: readonly JournalRecord[]): Exchange[] {
  const exchanges: Exchange[] = [];
  for (const event of records.map(ownEvent)) {
    const last = exchanges.at(-1);
    if (event?.type === "prompt") exchanges.push({ prompt: event.text, reply: "" });
    if (event?.type === "model_reply" && last && event.text) last.reply = event.text;
  }
  return exchanges;
}

/** What was noted for the model since it last replied. */
export function unreadNotes(records: readonly JournalRecord[]): string[] {
  return records
    .slice(records.findLastIndex((record) => ownEvent(record)?.type === "model_reply") + 1)
    .flatMap((record) => (record.type === "end" && record.kind === "note" ? (record.value as string) : []));
}
