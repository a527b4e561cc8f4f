import { codeOf, UsageError } from "../base/errors.ts";
import { Journal } from "../journal/journal.ts";
import { sessionId, storeIn } from "./run-folders.ts";
import { applicationHost, untrustedRun } from "./run-origin.ts";

/** For each session, the turn that is last in line. */
const lines = new Map<string, Promise<unknown>>();

interface Session {
  name: string;
  root: string;
  env: NodeJS.ProcessEnv;
  signal: AbortSignal | undefined;
}

/**
 * Opens a session's journal for its next turn. Turns of one process wait for each other; another process is refused.
 * A turn that is aborted while it waits gets no journal.
 */
export function inSession<T>(
  { name, root, env, signal }: Session,
  turn: (journal?: Journal) => Promise<T>,
): Promise<T> {
  if (typeof name !== "string" || name.trim() === "")
    throw new UsageError("bad_option", "`session` must be a name that is not empty.");
  const runId = sessionId(name);
  const key = `${root}\0${runId}`;
  const work = async () => {
    if (signal?.aborted) return turn();
    const journal = await open(name, runId, root, env);
    try {
      return await turn(journal);
    } finally {
      await journal.close();
    }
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

async function open(title: string, runId: string, root: string, env: NodeJS.ProcessEnv): Promise<Journal> {
  const store = storeIn(root, env);
  const journal = await Journal.open(store, runId).catch((error) =>
    codeOf(error) === "unknown_run" ? undefined : Promise.reject(error),
  );
  if (!journal) return Journal.create(store, { runId, kind: "session", title, host: applicationHost(), input: null });
  try {
    if (!journal.history.trusted) throw untrustedRun(runId);
    if (journal.history.stop?.status === "cancelled")
      throw new UsageError("run_ended", `The session "${title}" was cancelled. Use another name.`);
    journal.resume();
    return journal;
  } catch (error) {
    await journal.close();
    throw error;
  }
}
