import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { codeOf, UsageError } from "../../base/errors.ts";
import { sha256 } from "../../base/text.ts";
import { storageFailure } from "../../journal/durable-files.ts";
import type { FileStore } from "../../journal/file-store.ts";
import { glance } from "../listing.ts";
import { storeIn } from "../run-folders.ts";
import { isOver } from "../run-summary.ts";
import { type RunView, viewOf } from "../run-view.ts";
import type { ChimeraRun, DeskOptions } from "./types.ts";

/** Lists show fewer ended runs than this. */
const readWhole = 20;

/** The runs that one conversation has started or resumed. It is a folder, so that any process can read it. */
export class Roster {
  readonly #folder: string;
  readonly #store: FileStore;

  constructor({ cwd, env, conversation }: DeskOptions) {
    this.#folder = join(cwd, ".chimera", "conversations", sha256(conversation).slice(0, 16));
    this.#store = storeIn(cwd, env);
  }

  add(runId: string, background: boolean): void {
    try {
      mkdirSync(this.#folder, { recursive: true });
      writeFileSync(join(this.#folder, runId), background ? "background" : "foreground");
    } catch (error) {
      throw storageFailure(this.#folder, error);
    }
  }

  /** Newest first. A run whose folder was deleted is left out. An old one that is over has no steps. */
  async all(): Promise<ChimeraRun[]> {
    const runs: ChimeraRun[] = [];
    for (const [at, runId] of this.#ids().sort().reverse().entries()) {
      await (at < readWhole ? this.#read(runId) : this.#skim(runId)).then(
        (run) => runs.push(run),
        (error) => codeOf(error) === "unknown_run" || Promise.reject(error),
      );
    }
    return runs.sort((a, b) => (a.startedAt < b.startedAt ? 1 : -1));
  }

  /** By its id, or the end of that. */
  async find(id: string): Promise<ChimeraRun> {
    const [runId, other] = this.#ids().filter((full) => full === id || (id.length >= 4 && full.endsWith(id)));
    if (runId && !other) return this.#read(runId);
    throw new UsageError("unknown_run", `This conversation has no run ${JSON.stringify(id)}.`);
  }

  describe(view: RunView, held: boolean, background: boolean): ChimeraRun {
    const summary = view.summary(held);
    const steps = view.trail
      .rows()
      .map((row) =>
        row.status === "running" && summary.status === "interrupted" ? { ...row, status: "stopped" as const } : row,
      );
    const folder = this.#store.folderOf(summary.runId);
    return { ...summary, background, folder, steps, earlierSteps: view.trail.count - steps.length };
  }

  #ids(): string[] {
    return existsSync(this.#folder) ? readdirSync(this.#folder) : [];
  }

  async #read(runId: string): Promise<ChimeraRun> {
    const held = (await this.#store.holder(runId)) !== undefined;
    return this.describe(viewOf(await this.#store.read(runId)), held, this.#isBackground(runId));
  }

  async #skim(runId: string): Promise<ChimeraRun> {
    const run = await glance(this.#store, await this.#store.ends(runId));
    if (!run || !isOver(run.status)) return this.#read(runId);
    const folder = this.#store.folderOf(runId);
    return { ...run, background: this.#isBackground(runId), folder, steps: [], earlierSteps: 0 };
  }

  #isBackground(runId: string): boolean {
    return readFileSync(join(this.#folder, runId), "utf8") === "background";
  }
}
