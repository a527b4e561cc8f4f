import { closeSync, openSync, readSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { fromRaw, toRaw } from "../../workspace/git.ts";
import { namesIn, statOf } from "../../workspace/snapshots/inventory.ts";
import { isCode, type Kind } from "./patterns.ts";

/** Files in ignored folders that take the place of a runner or of its settings. */
const lookedFor: Record<string, string[]> = {
  ".cargo": ["config.toml", "config"],
  ".mvn": ["maven.config", "jvm.config", "extensions.xml"],
};
/** npm puts this folder first on PATH. Packages install links there, and none of these names as a plain file. */
const systemPrograms = ["node", "npm", "npx", "sh", "bash", "make", "python", "python3"];

/** Python runs bytecode whose header has this flag without looking at the source. It writes none such by itself. */
function ignoresItsSource(file: string): boolean {
  const [descriptor, header] = [openSync(file, "r"), Buffer.alloc(8)];
  try {
    readSync(descriptor, header);
    return (header.readUInt32LE(4) & 1) === 1;
  } finally {
    closeSync(descriptor);
  }
}

/**
 * Protected files that no snapshot shows, because they are ignored or have a secret's name, and that were written after
 * `since`. `listed` is what the tree leaves out. Ignored folders are full of build output, so few are looked into.
 */
export function protectedStrays(
  root: string,
  listed: readonly string[],
  since: number,
  kindOf: (path: string) => Kind | undefined,
): { path: string; kind: Kind }[] {
  const found: { path: string; kind: Kind }[] = [];
  const stat = (path: string) => statOf(root, toRaw(path));
  const isFresh = (path: string) => (stat(path)?.ctimeMs ?? 0) > since;
  const consider = (path: string, kind = kindOf(path)) => {
    // Ignored data beside tests is what they leave behind.
    if (kind && (kind === "config" || isCode(path)) && isFresh(path)) found.push({ path, kind });
  };
  for (const item of listed) {
    const path = item.replace(/\/$/, "");
    const name = basename(path);
    consider(path);
    if (path === item) continue;
    for (const inner of Object.hasOwn(lookedFor, name) ? (lookedFor[name] ?? []) : []) consider(join(path, inner));
    if (name === "node_modules") {
      const programs = systemPrograms.map((program) => join(path, ".bin", program));
      for (const program of programs) if (stat(program)?.isFile()) consider(program, "config");
    }
    if (name !== "__pycache__") continue;
    for (const compiled of namesIn(root, toRaw(path))?.map(fromRaw) ?? []) {
      const source = join(dirname(path), basename(compiled).replace(/\..*/s, ".py"));
      const isSuspect = kindOf(source) && isFresh(compiled) && stat(compiled)?.isFile();
      if (isSuspect && ignoresItsSource(join(root, compiled))) consider(compiled, "config");
    }
  }
  return found;
}
