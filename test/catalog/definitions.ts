import { join } from "node:path";
import { loadCatalog } from "../../src/catalog/catalog.ts";
import { scratch } from "../support/scratch.ts";

export const markdown = (head, body = "Do the work.") => `---\n${head}\n---\n${body}\n`;

/** A home folder that holds `files`, with a repository at `project/`. */
export function homeWith(files = {}) {
  const home = scratch({ "project/.git/HEAD": "", ...files });
  const dir = join(home, "project");
  return { home, dir, load: (options) => loadCatalog({ dir, env: { HOME: home }, ...options }) };
}
