import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { ToolIntent } from "../agent/tool-call.ts";
import { codeOf, StorageError, UsageError } from "../base/errors.ts";
import { FileStore } from "../journal/file-store.ts";
import { historyOf, Journal, postAnswer } from "../journal/journal.ts";
import type { Answer, AnswerEntry, JournalRecord, Wait } from "../journal/records.ts";
import { type Cursor, type Store, unknownRun } from "../journal/store.ts";
import type { RunEvent } from "./events.ts";
import { glance, inBatches } from "./listing.ts";
import type { Pruned, PruneOptions } from "./pruning/prune.ts";
import type { DiffOptions, RunDiff, Undone, UndoOptions } from "./run-changes.ts";
import { readSign, sessionId, snapshotsIn, storeIn, workspacesAround } from "./run-folders.ts";
import { untrustedRun } from "./run-origin.ts";
import { hasEnded, isOver, type RunSummary } from "./run-summary.ts";
import { RunView, stopUnattended, viewOf } from "./run-view.ts";

export interface RunsOptions {
  cwd?: string | undefined;
  env?: NodeJS.ProcessEnv | undefined;
  store?: Store | undefined;
}

/** `held`: a live process has the run. `due`: a cluster's worker has it, or is to take it on. */
export interface Presence {
  held: boolean;
  due: boolean;
}

const pollMs = 100;
/** All who poll in one process do so at the same moments, so that a database is asked once for all of them. */
export const nextPoll = (): Promise<void> => sleep(pollMs - (Date.now() % pollMs));
/** How long to wait for a run's own process to act on its mail. The mail stays, however long it takes. */
const patienceMs = 15_000;

/** The runs of one workspace. Any process can look at them, answer them and stop them. */
export class Runs {
  readonly root: string;
  readonly store: Store;
  /** Undefined with a store of the caller's own. */
  readonly #env: NodeJS.ProcessEnv | undefined;

  constructor({ cwd = ".", env = process.env, store }: RunsOptions = {}) {
    this.root = resolve(cwd);
    this.store = store ?? storeIn(this.root, env);
    this.#env = store ? undefined : env;
  }

  /** The runs of `cwd`, or of the nearest folder above it that has any. */
  static nearest({ cwd = ".", env }: RunsOptions = {}): Runs {
    return new Runs({ cwd: workspacesAround(cwd)[0] ?? cwd, env });
  }

  /** Finds a run by its id, a start or end of that, or its session's name: in `cwd`, above it, or wherever this user started it. */
  static async find(
    id: string,
    { cwd = ".", env = process.env }: RunsOptions = {},
  ): Promise<{ runs: Runs; runId: string }> {
    for (const root of [...workspacesAround(cwd), readSign(id, env) ?? []].flat()) {
      const runs = new Runs({ cwd: root, env });
      const runId = await runs.idOf(id);
      if (runId) return { runs, runId };
    }
    throw unknownRun(id);
  }

  /** The whole id of the run here that `id` stands for, if there is one. */
  async idOf(id: string): Promise<string | undefined> {
    const named = await this.store.ends(id).catch(() => undefined);
    if (named?.start.runId === id) return id;
    const ids = await this.store.ids();
    const exact = [id, sessionId(id)].filter((candidate) => ids.includes(candidate)).slice(0, 1);
    const matches =
      exact.length > 0 ? exact : ids.filter((full) => id.length >= 4 && (full.startsWith(id) || full.endsWith(id)));
    if (matches.length > 1)
      throw new UsageError("ambiguous_run", `"${id}" fits several runs: ${matches.slice(0, 5).join(", ")}.`);
    return matches[0];
  }

  /** Newest first. A journal that cannot be read goes to `onDamage`, so that it does not hide the rest. */
  async list(onDamage?: (error: StorageError) => void): Promise<RunSummary<unknown>[]> {
    const summaryOf = async (runId: string) => {
      try {
        return (await glance(this.store, await this.store.ends(runId))) ?? (await this.get(runId));
      } catch (error) {
        if (codeOf(error) === "unknown_run") return [];
        if (!(error instanceof StorageError && onDamage) || error.code === "database_failed") throw error;
        onDamage(error);
        return [];
      }
    };
    const summaries: RunSummary<unknown>[] = [];
    for (const some of inBatches(await this.store.ids()))
      summaries.push(...(await Promise.all(some.map(summaryOf))).flat());
    return summaries.sort((a, b) => (a.startedAt < b.startedAt ? 1 : -1));
  }

