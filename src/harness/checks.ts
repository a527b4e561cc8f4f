import { failingEarly, permitCheck } from "../agent/check-permission.ts";
import { clip, oneLine } from "../base/text.ts";
import type { Effect, Scope } from "../journal/scope.ts";
import type { Command } from "../workspace/types.ts";
import type { Goal, Harness } from "./harness.ts";
import { changesBetween, type Look, look, namePaths } from "./tree.ts";

export interface CheckResult {
  command: string;
  /** `refused`: the gate or a person did not let it run. */
  status: "passed" | "failed" | "refused";
  exitCode?: number;
  output: string;
  /** It ran ahead of the work that it is to judge. */
  before: boolean;
  /** Why it looks unable to pass whatever the work: a missing program, or the sandbox. */
  obstacle?: string | undefined;
}

/** Results that all hold on one tree. */
export interface Checked extends Look {
  results: CheckResult[];
}

const keptOutput = 8000;

/** Runs one check. A check only observes, so one that a crash cut off simply runs again. */
function runCheck(scope: Scope, key: string, harness: Harness, command: string, before: boolean): Promise<CheckResult> {
  return scope.effect(key, "check", async (effect) => {
    const allowed = await allowCheck(effect, harness, command, scope.retries);
    if ("refusal" in allowed) return { command, before, status: "refused", output: allowed.refusal };
    effect.announce({ command });
    const { exitCode, timedOut, output, denial } = await harness.context.workspace.shell.run(allowed);
    const notes = [timedOut && `[stopped after ${harness.goal.limits.checkMinutes} minutes]`, denial];
    const status = exitCode === 0 && !timedOut ? "passed" : "failed";
    const obstacle = denial ?? (exitCode === 126 || exitCode === 127 ? oneLine(output, 300) : undefined);
    return {
      command,
      before,
      status,
      exitCode,
      obstacle,
      output: [clip(output.trim(), keptOutput), ...notes].filter(Boolean).join("\n"),
    };
  });
}

export const isFlowCheck = ({ flow }: Goal, line: string): boolean =>
  flow?.steps.some(({ checks }) => checks.includes(line)) ?? false;

/** The check as a command that is ready to run, unless it may not. */
export async function allowCheck(
  effect: Effect,
  { goal, context }: Harness,
  line: string,
  retries: number,
): Promise<Command | { refusal: string }> {
  const trusted = isFlowCheck(goal, line) || goal.checks.some((check) => check.trusted && check.command === line);
  const allowed = await permitCheck(effect, context, { line, trusted }, retries);
  if ("refusal" in allowed) return allowed;
  return {
    line: failingEarly(line),
    placement: allowed.placement,
    timeoutMs: goal.limits.checkMinutes * 60_000,
    signal: effect.signal,
  };
}

/** One after another, since checks share build folders and ports. */
export async function runChecks(
  scope: Scope,
  harness: Harness,
  commands: readonly string[],
  { before }: { before: boolean },
) {
  const results: CheckResult[] = [];
  for (const [index, command] of commands.entries()) {
    results.push(await runCheck(scope, `check.${index}`, harness, command, before));
  }
  return results;
}

/**
 * Runs checks so that a pass holds for the tree it names: if files change meanwhile, as with a formatter or a generator,
 * they run again. A file that changes on that run too, or is new then, is their own by-product, such as a log.
 * `known` results stand while their tree does.
 */
export async function checkTree(
  scope: Scope,
  harness: Harness,
  commands: readonly string[],
  known?: Checked,
): Promise<Checked> {
  const byProducts = new Set<string>();
  let before = await look(scope, "tree", harness);
  for (let round = 1, alterations = 0; ; round++) {
    const at = scope.child(`checks.${round}`);
    const standing = known?.tree === before.tree && known.era === before.era ? known.results : [];
    const missing = commands.filter((command) => !standing.some((result) => result.command === command));
    const results = [...standing, ...(await runChecks(at, harness, missing, { before: false }))];
    if (missing.length === 0) return { ...before, results };

    const after = await look(at, "tree", harness);
    if (results.some(({ status }) => status !== "passed")) return { ...after, results };
    const changes = await changesBetween(at, "changes", harness, before.tree, after.tree);
    const again = changes.some(({ path }) => byProducts.has(path));
    const tests = again ? await changedTests(at, harness, commands, before.tree, after.tree) : [];
    const altered = changes.filter(
      ({ path, status }) =>
        tests.includes(path) || (!byProducts.has(path) && (status !== "added" || alterations === 0)),
    );
    if (altered.length === 0 && after.era === before.era) return { ...after, results };
    if (altered.length > 0 && ++alterations === harness.goal.limits.lapses) {
      const output = `Files kept changing while the checks ran, so their result proves nothing: ${namePaths(altered)}.`;
      return { ...after, results: results.map((result) => ({ ...result, status: "failed", output })) };
    }
    for (const { path } of altered) byProducts.add(path);
    before = after;
  }
}

/** A protected file that was there before is no by-product: a test could be putting itself back. */
function changedTests(scope: Scope, { snapshots, goal }: Harness, lines: readonly string[], from: string, to: string) {
  return scope.effect("changed-tests", "paths", async () => {
    const { protectedChanges } = await import("./protection/examine.ts");
    const changes = await protectedChanges({ snapshots, rules: goal.protection, from, to, lines });
    return changes.filter(({ status }) => status !== "added").map(({ path }) => path);
  });
}
