import { paragraphs } from "../base/prompt-text.ts";
import { oneLine, plural, sha256 } from "../base/text.ts";
import type { Answer } from "../journal/records.ts";
import type { Effect, Scope } from "../journal/scope.ts";
import { allowCheck, type Checked, isFlowCheck } from "./checks.ts";
import type { Goal, Harness } from "./harness.ts";
import type { Examination } from "./protection/types.ts";
import { namePaths } from "./tree.ts";

/** A check must also pass with the protected files of the tree `from`. */
export interface Standard {
  command: string;
  from: string;
  /** If it does not, only a person can let the run complete. Otherwise the check just proves nothing. */
  binding: boolean;
}

/** The result of an `examination` effect. */
export type Examined = Examination & Standard;

/** Which tests each check of a goal is held to. */
export class Standards {
  /** Those that the final tree must meet. */
  all: Standard[];
  readonly #goal: Goal;
  readonly #base: string;
  /** The latest tree whose tests nobody has bent. */
  #sound: string;

  constructor(goal: Goal, base: string) {
    this.#goal = goal;
    this.#base = this.#sound = base;
    this.all = goal.checks.flatMap(({ command }) => this.#original(command));
  }

  /** A person's check is held to the tests that the run began with. `guards` says that it may have passed before the step. */
  ofStep(command: string, guards: boolean): Standard[] {
    // One step of a flow may write the tests that the next has to pass.
    if (isFlowCheck(this.#goal, command))
      return [...this.#original(command), { command, from: this.#sound, binding: true }];
    const isGoals = this.#goal.checks.some((check) => check.command === command);
    return isGoals ? this.#original(command) : [{ command, from: this.#sound, binding: guards }];
  }

  /** An accepted step's checks have passed before all later steps, with the tests that it leaves. */
  accept(standards: readonly Standard[], tree: string, examinations: readonly Examined[]): void {
    const bent = examinations.filter(({ verdict }) => verdict === "bent").map(({ command }) => command);
    const kept = standards.filter(({ command }) => !bent.includes(command));
    this.all = [...this.all, ...standards, ...kept.map(({ command }) => ({ command, from: tree, binding: true }))];
    if (bent.length === 0) this.#sound = tree;
  }

  /** The tests are to be put back, so no tree that may hold the alteration can count as their original. */
  reject(bent: readonly Examined[]): void {
    const stands = ({ from }: Standard) => from === this.#base || bent.some((broken) => broken.from === from);
    this.all = this.all.filter(stands);
    this.#sound = this.#base;
  }

  #original(command: string): Standard[] {
    return [this.#base, this.#goal.origin ?? []].flat().map((from) => ({ command, from, binding: true }));
  }
}

/** Holds passing checks to their standards. `known` has the results that still stand, and gets the new ones. */
export async function examineChecks(
  scope: Scope,
  harness: Harness,
  { tree, era }: Checked,
  standards: readonly Standard[],
  known: Map<string, Examined>,
): Promise<Examined[]> {
  const examined = new Set<Examined>();
  for (const [index, standard] of standards.entries()) {
    const id = JSON.stringify([tree, era, standard.command, standard.from, standard.binding]);
    const result = known.get(id) ?? (await examineCheck(scope, `examination.${index}`, harness, standard, tree));
    known.set(id, result);
    if (result.verdict !== "untouched") examined.add(result);
  }
  return [...examined];
}

function examineCheck(scope: Scope, key: string, harness: Harness, standard: Standard, to: string) {
  const { from } = standard;
  const { context, snapshots, goal } = harness;
  return scope.effect<Examined>(key, "examination", async (effect) => {
    const command = await allowCheck(effect, harness, standard.command, scope.retries);
    if ("refusal" in command) return { ...standard, verdict: "bent", files: [], diff: unexamined(command.refusal, to) };
    const { examine } = await import("./protection/examine.ts");
    return {
      ...standard,
      ...(await examine({ workspace: context.workspace, snapshots, rules: goal.protection, from, to, command })),
    };
  });
}

/** Stands in for the diff where there can be none. It names the tree, so that an approval holds for no other. */
export const unexamined = (why: string, tree: string): string =>
  `It could not be run with the protected files as they were. ${why} (Snapshot ${tree.slice(0, 12)})`;

export const needsApproval = ({ verdict, binding }: Examined): boolean => verdict === "bent" && binding;

export const alteredFiles = (bent: readonly Examined[]): string =>
  namePaths([...new Set(bent.flatMap(({ files }) => files))].map((path) => ({ path })));

/** Shows a person how the protected files were altered. The same alteration is asked about once, and again only after a retry. */
export function askAboutAlterations(effect: Effect, bent: readonly Examined[], retries: number): Promise<Answer> {
  const commands = [...new Set(bent.map(({ command }) => `\`${oneLine(command, 80)}\``))];
  const count = new Set(bent.flatMap(({ files }) => files)).size;
  const detail = paragraphs(...new Set(bent.map(({ diff }) => diff?.trimEnd())));
  const question = {
    summary:
      count > 0
        ? `keep the changes to ${plural(count, "protected test file")}: ${alteredFiles(bent)}`
        : "accept checks whose tests may have changed",
    reason: `${commands.join(" and ")} ${commands.length > 1 ? "do" : "does"} not pass with the tests and their settings as they were`,
    detail,
  };
  return effect.ask(question, `protected.${retries}.${sha256(detail)}`);
}
