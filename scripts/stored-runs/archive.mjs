// A folder as JSON. Git would lose the folder itself: it has an ignore file, a git directory and empty folders.
import { isUtf8 } from "node:buffer";
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** A text file becomes its lines, any other file its base64, and a folder null. */
export function pack(root, isKept) {
  const entries = readdirSync(root, { recursive: true })
    .sort()
    .filter(isKept)
    .map((path) => {
      if (statSync(join(root, path)).isDirectory()) return [path, null];
      const bytes = readFileSync(join(root, path));
      return [path, isUtf8(bytes) ? bytes.toString().split("\n") : bytes.toString("base64")];
    });
  return Object.fromEntries(entries);
}

export function unpack(root, entries) {
  for (const [path, content] of Object.entries(entries)) {
    mkdirSync(join(root, content === null ? path : dirname(path)), { recursive: true });
    if (content === null) continue;
    writeFileSync(join(root, path), Array.isArray(content) ? content.join("\n") : Buffer.from(content, "base64"));
  }
}
