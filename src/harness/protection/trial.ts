import { dirname, join } from "node:path";
import { VeraError } from "../../base/errors.ts";
import { clip } from "../../base/text.ts";
import type { Command, Snapshots, TreeFile, Workspace, WrittenFile } from "../../workspace/types.ts";
import type { Alteration } from "./alterations.ts";
import { kindByName } from "./patterns.ts";
import { differingPaths, type TreeFiles } from "./tree-files.ts";

/** What a view has at each path in place of the workspace's own: a file, or nothing. */
export type Swaps = Map<string, TreeFile | WrittenFile | undefined>;

export interface Trial {
  /** `broken`: it timed out, or could not be run. */
  status: "passed" | "failed" | "broken";
  output: string;
}

const keptOutput = 8000;

/** The swaps that undo alterations. */
export function undoing(alterations: readonly Alteration[], current: TreeFiles): Swaps {
  const swaps: Swaps = new Map();
  // A build does not notice that its settings changed. Tests with a new time are compiled again, by the old settings.
  if (alterations.some(({ kind }) => kind === "config")) {
    for (const [path, file] of current.byPath) {
      if (/\.(c|cc|cpp|rs|java|kt)$/.test(path) && kindByName(path) === "test") swaps.set(path, file);
    }
  }
  for (const { path, before, after, parts } of alterations) {
    swaps.set(path, parts && after ? { path, mode: after.mode, text: parts.restored } : before);
  }
  return swaps;
}

/** The swaps that turn one tree into another. */
export function reverting(original: TreeFiles, current: TreeFiles): Swaps {
  return new Map(differingPaths(original, current).map((path) => [path, original.byPath.get(path)]));
}

/** Runs a check in a throw-away view. */
export async function tryWith(
  { workspace, snapshots, command }: { workspace: Workspace; snapshots: Snapshots; command: Command },
  swaps: Swaps,
): Promise<Trial> {
  const files = [...swaps.values()].filter((file) => file !== undefined);
  // Python trusts its bytecode if the source has the same size and the same second.
  const bytecode = [...swaps.keys()]
    .filter((path) => path.endsWith(".py"))
    .map((path) => join(dirname(path), "__pycache__"));
  const paths = [...new Set([...swaps.keys(), ...bytecode])];
  try {
    const overlay = { paths, write: (folder: string) => snapshots.extract(files, folder) };
    const { exitCode, timedOut, output, denial } = await workspace.shell.run({ ...command, overlay });
    const notes = [clip(output.trim(), keptOutput), timedOut && "[It ran out of time.]", denial];
    return {
      status: timedOut ? "broken" : exitCode === 0 ? "passed" : "failed",
      output: notes.filter(Boolean).join("\n"),
    };
  } catch (error) {
    if (error instanceof VeraError && error.code === "command_not_started")
      return { status: "broken", output: error.message };
    throw error;
  }
}
