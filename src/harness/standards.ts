import { paragraphs } from "../base/prompt-text.ts";
import { oneLine, plural, sha256 } from "../base/text.ts";
import type { Answer } from "../journal/records.ts";
import type { Effect, Scope } from "../journal/scope.ts";
import { allowCheck, type Checked } from "./checks.ts";
import type { Harness } from "./harness.ts";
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
export type Examined = Examination & Omit<Standard, "from">;

/** Holds passing checks to their standards. `known` keeps each result for as long as its tree stands. */
export async function examineChecks(
  scope: Scope,
  harness: Harness,
  { tree, era }: Checked,
  standards: readonly Standard[],
  known: Map<string, Examined>,
): Promise<Examined[]> {
  const examined = new Set<Examined>();
  for (const [index, standard] of standards.entries()) {
    if (standard.from === tree) continue;
    const id = JSON.stringify([tree, era, standard.command, standard.from, standard.binding]);
    const result = known.get(id) ?? (await examineCheck(scope, `examination.${index}`, harness, standard, tree));
    known.set(id, result);
    if (result.verdict !== "untouched") examined.add(result);
  }
  return [...examined];
}

function examineCheck(scope: Scope, key: string, harness: Harness, { from, ...standard }: Standard, to: string) {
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
