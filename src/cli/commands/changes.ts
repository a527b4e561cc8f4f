import { isUtf8 } from "node:buffer";
import { plural } from "../../base/text.ts";
import type { LeftOut } from "../../sdk/run-work.ts";
import type { FileChange } from "../../workspace/types.ts";
import { commandLine, type Invocation } from "../invocation.ts";
import { findRun } from "../remote.ts";
import { warning } from "../story.ts";
import { paint, progress, result, resultAsJson, safe } from "../terminal.ts";

const mostNamed = 20;

/** A name on one line, whatever it holds. */
const shown = (path: string) => safe(/[\n\t]/.test(path) ? JSON.stringify(path) : path);

function named(paths: readonly string[]): string {
  const more = paths.length > mostNamed ? `, and ${paths.length - mostNamed} more` : "";
  return paths.slice(0, mostNamed).map(shown).join(", ") + more;
}

function warn(text: string, paths: readonly string[]): void {
  if (paths.length > 0) progress(warning(`${text}: ${named(paths)}`));
}

function tellLeftOut(verb: string, { unseen, unsure, others }: LeftOut): void {
  warn(`${verb}, as no snapshot has what these ignored, secret or outside files held before`, unseen);
  warn(`${verb}, as the run died in a command and these may be anyone's changes (--unsure takes them in)`, unsure);
  warn(`${verb}, as someone else changed them`, others);
}

function coloured(patch: string): string {
  let inHunk = false;
  const lines = patch.split("\n").map((line) => {
    inHunk = line.startsWith("@@") || (inHunk && !line.startsWith("diff "));
    const style = inHunk ? ({ "@": "cyan", "+": "green", "-": "red" } as const)[line.charAt(0)] : "bold";
    return style && line ? paint(style, safe(line)) : safe(line);
  });
  return lines.join("\n");
}

function stat(files: readonly FileChange[]): string {
  const counts = files.map(({ lines }) => (lines ? `+${lines.added} -${lines.removed}` : "binary"));
  const width = counts.reduce((most, { length }) => Math.max(most, length), 0);
  const rows = files.map(({ path, status }, at) => `${status.padEnd(8)}  ${counts[at]?.padEnd(width)}  ${shown(path)}`);
  const sum = (side: "added" | "removed") => files.reduce((total, { lines }) => total + (lines?.[side] ?? 0), 0);
  const count = new Set(files.map(({ path }) => path)).size;
  return [...rows, `${plural(count, "file")}, +${sum("added")} -${sum("removed")}`].join("\n");
}

export async function diff(call: Invocation, id: string): Promise<number> {
  const { flags } = call;
  const { runs, runId } = await findRun(call, id);
  const forPerson = process.stdout.isTTY === true && !flags.json;
  const { patch, ...found } = await runs.diff(runId, {
    patch: flags.stat ? "none" : forPerson ? "read" : "apply",
    unsure: flags.unsure,
  });
  if (flags.json) {
    const encoding = isUtf8(patch) ? "utf8" : "base64";
    resultAsJson(flags.stat ? found : { ...found, patch: patch.toString(encoding), encoding });
    return 0;
  }
  if (found.files.length === 0) progress(`Run ${runId} has no changes to show.`);
  else if (flags.stat) result(stat(found.files));
  else process.stdout.write(forPerson ? coloured(patch.toString()) : patch);
  warn("Someone else changed the same lines of these, so their diffs will not apply as they are", found.tangled);
  tellLeftOut("Left out", found);
  return 0;
}

export async function undo(call: Invocation, id: string): Promise<number> {
  const { flags } = call;
  const { runs, runId } = await findRun(call, id);
  const undone = await runs.undo(runId, { unsure: flags.unsure });
  const { restored, removed, cancelled } = undone;
  if (flags.json) {
    resultAsJson(undone);
    return 0;
  }
  const lines = [
    restored.length > 0 && `Restored ${plural(restored.length, "file")}: ${named(restored)}`,
    removed.length > 0 && `Removed ${plural(removed.length, "file")}: ${named(removed)}`,
    cancelled && "The run was unfinished, and is now cancelled.",
  ].filter(Boolean);
  result(
    lines.length > 0
      ? [...lines, `Its work is kept: ${commandLine(`diff ${runId}${flags.unsure ? " --unsure" : ""}`)}`].join("\n")
      : `Nothing to undo: the workspace has none of the changes that are known to be run ${runId}'s.`,
  );
  tellLeftOut("Left alone", undone);
  return 0;
}
