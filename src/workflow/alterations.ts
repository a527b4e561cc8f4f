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

export interface ProtectedCheck {
  /** Tells it from the run's other checks. */
  id: string;
  line: string;
  commandFor(effect: Effect): Promise<Command | { refusal: string }>;
}

/** An examination, and the tree that it was made on. */
type Dated = Examined & { to: string };

const mostLapses = 3;
const protection = () => import("../harness/protection/examine.ts");

/** The protected checks of a run that have passed only with altered tests, and that nobody has approved yet. */
export class Alterations {
  readonly #around: Surroundings;
  readonly #bent = new Map<string, { check: ProtectedCheck; examined: Dated }>();

  constructor(around: Surroundings) {
    this.#around = around;
  }

  get origin(): string {
    return this.#around.from;
  }

  /** Examines a check that began on the tree `began` and has just passed. This takes the place of its earlier passes. */
  async examine(scope: Scope, check: ProtectedCheck, began: string): Promise<void> {
    this.#note(
      check,
      await scope.effect("examination", "examination", (effect) => this.#examine(effect, check, began)),
    );
  }

  /** Asks a person about all that is open. It returns why the run may not go on, if it may not. */
  async settle(outer: Scope, key: string): Promise<string | undefined> {
    for (let round = 1; this.#bent.size > 0; round++) {
      const scope = outer.child(`${key}.${round}`);
      const open = [...this.#bent.values()];
      const bent = open.map(({ examined }) => examined);
      const answer = await scope.effect("answer", "answer", async (effect) =>
        (await this.#haveMoved(bent)) ? null : askAboutAlterations(effect, bent, scope.retries),
      );
      if (answer && !answer.approved)
        return rejectionOf(`the changes to ${alteredFiles(bent) || "the tests"}`, answer.reason);
      if (answer && !(await scope.effect("moved", "moved", () => this.#haveMoved(bent)))) {
        for (const entry of open) if (this.#bent.get(entry.check.id) === entry) this.#bent.delete(entry.check.id);
        continue;
      }

      // What was shown, or would be, is no longer what is there.
      if (round > mostLapses) return "The altered tests keep changing while they wait for approval.";
      for (const [index, { check }] of open.entries()) {
        const examined = await scope.effect(`examination.${index}`, "examination", (effect) =>
          this.#repeat(effect, check),
        );
        if (!examined)
          return `\`${check.line}\` passed only with altered tests. They have changed since, and now it fails.`;
        this.#note(check, examined);
      }
    }
    return undefined;
  }

  #note(check: ProtectedCheck, examined: Dated): void {
    if (examined.verdict === "bent") this.#bent.set(check.id, { check, examined });
    else this.#bent.delete(check.id);
  }

  async #changed(from: string, to: string, line: string): Promise<string[]> {
    const { snapshots, rules } = this.#around;
    if (from === to || !(await snapshots.has(from))) return [];
    const changes = await (await protection()).protectedChanges({ snapshots, rules, from, to, lines: [line] });
    return changes.map(({ path }) => path);
  }

  async #haveMoved(bent: readonly Dated[]): Promise<boolean> {
    const now = await this.#around.snapshots.take();
    const changes = await Promise.all(bent.map(({ to, command }) => this.#changed(to, now, command)));
    return changes.flat().length > 0;
  }

  async #repeat(effect: Effect, check: ProtectedCheck): Promise<Dated | null> {
    const { snapshots, workspace } = this.#around;
    const [command, began] = [await check.commandFor(effect), await snapshots.take()];
    if ("refusal" in command) return null;
    effect.announce({ command: check.line });
    const { exitCode, timedOut } = await workspace.shell.run(command);
    return exitCode === 0 && !timedOut ? this.#examine(effect, check, began) : null;
  }

  async #examine(effect: Effect, { line, commandFor }: ProtectedCheck, began: string): Promise<Dated> {
    const { snapshots, from } = this.#around;
    const [command, to] = [await commandFor(effect), await snapshots.take()];
    const about = { command: line, binding: true, from, to };
    const unknown = (why: string): Dated => ({ ...about, verdict: "bent", files: [], diff: unexamined(why, to) });
    if ("refusal" in command) return unknown(command.refusal);
    if (!(await snapshots.has(from))) return unknown("The run's first snapshot stayed in another checkout.");
    const examination = await (await protection()).examine({ ...this.#around, to, command });
    // An alteration that undid itself while the check ran shows only in the tree from before.
    const during = examination.verdict === "bent" ? [] : await this.#changed(began, to, line);
    const hidden =
      during.length > 0 ? (await this.#changed(from, began, line)).filter((path) => during.includes(path)) : [];
    return hidden.length > 0
      ? unknown(`They changed while it ran: ${hidden.join(", ")}.`)
      : { ...about, ...examination };
  }
}
