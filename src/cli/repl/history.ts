import { appendFileSync, chmodSync, existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { veraHome } from "../../catalog/home.ts";

/** What was typed in earlier conversations: a JSON string on each line, oldest first. */

const kept = 1000;
/** A longer entry is a pasted document, which the conversation itself keeps. */
const longestEntry = 20_000;
const mode = 0o600;

export const historyFile = (env: NodeJS.ProcessEnv): string => join(veraHome(env), "repl-history.jsonl");

function entryOn(line: string): string[] {
  try {
    return [String(JSON.parse(line))];
  } catch {
    return [];
  }
}

export function readHistory(file: string): string[] {
  if (!existsSync(file)) return [];
  chmodSync(file, mode);
  const lines = readFileSync(file, "utf8").trimEnd().split("\n");
  const recent = lines.slice(-kept);
  if (lines.length > 2 * kept) {
    writeFileSync(`${file}.${process.pid}`, `${recent.join("\n")}\n`, { mode });
    renameSync(`${file}.${process.pid}`, file);
  }
  return recent.flatMap(entryOn);
}

export function addToHistory(file: string, entry: string): void {
  if (entry.length > longestEntry) return;
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  appendFileSync(file, `${JSON.stringify(entry)}\n`, { mode });
}
