import { lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { codeOf } from "../../base/errors.ts";
import { ignoredFolders, isSecretFolder, isSecretName } from "../secret-files.ts";

export interface Findings {
  secrets: string[];
  /** Git's and Vera's folders, at any depth. */
  guarded: string[];
}

interface Listing extends Findings {
  changedAt: number;
  folders: string[];
}

const guardedPattern = /^\.(git|chimera|vera|flow)$/i;
/** A folder changed this recently may change again within one tick of its file system's clock. */
const unsettledMs = 2000;

function list(folder: string, changedAt: number): Listing {
  const listing: Listing = { changedAt, folders: [], secrets: [], guarded: [] };
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const { name } = entry;
    if (guardedPattern.test(name)) listing.guarded.push(join(folder, name));
    if (isSecretFolder(name) || (!entry.isDirectory() && isSecretName(name))) listing.secrets.push(join(folder, name));
    else if (entry.isDirectory() && !ignoredFolders.includes(name)) listing.folders.push(join(folder, name));
  }
  return listing;
}

/** Finds what the sandbox must mask or protect under `root`. A later call reads only the folders that changed. */
export function surveyor(root: string): () => Findings {
  let known = new Map<string, Listing>();
  return () => {
    const settled = new Map<string, Listing>();
    const found: Findings = { secrets: [], guarded: [] };
    const settledBefore = Date.now() - unsettledMs;
    const pending = [root];
    for (let folder = pending.pop(); folder !== undefined; folder = pending.pop()) {
      try {
        const changedAt = lstatSync(folder).ctimeMs;
        const earlier = known.get(folder);
        const listing = earlier?.changedAt === changedAt ? earlier : list(folder, changedAt);
        if (changedAt < settledBefore) settled.set(folder, listing);
        for (const below of listing.folders) pending.push(below);
        found.secrets.push(...listing.secrets);
        found.guarded.push(...listing.guarded);
      } catch (error) {
        // A command could open up a folder that cannot be listed now, so it is masked whole.
        if (codeOf(error) === "EACCES") found.secrets.push(folder);
      }
    }
    known = settled;
    return found;
  };
}

/** What is not for every user, down to `depth` levels. Root owns such files, so it could read them with no capability. */
export function privateEntries(folder: string, depth: number): string[] {
  try {
    return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
      const path = join(folder, entry.name);
      if (entry.isSymbolicLink()) return [];
      if ((lstatSync(path).mode & 0o004) === 0) return [path];
      return entry.isDirectory() && depth > 1 ? privateEntries(path, depth - 1) : [];
    });
  } catch {
    return [];
  }
}

export function secretsDirectlyIn(folder: string): string[] {
  try {
    return list(folder, 0).secrets;
  } catch {
    return [];
  }
}
