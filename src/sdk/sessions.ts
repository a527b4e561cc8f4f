import { codeOf, UsageError } from "../base/errors.ts";
import { isText } from "../base/text.ts";
import { Journal } from "../journal/journal.ts";
import type { StartEntry } from "../journal/records.ts";
import { sessionId, storeIn } from "./run-folders.ts";
import { applicationHost, untrustedRun } from "./run-origin.ts";

/** For each session, the turn that is last in line. */
const lines = new Map<string, Promise<unknown>>();

export interface Session {
  name: string;
  root: string;
  env: NodeJS.ProcessEnv;
  signal?: AbortSignal | undefined;
  /** What a new session starts with. By default its title is its name. */
  start?: Pick<StartEntry, "title" | "host" | "input"> | undefined;
}

/**
 * Opens a session's journal for its next turn. Turns of one process wait for each other; another process is refused.
 * A turn that is aborted while it waits gets no journal.
 */
export function inSession<T>(
  { name, root, env, signal, start }: Session,
  turn: (journal?: Journal) => Promise<T>,
): Promise<T> {
  if (!isText(name)) throw new UsageError("bad_option", "`session` must be a name that is not empty.");
  const runId = sessionId(name);
  const key = `${root}\0${runId}`;
  const work = async () => {
    if (signal?.aborted) return turn();
    const store = storeIn(root, env);
    const stored = await Journal.open(store, runId).catch((error) =>
      codeOf(error) === "unknown_run" ? undefined : Promise.reject(error),
    );
    const journal =
      stored ??
      (await Journal.create(store, {
        runId,
        kind: "session",
        title: name,
        host: applicationHost(),
        input: null,
        ...start,
      }));
    return journal.closingAfter(() => {
      if (stored) goOn(stored);
      return turn(journal);
    });
  };
  const ahead = lines.get(key);
  const result = new Promise<void>((resolve) => {
    const go = () => resolve(signal?.removeEventListener("abort", go));
    signal?.addEventListener("abort", go);
    Promise.resolve(signal?.aborted || ahead).then(go);
  }).then(work);
  const settled: Promise<unknown> = Promise.allSettled([ahead, result]).then(
    () => lines.get(key) === settled && lines.delete(key),
  );
  lines.set(key, settled);
  return result;
}

function goOn(journal: Journal): void {
  const { trusted, stop, start } = journal.history;
  if (!trusted) throw untrustedRun(journal.runId);
  if (stop?.status === "cancelled")
    throw new UsageError("run_ended", `The session "${start.title}" was cancelled. Use another name.`);
  journal.resume();
}
