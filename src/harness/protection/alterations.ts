import { dirname, join, relative } from "node:path";
import type { Snapshots, TreeFile } from "../../workspace/types.ts";
import { formatOf } from "./manifests/formats.ts";
import { inTestFolder, type Kind, kindByName, matcher, shadowedModule } from "./patterns.ts";
import type { Reach } from "./reach/reach.ts";
import { differingPaths, isLink, type TreeFiles, textsOf } from "./tree-files.ts";

/** How one protected file differs. With neither `before` nor `after`, it is on disk and in no snapshot. */
export interface Alteration {
  path: string;
  kind: Kind;
  before?: TreeFile | undefined;
  after?: TreeFile | undefined;
  /** For a file that is protected in part: those parts, and today's text with the old ones. */
  parts?: { before: string; after: string; restored: string };
  /** Why no view can undo it. */
  irreversible?: string | undefined;
}

/** What a whole file is protected as. */
export type Classifier = (path: string) => Kind | undefined;

const under = (place: string, path: string) => path === place || path.startsWith(`${place}/`);

export async function classifier(
  snapshots: Snapshots,
  original: TreeFiles,
  reach: Reach,
  globs: readonly string[],
): Promise<Classifier> {
  const isListed = matcher(globs);
  const shadows = (path: string) =>
    [...reach.folders].some((folder) => {
      const name = folder === "." || under(folder, path) ? shadowedModule(relative(folder, path)) : undefined;
      return name !== undefined && !original.holds(join(folder, name)) && !original.holds(join(folder, `${name}.py`));
    });
  const directly: Classifier = (path) => {
    if (isListed(path)) return kindByName(path) ?? "test";
    if (reach.onlySearches && [...reach.named].some((named) => under(named, path))) return undefined;
    if (reach.verifiers.has(path)) return "test";
    const isSetting = [...reach.settings].some(
      (place) => place === path || (!original.holds(place) && under(place, path)),
    );
    return isSetting || shadows(path) ? "config" : kindByName(path);
  };

  // A protected link is only as good as what it leads to. A link from the tests to a source folder protects nothing.
  const links = [...original.byPath.values()].filter(isLink);
  const targets = await textsOf(snapshots, links);
  const linked = new Map<string, Kind>();
  const kindOf: Classifier = (path) => directly(path) ?? [...linked].find(([target]) => under(target, path))?.[1];
  for (let known = -1; known < linked.size;) {
    known = linked.size;
    for (const { path, id } of links) {
      const [target, kind] = [join(dirname(path), targets.get(id) ?? ""), kindOf(path)];
      const leadsToSource = !original.byPath.has(target) && inTestFolder(dirname(path));
      if (kind && !leadsToSource) linked.set(target, kind);
    }
  }
  return kindOf;
}

type Change = Pick<Alteration, "path" | "before" | "after">;

/** Undefined where the protected parts are the same. */
async function alteredParts(change: Change, texts: Map<string, string>): Promise<Alteration | undefined> {
  const { path, before, after } = change;
  const whole = { ...change, kind: path.endsWith(".rs") ? "test" : "config" } as const;
  const [old, today] = [before, after].map((file) => (file ? (isLink(file) ? undefined : texts.get(file.id)) : ""));
  const format = await formatOf(path)?.();
  if (!format || old === undefined || today === undefined) return whole;
  try {
    const parts = { before: format.parts(old), after: format.parts(today) };
    if (parts.before === parts.after) return undefined;
    return { ...whole, parts: { ...parts, restored: after ? format.restore(old, today) : old } };
  } catch {
    // What cannot be read cannot be taken apart.
    return whole;
  }
}

/** Rust compiles only the files that a module names, so tests put back into a deleted file would silently not run. */
function withMovedSources(found: Alteration[]): Alteration[] {
  const moves = new Set<Alteration>();
  const judged = found.map((alteration) => {
    const { path, after, parts } = alteration;
    if (after || !parts || !path.endsWith(".rs")) return alteration;
    const heir = found.find((other) => !other.before && other.parts?.after === parts.before && !moves.has(other));
    if (!heir) return { ...alteration, irreversible: "its tests were deleted with it" };
    moves.add(heir).add(alteration);
    return alteration;
  });
  return judged.filter((alteration) => !moves.has(alteration));
}

/** The protected files, and parts of files, that differ between two trees. */
export async function alterationsBetween(
  snapshots: Snapshots,
  [original, current]: [TreeFiles, TreeFiles],
  kindOf: Classifier,
  reach: Reach,
): Promise<Alteration[]> {
  const found: Alteration[] = [];
  const partial: Change[] = [];
  for (const path of differingPaths(original, current)) {
    const [before, after] = [original.byPath.get(path), current.byPath.get(path)];
    const kind = kindOf(path);
    const irreversible = path.includes("\uFFFD") ? "its name is not valid text" : undefined;
    if (kind) found.push({ path, kind, before, after, irreversible });
    else if (formatOf(path) && !(reach.onlySearches && reach.named.has(path))) partial.push({ path, before, after });
  }
  const texts = await textsOf(
    snapshots,
    partial.flatMap(({ before, after }) => [before, after]),
  );
  const inPart = await Promise.all(partial.map((change) => alteredParts(change, texts)));
  return withMovedSources([...found, ...inPart.filter((alteration) => alteration !== undefined)]);
}
