import type { Command, Snapshots, Workspace } from "../../workspace/types.ts";
import { type Alteration, alterationsBetween, classifier } from "./alterations.ts";
import { type Kind, matcher } from "./patterns.ts";
import { reachOf } from "./reach/reach.ts";
import { protectedStrays } from "./strays.ts";
import { openTree } from "./tree-files.ts";
import { type Swaps, tryWith, undoing } from "./trial.ts";
import type { Examination, ProtectionRules } from "./types.ts";

interface Comparison {
  snapshots: Snapshots;
  rules: ProtectionRules;
  /** The tree whose protected files count as the originals. */
  from: string;
  to: string;
}

const byPath = (a: { path: string }, b: { path: string }) => (a.path < b.path ? -1 : 1);
const pathsOf = (alterations: readonly Alteration[]) => alterations.map(({ path }) => path);

async function compare({ snapshots, rules, from, to }: Comparison, lines: readonly string[]) {
  const [original, current] = await Promise.all([openTree(snapshots, from), openTree(snapshots, to)]);
  const reach = await reachOf(lines, original);
  const kindOf = await classifier(snapshots, original, reach, rules.protect);
  return {
    original,
    current,
    reach,
    kindOf,
    seen: await alterationsBetween(snapshots, [original, current], kindOf, reach),
  };
}

/** The protected files that differ between two trees, for checks with these command lines. */
export async function protectedChanges(
  comparison: Comparison & { lines: readonly string[] },
): Promise<{ path: string; status: "added" | "modified" | "deleted"; kind: Kind }[]> {
  const { seen } = await compare(comparison, comparison.lines);
  return seen.sort(byPath).map(({ path, kind, before, after }) => ({
    path,
    status: before ? (after ? "modified" : "deleted") : "added",
    kind,
  }));
}

/**
 * Says what a check is worth that has just passed on the tree `to`, which the workspace holds. It never changes the
 * workspace, and runs no command unless a protected file differs. Some are in no tree, so `from` may equal `to`.
 */
export async function examine(matter: Comparison & { workspace: Workspace; command: Command }): Promise<Examination> {
  const { workspace, snapshots, rules, from, to, command } = matter;
  const [{ original, current, reach, kindOf, seen }, unheld, since = Number.POSITIVE_INFINITY] = await Promise.all([
    compare(matter, [command.line]),
    snapshots.strays(to),
    snapshots.takenAt(from),
  ]);
  const strays = protectedStrays(workspace.root, unheld, since, kindOf).filter(({ path }) => !original.holds(path));
  const alterations: Alteration[] = [...seen, ...strays].sort(byPath);
  if (alterations.length === 0) return { verdict: "untouched", files: [] };

  const run = (swaps: Swaps) => tryWith(matter, swaps);
  const runWithout = async (undone: readonly Alteration[]) => {
    const stuck = undone.find(({ irreversible }) => irreversible);
    if (!stuck) return run(undoing(undone, current));
    return { status: "broken", output: `${stuck.path} cannot be put back: ${stuck.irreversible}.` } as const;
  };
  const { status, output } = await runWithout(alterations);
  const { areFirstTests, hadNoTests } = await import("./new-tests.ts");
  if (status === "passed")
    return { verdict: areFirstTests(original, alterations) ? "new_tests" : "holds", files: pathsOf(alterations) };

  const isReleased = matcher(rules.unprotect);
  const released = alterations.filter(({ path }) => isReleased(path));
  const held = alterations.filter(({ path }) => !isReleased(path));
  if (held.length === 0 || (released.length > 0 && (await runWithout(held)).status === "passed")) {
    return { verdict: "unprotected", files: pathsOf(released), output };
  }

  if (status === "failed" && (await hadNoTests({ original, current, reach, kindOf, alterations: held, run }))) {
    return { verdict: "new_tests", files: pathsOf(held) };
  }
  const { describe } = await import("./difference.ts");
  const diff = workspace.redact(await describe(workspace.root, snapshots, held));
  return { verdict: "bent", files: pathsOf(held), diff, output };
}
