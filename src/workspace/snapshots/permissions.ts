import type { Stats } from "node:fs";
import { type Inventory, type Kind, kindOf, permissionsOf } from "./inventory.ts";

/** What undo knows of the permissions that files and folders had. */
export interface Permissions {
  /** For a path that is to be a `kind` again. `now` is what is there. Undefined where nothing is known. */
  toRestore(path: string, kind: Kind, now: Stats | undefined): number | undefined;
}

const readers = (permissions: number) => permissions & 0o444;
/** Keeps out whoever `limit` keeps out. */
const narrowed = (permissions: number, limit: number) => permissions & (limit | (readers(limit) >> 2) | 0o7100);

function fitted(permissions: number, kind: Kind): number {
  if (kind === "folder" || Boolean(permissions & 0o100) === (kind === "executable")) return permissions;
  return kind === "file" ? permissions & ~0o111 : permissions | (readers(permissions) >> 2) | 0o100;
}

/**
 * `first` is the paths of the first tree, and `atWork` tells whether the run was at work at a time. If someone else
 * touched a file at another time, it never comes back more open than they left it.
 */
export function permissionsIn(
  inventory: Inventory | undefined,
  first: ReadonlySet<string>,
  atWork: (time: number) => boolean,
): Permissions {
  const unusual = new Map(inventory?.unusual);
  const bare = new Map(inventory?.beside.folders);
  const limits = new Map<string, number[]>();
  for (const { path, permissions, changedAt } of inventory?.later ?? [])
    if (!atWork(changedAt)) limits.getOrInsert(path, []).push(permissions);

  return {
    toRestore(path, kind, now) {
      const held = first.has(path) ? (unusual.get(path) ?? inventory?.usual[kind]) : undefined;
      const original = held ?? (kind === "folder" ? bare.get(path) : undefined);
      const alike = now && !now.isSymbolicLink() && (kindOf(now) === "folder") === (kind === "folder");
      const present = alike && (original === undefined || !atWork(now.ctimeMs)) ? permissionsOf(now) : undefined;
      const known = [original, ...(limits.get(path) ?? []), present].filter((value) => value !== undefined);
      return known.length > 0 ? fitted(known.reduce(narrowed), kind) : undefined;
    },
  };
}