  /** The ids of the runs that a process has right now. */
  async live(): Promise<string[]> {
    const ids = await this.store.ids();
    const held = await Promise.all(ids.map((runId) => this.#held(runId).catch(unlessPruned)));
    return ids.filter((_, at) => held[at]);
  }

  /** `onEvent` is given the run's whole story so far. */
  async get(runId: string, onEvent?: (event: RunEvent) => void): Promise<RunSummary<unknown>> {
    const { held, due } = await this.#presence(runId);
    const view = viewOf(await this.store.read(runId), onEvent);
    if (!held) for (const event of view.cutOff()) onEvent?.(event);
    return view.summary(held, due);
  }

  /** Like `get`, but goes on reporting until the run has stopped, or `signal` aborts. */
  async follow(runId: string, onEvent: (event: RunEvent) => void, signal?: AbortSignal): Promise<RunSummary<unknown>> {
    const view = new RunView((await this.store.ends(runId)).start);
    const { held, due } = await this.#pour(runId, (record) => view.apply(record).forEach(onEvent), signal);
    return view.summary(held, due);
  }

  /** Gives each record, until the run has stopped or `signal` aborts. It resolves to whether a process still has it. */
  async stream(runId: string, onRecord: (record: JournalRecord) => void, signal?: AbortSignal): Promise<boolean> {
    return (await this.#pour(runId, onRecord, signal)).held;
  }

  /** Each `next` gives the records that are new since the last, and who had the run before they were read. */
  tail(runId: string): { next(): Promise<{ records: JournalRecord[] } & Presence> } {
    let cursor: Cursor | undefined;
    let reading: Promise<unknown> = Promise.resolve();
    const read = async () => {
      const presence = await this.#presence(runId);
      const news = await this.store.readOn(runId, cursor);
      cursor = news.cursor;
      return { records: news.records, ...presence };
    };
    return {
      next() {
        const next = reading.then(read, read);
        reading = next;
        return next;
      },
    };
  }

  /**
   * Answers a wait; `waitId` may be left out when there is only one. `parked` says that no process has the run, so that
   * it goes on only once it is resumed.
   */
  async answer(runId: string, answer: Answer, waitId?: string): Promise<{ wait: Wait; parked: boolean }> {
    const history = await this.#history(runId);
    if (!history.trusted) throw untrustedRun(runId);
    const wait = pickWait(runId, [...history.waits.values()], waitId);
    const standing = await postAnswer(this.store, runId, wait.hash, answer);
    if (standing.approved !== answer.approved) {
      throw new UsageError(
        "already_answered",
        `${wait.id} was ${standing.approved ? "approved" : "rejected"} already, and an answer is final.`,
      );
    }
    // If the run's own process took the answer, what became of the run after that is not for the caller to undo.
    let parked = false;
    await this.#onceFree(
      runId,
      (journal) => {
        parked = !journal.history.answerTo(wait.hash) && !isOver(journal.history.stop?.status);
        if (parked) journal.append(standing as AnswerEntry);
      },
      async () => (await this.#history(runId)).answerTo(wait.hash) !== undefined,
    );
    return { wait, parked };
  }

  /** Asks a running run to stop once its current actions have finished. */
  async pause(runId: string): Promise<RunSummary<unknown>> {
    let asked: number | undefined;
    for (const end = Date.now() + patienceMs; Date.now() < end; await nextPoll()) {
      const history = await this.#history(runId);
      const { held, due } = await this.#presence(runId);
      if (!held && !due) break;
      // A process that has only just taken the run may not have begun its attempt yet.
      const attempt = history.attempt + Number(!held || (due && history.stop !== undefined));
      if (attempt !== asked) await this.store.post(runId, { type: "pause", attempt });
      if (!held) break;
      asked = attempt;
    }
    return this.get(runId);
  }

  /** False also where there is no such run. */
  async isUnfinished(runId: string | undefined): Promise<boolean> {
    if (runId === undefined) return false;
    return this.get(runId).then(
      ({ status }) => !hasEnded(status),
      (error) => (codeOf(error) === "unknown_run" ? false : Promise.reject(error)),
    );
  }

  /** Ends a run for good, with its commands and any run that an agent of it is waiting for. The files stay as they are. */
  async cancel(runId: string): Promise<RunSummary<unknown>> {
    const { status } = await this.get(runId);
    if (!hasEnded(status)) {
      await this.store.post(runId, { type: "cancel" });
      const keepReport = await this.#reportKeeper(runId);
      await this.#onceFree(runId, (journal) => {
        keepReport(journal);
        cancelIn(journal);
      });
      await this.#cancelChildren(runId);
    }
    return this.get(runId);
  }

  /** What a goal, flow or YAML workflow has changed so far, without what others changed meanwhile. */
  async diff(runId: string, options: DiffOptions = {}): Promise<RunDiff> {
    const { diffRun } = await import("./run-changes.ts");
    const held = await this.#held(runId);
    const records = await this.store.read(runId);
    const mayLook = !held && historyOf(this.store, records).trusted;
    return this.#keepingObjects(() => diffRun(this.root, records, { ...options, mayLook }));
  }

  /** The folder whose `.chimera/snapshots` has the run's trees. */
  async projectOf(_runId: string): Promise<string> {
    return this.root;
  }

  /**
   * Takes a run's changes back, and cancels it if it is unfinished. If one of its files has changed since, it throws
   * `changed_since` and changes nothing.
   */
  async undo(runId: string, options: UndoOptions = {}): Promise<Undone> {
    const { undoRun } = await import("./run-changes.ts");
    const keepReport = await this.#reportKeeper(runId);
    const journal = await Journal.open(this.store, runId);
    const undo = () => {
      keepReport(journal);
      return undoRun(this.root, journal, { ...options, cancel: () => cancelIn(journal) });
    };
    const undone = await journal.closingAfter(() => this.#keepingObjects(undo));
    if (undone.cancelled) await this.#cancelChildren(runId);
    return undone;
  }

  /** Removes old finished runs, and whatever only they needed. Every other run can still be resumed, diffed and undone. */
  async prune(options: PruneOptions = {}): Promise<Pruned> {
    if (!this.#env) throw new UsageError("bad_option", "Only runs under .chimera can be pruned. Leave out `store`.");
    return (await import("./pruning/prune.ts")).prune(this.root, this.#env, options);
  }

  /** What a run from another home began with, for a person to look at; undefined if the run is trusted. */
  async untrusted(runId: string): Promise<{ kind: string; title: string; input: unknown } | undefined> {
    const { trusted, start } = await this.#history(runId);
    return trusted ? undefined : { kind: start.kind, title: start.title, input: start.input };
  }

  /** Lets a run from another home be resumed. Its unused approvals are asked again, and its final checks run again. */
  async trust(runId: string): Promise<void> {
    const journal = await Journal.open(this.store, runId);
    await journal.closingAfter(() => journal.history.trusted || journal.adopt());
  }

  /** For whoever changes how a stopped run stands, since its report must not go on saying otherwise. */
  async #reportKeeper(runId: string): Promise<(journal: Journal) => void> {
    const folder = this.store instanceof FileStore && this.store.folderOf(runId);
    if (!folder || !existsSync(join(folder, "report.md"))) return () => {};
    const { keepReport } = await import("./report-keeping.ts");
    return (journal) => keepReport(journal, folder);
  }

  async #cancelChildren(runId: string): Promise<void> {
    for (const { intent } of (await this.#history(runId)).unfinished.values()) {
      const child = (intent as Partial<ToolIntent> | undefined)?.runId;
      if (child && (await this.isUnfinished(child))) await this.cancel(child);
    }
  }

  /** A diff and an undo make objects that belong to no snapshot. */
  async #keepingObjects<T>(use: () => Promise<T>): Promise<T> {
    return (await import("../workspace/snapshots/series.ts")).keepingObjects(snapshotsIn(this.root), use);
  }

  async #held(runId: string): Promise<boolean> {
    return (await this.store.holder(runId)) !== undefined;
  }

  async #presence(runId: string): Promise<Presence> {
    const [held, due = false] = await Promise.all([this.#held(runId), this.store.isDue?.(runId)]);
    return { held, due };
  }

  async #pour(runId: string, onRecord: (record: JournalRecord) => void, signal?: AbortSignal): Promise<Presence> {
    for (const tail = this.tail(runId); ; await nextPoll()) {
      const { records, held, due } = await tail.next();
      for (const record of records) onRecord(record);
      if (!(held || due) || signal?.aborted) return { held, due };
    }
  }

  async #history(runId: string) {
    return historyOf(this.store, await this.store.read(runId));
  }

