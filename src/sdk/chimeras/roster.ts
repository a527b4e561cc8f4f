import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { codeOf, UsageError } from "../../base/errors.ts";
import { sha256 } from "../../base/text.ts";
import { storageFailure } from "../../journal/durable-files.ts";
import type { FileStore } from "../../journal/file-store.ts";
import { storeIn } from "../run-folders.ts";
import { type RunView, viewOf } from "../run-view.ts";
import type { ChimeraRun, DeskOptions } from "./types.ts";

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

  /** Newest first. A run whose folder was deleted is left out. */
  async all(): Promise<ChimeraRun[]> {
    const runs: ChimeraRun[] = [];
    for (const runId of this.#ids()) {
      await this.#read(runId).then(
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
    const background = readFileSync(join(this.#folder, runId), "utf8") === "background";
    return this.describe(viewOf(await this.#store.read(runId)), held, background);
  }
}
