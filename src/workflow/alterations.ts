import type { ProtectionRules } from "../harness/protection/types.ts";
import { alteredFiles, askAboutAlterations, type Examined, unexamined } from "../harness/standards.ts";
import { rejectionOf } from "../journal/at-most-once.ts";
import type { Effect, Scope } from "../journal/scope.ts";
import type { Command, Snapshots, Workspace } from "../workspace/types.ts";

interface Surroundings {
  workspace: Workspace;
  snapshots: Snapshots;
  rules: ProtectionRules;
  /** The tree that the run began on. */
  from: string;
}

/** The protected checks of a run that have passed only with altered tests, and that nobody has approved yet. */
export class Alterations {
  readonly #around: Surroundings;
  readonly #bent = new Map<string, Examined>();

  constructor(around: Surroundings) {
    this.#around = around;
  }

  /**
   * Examines a check that has just passed, and that began on the tree `began`. `id` tells it from the run's others.
   * A later pass of it that needs no alteration takes the place of an earlier one.
   */
  async examine(
    scope: Scope,
    { id, line, began }: { id: string; line: string; began: string },
    commandFor: (effect: Effect) => Promise<Command | { refusal: string }>,
  ): Promise<void> {
    const { snapshots, from, rules } = this.#around;
    const examined = await scope.effect<Examined>("examination", "examination", async (effect) => {
      const { examine, protectedChanges } = await import("../harness/protection/examine.ts");
      const [command, to] = [await commandFor(effect), await snapshots.take()];
      const about = { command: line, binding: true };
      const unknown = (why: string): Examined => ({ ...about, verdict: "bent", files: [], diff: unexamined(why, to) });
      if ("refusal" in command) return unknown(command.refusal);
      if (!(await snapshots.has(from))) return unknown("The run's first snapshot stayed in another checkout.");
      const examination = await examine({ ...this.#around, to, command });
      if (examination.verdict === "bent" || began === to) return { ...about, ...examination };
      // An alteration that undid itself while the check ran shows only in the tree from before.
      const changed = (from: string, to: string) => protectedChanges({ snapshots, rules, from, to, lines: [line] });
      const [before, during] = (await snapshots.has(began))
        ? [await changed(from, began), await changed(began, to)]
        : [[], []];
      const hidden = before.filter(({ path }) => during.some((other) => other.path === path));
      return hidden.length > 0
        ? unknown(`They changed while it ran: ${hidden.map(({ path }) => path).join(", ")}.`)
        : { ...about, ...examination };
    });
    if (examined.verdict === "bent") this.#bent.set(id, examined);
    else this.#bent.delete(id);
  }

  /** Asks a person about all that is open. It returns their rejection, in words. */
  async settle(scope: Scope, key: string): Promise<string | undefined> {
    const open = [...this.#bent];
    if (open.length === 0) return undefined;
    const bent = open.map(([, examined]) => examined);
    const { approved, reason } = await scope.effect(key, "answer", (effect) =>
      askAboutAlterations(effect, bent, scope.retries),
    );
    if (!approved) return rejectionOf(`the changes to ${alteredFiles(bent) || "the tests"}`, reason);
    for (const [check, examined] of open) if (this.#bent.get(check) === examined) this.#bent.delete(check);
    return undefined;
  }
}
