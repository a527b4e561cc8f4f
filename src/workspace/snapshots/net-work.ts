import { rmSync, writeFileSync } from "node:fs";
import { orNothing } from "../git.ts";
import { type Edit, type Entry, modes, same } from "./edits.ts";
import type { Store } from "./store.ts";

/** What one party did to a workspace in all, though others changed it in between. */
export interface NetWork {
  /** `after` is the file as it was last seen, and `before` is that without the party's edits. */
  edits: Edit[];
  /** The party's edits, in order, to files where they cannot be told apart from others'. */
  tangled: Edit[][];
}

const isFile = (entry: Entry | undefined): entry is Entry => entry !== undefined && entry.mode !== modes.link;

async function mergeText(store: Store, ids: readonly string[]): Promise<string | undefined> {
  const files = ids.map(() => store.temporary());
  try {
    for (const [at, file] of files.entries())
      writeFileSync(file, await store.git(["cat-file", "blob", ids[at] as string]), "latin1");
    const input = await store.git(["merge-file", "--stdout", "--quiet", ...files]).catch(orNothing);
    return input === undefined ? undefined : (await store.git(["hash-object", "-w", "--stdin"], { input })).trim();
  } finally {
    for (const file of files) rmSync(file, { force: true });
  }
}

/** Someone else has made `theirs` of what an edit left. Gives the same edit on top of their change, if there is one. */
async function carryOver(store: Store, { path, before, after }: Edit, theirs: Entry | undefined) {
  if (same(theirs, after)) return { path, before, after };
  if (same(theirs, before) || same(before, after)) return { path, before: theirs, after: theirs };
  if (!isFile(before) || !isFile(after) || !isFile(theirs)) return undefined;
  const id =
    theirs.id === after.id
      ? before.id
      : before.id === after.id
        ? theirs.id
        : await mergeText(store, [theirs.id, after.id, before.id]);
  const mode = theirs.mode === after.mode ? before.mode : theirs.mode;
  return id === undefined ? undefined : { path, before: { mode, id }, after: theirs };
}

/** `history` is every edit in order, and `own` marks the party's. */
export async function netWork(store: Store, history: readonly (Edit & { own: boolean })[]): Promise<NetWork> {
  const net = new Map<string, Edit>();
  const steps = new Map<string, Edit[]>();
  const tangled = new Set<string>();
  for (const { own, ...edit } of history) {
    const { path, after } = edit;
    if (own) {
      const earlier = steps.get(path) ?? [];
      const last = earlier.at(-1);
      const joined = last && same(last.after, edit.before);
      steps.set(path, joined ? earlier.with(-1, { ...last, after }) : [...earlier, edit]);
    }
    if (tangled.has(path)) continue;
    const soFar = net.get(path);
    const next = own ? { ...(soFar ?? edit), after } : soFar && (await carryOver(store, soFar, after));
    if (next) net.set(path, next);
    else if (net.delete(path)) tangled.add(path);
  }
  return {
    edits: [...net.values()].filter(({ before, after }) => !same(before, after)),
    tangled: [...tangled].map((path) => steps.get(path) ?? []),
  };
}
