import { createHash } from "node:crypto";
import { createReadStream, lstatSync, readdirSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { clip, sha256 } from "../../base/text.ts";
import { unifiedDiff } from "../../tools/unified-diff.ts";
import { linkTarget } from "../../workspace/paths.ts";
import { isSecretPath } from "../../workspace/secret-files.ts";
import type { Snapshots, TreeFile } from "../../workspace/types.ts";
import type { Alteration } from "./alterations.ts";
import { textsOf } from "./tree-files.ts";

/** In characters. A person reads this before approving. */
const longest = 40_000;
const mostFiles = 50;
const modes = { "100644": "a file", "100755": "an executable file", "120000": "a link" };

async function digestOnDisk(path: string): Promise<string> {
  const [hash, stat] = [createHash("sha256"), lstatSync(path)];
  if (stat.isFile()) for await (const chunk of createReadStream(path)) hash.update(chunk);
  for (const name of stat.isDirectory() ? readdirSync(path).sort() : []) {
    if (name !== "__pycache__") hash.update(`${name}\0${await digestOnDisk(join(path, name))}`);
  }
  return hash.update(`${stat.mode} ${linkTarget(path)}`).digest("hex");
}

/** The text of a file that no snapshot holds, unless it may be a secret. */
async function strayText(root: string, path: string): Promise<string | undefined> {
  const stat = lstatSync(join(root, path));
  const text =
    stat.isFile() && stat.size < longest && !isSecretPath(path) ? await readFile(join(root, path), "utf8") : "";
  return text === "" || text.includes("\0") ? undefined : text;
}

function summaryOf({ before, after, parts, irreversible }: Alteration): string {
  const change = () => {
    if (!before) return after ? `added as ${modes[after.mode]}` : "written where snapshots do not look";
    if (!after) return "deleted";
    return before.mode === after.mode ? "modified" : `was ${modes[before.mode]}, is ${modes[after.mode]}`;
  };
  return [change(), parts && "only its protected parts are shown", irreversible].filter(Boolean).join("; ");
}

/** A diff of bounded size. Its last line is a digest of the whole alteration, so no other has the same text. */
export async function describe(
  root: string,
  snapshots: Snapshots,
  alterations: readonly Alteration[],
): Promise<string> {
  const library = await import("diff");
  const shown = alterations.slice(0, mostFiles);
  const texts = await textsOf(
    snapshots,
    shown.flatMap(({ before, after }) => [before, after]),
  );
  const textOf = (file: TreeFile | undefined) => (file ? texts.get(file.id) : "");
  const sections = shown.map(async (alteration) => {
    const { path, before, after, parts } = alteration;
    const old = parts?.before ?? textOf(before);
    const today = parts?.after ?? (before || after ? textOf(after) : await strayText(root, path));
    const heading = `${JSON.stringify(path)}: ${summaryOf(alteration)}\n`;
    if (old === undefined || today === undefined) return `${heading}Its content is not shown.\n`;
    const patch = old === today ? "" : unifiedDiff(library, path, before && old, today);
    return heading + clip(patch, longest / shown.length);
  });

  const facts = alterations.map(async ({ path, before, after, parts }) => {
    if (parts) return [path, parts.before, parts.after];
    return before || after ? [path, before, after] : [path, await digestOnDisk(join(root, path))];
  });
  const rest = alterations.slice(mostFiles).map(({ path }) => JSON.stringify(path));
  return [
    ...(await Promise.all(sections)),
    ...(rest.length > 0 ? [`And ${rest.length} more: ${clip(rest.join(", "), 2000)}\n`] : []),
    `Digest of all these changes: ${sha256(JSON.stringify(await Promise.all(facts)))}\n`,
  ].join("\n");
}
