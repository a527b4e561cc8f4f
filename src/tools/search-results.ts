import { shallowFirst } from "../base/shallow-first.ts";
import { plural } from "../base/text.ts";
import { asArgument, findFiles, firstVisible, prefixOf, type Search } from "./find-files.ts";
import { ripgrep } from "./ripgrep.ts";

const maxFiles = 500;
const maxFolders = 20;
const maxMatches = 200;
const maxLineLength = 400;
const maxLength = 30_000;

const skipped = "Ignored files, dependency folders and secret files are skipped.";

/** Of too many files it shows the shallowest, since they say most about a project, and where the rest are. */
export async function listFiles(search: Search): Promise<string> {
  const paths = await findFiles(search, ["--files"]);
  const visible = firstVisible(search, shallowFirst(paths), maxFiles + 1);
  const shown = fitting(visible, maxFiles).sort();
  if (shown.length === visible.length) return shown.join("\n") || `[No files found. ${skipped}]`;
  const note = `Showing ${shown.length} of ${paths.length} files, the least nested. Give a path or a glob to see the rest.`;
  return `${shown.join("\n")}\n[${note}${largestFolders(paths, prefixOf(search.start))}]`;
}

function largestFolders(paths: string[], prefix: string): string {
  const counts = new Map<string, number>();
  for (const path of paths) {
    const folder = path.slice(0, path.indexOf("/", prefix.length) + 1);
    if (folder) counts.set(folder, (counts.get(folder) ?? 0) + 1);
  }
  const largest = [...counts].sort((a, b) => b[1] - a[1]).slice(0, maxFolders);
  return largest.length === 0
    ? ""
    : ` Largest folders: ${largest.map(([name, count]) => `${name} (${count})`).join(", ")}`;
}

/**
 * Two passes keep the order fixed and the cost low: all cores find the files, each read only up to its first match,
 * and then one thread prints the lines of the first few.
 */
export async function grepFiles(search: Search, pattern: string): Promise<string> {
  const { workspace, signal } = search;
  const matching = ["--crlf", "--binary", `--regexp=${pattern}`];
  const paths = await findFiles(search, ["--files-with-matches", ...matching]);
  const files = firstVisible(search, paths, maxMatches + 1);
  if (files.length === 0) return `[No matches. ${skipped}]`;

  // Lines come longer than they are shown, so that a key is still whole when it is redacted.
  const format = ["--with-filename", "--line-number", `--max-columns=${2 * maxLineLength}`, "--max-columns-preview"];
  const args = [...matching, ...format, "--threads=1", `--max-count=${maxMatches + 1}`, "--", ...files.map(asArgument)];
  const { output, cut } = await ripgrep(args, { cwd: workspace.root, signal, maxBytes: 16 * maxLength });
  const lines = workspace.redact(output).split("\n").slice(0, -1).map(shorten);
  const shown = fitting(lines, maxMatches);
  if (shown.length === lines.length && !cut) return shown.join("\n");
  const note = `Showing the first ${shown.length} matches; there are more, in ${plural(paths.length, "file")} in all.`;
  return `${shown.join("\n")}\n[${note} Narrow the pattern, path or glob to see the rest.]`;
}

function shorten(printed: string): string {
  const line = printed.replace(/^\.\/|\r$/g, "");
  const end = line.search(/:\d+:/) + maxLineLength;
  return line.length <= end ? line : `${line.slice(0, end).toWellFormed()}[… line cut]`;
}

function fitting(lines: string[], limit: number): string[] {
  let length = 0;
  return lines.slice(0, limit).filter((line) => {
    length += line.length + 1;
    return length <= maxLength;
  });
}
