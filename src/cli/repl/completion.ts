import { readdirSync } from "node:fs";
import { resolve } from "node:path";
import type { Chat } from "../../sdk/chat/chat.ts";
import { commands } from "./commands.ts";

function paths(word: string, cwd: string): string[] {
  const folder = word.slice(0, word.lastIndexOf("/") + 1);
  try {
    return readdirSync(resolve(cwd, folder), { withFileTypes: true })
      .filter(({ name }) => !name.startsWith(".") || word.startsWith(".", folder.length))
      .map((entry) => folder + entry.name + (entry.isDirectory() ? "/" : ""));
  } catch {
    return [];
  }
}

/** Completes a command, one of its arguments, or else a path in the workspace. */
export function complete(chat: Chat, before: string): { addition: string; choices: string[] } {
  const words = before.trimStart().split(/[\s"'`(]+/);
  const word = words.pop() ?? "";
  const [name, ...args] = words;
  const fitting = (candidates: readonly string[] = []) => candidates.filter((one) => one.startsWith(word)).sort();
  const own = fitting(
    name === undefined
      ? word.startsWith("/")
        ? [...commands.keys()]
        : []
      : commands.get(name)?.offers?.(chat, args, word),
  );
  const takesPaths = name === undefined || name === "/run" || !commands.has(name);
  const found = own.length > 0 || !takesPaths ? own : fitting(paths(word, chat.settings.cwd));

  const [first = word] = found;
  const last = found.at(-1) ?? word;
  let shared = "";
  for (const character of first) {
    if (!last.startsWith(shared + character)) break;
    shared += character;
  }
  const space = found.length === 1 && !first.endsWith("/") ? " " : "";
  const from = own.length > 0 ? 0 : word.lastIndexOf("/") + 1;
  return { addition: shared.slice(word.length) + space, choices: found.map((choice) => choice.slice(from)) };
}