  /** Writes to a run as soon as no process has it, unless that process makes it `needless`. */
  async #onceFree(runId: string, write: (journal: Journal) => void, needless?: () => Promise<boolean>): Promise<void> {
    for (const end = Date.now() + patienceMs; Date.now() < end && !(await needless?.()); await nextPoll()) {
      const journal = await Journal.open(this.store, runId).catch((error) => {
        if (codeOf(error) !== "run_locked") throw error;
      });
      if (journal) return journal.closingAfter(() => write(journal));
    }
  }
}

/** Says whether there was anything to cancel. */
function cancelIn(journal: Journal): boolean {
  const over = isOver(journal.history.stop?.status);
  if (!over) stopUnattended(journal, { status: "cancelled" });
  return !over;
}

/** For a run that was listed a moment ago. */
export const unlessPruned = (error: unknown): Promise<undefined> =>
  codeOf(error) === "unknown_run" ? Promise.resolve(undefined) : Promise.reject(error);

function pickWait(runId: string, waits: readonly Wait[], waitId: string | undefined): Wait {
  const approvals = waits.filter(({ type }) => type === "approval");
  const [wait, ...others] = approvals.filter(({ id }) => waitId === undefined || id === waitId);
  if (wait && others.length === 0) return wait;
  if (approvals.length === 0) {
    const hint = waits.length > 0 ? ` It is paused: use \`vera resume ${runId}\`.` : "";
    throw new UsageError("no_wait", `Run ${runId} is not waiting for an approval.${hint}`);
  }
  const open = approvals.map(({ id, summary }) => `\n  ${id}  ${summary}`).join("");
  throw new UsageError("unknown_wait", `Name one of the waits of run ${runId}:${open}`);
}
