import { posix } from "node:path";
import type { Finding } from "./schemas.ts";
import type { Target } from "./target/capture.ts";

/**
 * - `valid`: the file, and the line if one is given, exist after the change.
 * - `deleted`: they exist only before it, and the change removed them.
 * - `no_such_file`, `no_such_line`: the lens cited something that is not there.
 * - `none`: the finding cites no file.
 */
export type Citation = "valid" | "deleted" | "no_such_file" | "no_such_line" | "none";

export type Cited = Finding & { citation: Citation };

/** Checks a finding's place against the target, and spells its path as the target does. */
export async function cite(finding: Finding, target: Target): Promise<Cited> {
  if (finding.file === undefined) return { ...finding, citation: "none" };
  const given = posix.normalize(finding.file);
  // Models are used to the a/ and b/ of git's own diffs, and the tools show ignore files under another name.
  for (const path of [given, given.replace(/^[ab]\//, ""), given.replace(/(?<=\.gitignore)\.inactive$/, "")]) {
    const change =
      target.changes.find((change) => change.path === path) ?? target.changes.find(({ oldPath }) => oldPath === path);
    const file = change?.path ?? path;
    const exists = target.has(file);
    if (!exists && !change) continue;

    const { line } = finding;
    if (line === undefined) return { ...finding, file, citation: exists ? "valid" : "deleted" };
    if (line <= (await target.lineCount(file))) return { ...finding, file, citation: "valid" };
    const removed = change?.hunks.flat().some(({ sign, number }) => sign === "-" && number === line);
    return { ...finding, file, citation: removed ? "deleted" : "no_such_line" };
  }
  return { ...finding, citation: "no_such_file" };
}
