import { lstatSync, readdirSync, rmSync, type Stats } from "node:fs";
import { dirname, join, relative } from "node:path";
import { existing } from "../../workspace/paths.ts";

const statOf = (path: string) => lstatSync(path, { throwIfNoEntry: false });

/** Of a path and all that is under it. No link is followed. */
export function statsUnder(path: string): Stats[] {
  const stat = statOf(path);
  if (!stat?.isDirectory()) return stat ? [stat] : [];
  return [stat, ...readdirSync(path).flatMap((name) => statsUnder(join(path, name)))];
}

/** Removes things under one folder, and counts their bytes. The folder may have come with a clone, links and all. */
export class Sweeper {
  bytes = 0;
  readonly top: string;
  readonly dryRun: boolean;

  constructor(top: string, dryRun: boolean) {
    this.top = top;
    this.dryRun = dryRun;
  }

  /** Whether a folder exists, and no link leads from the top to it. */
  owns(folder: string): boolean {
    const top = existing(this.top);
    return top !== undefined && existing(folder) === join(top, relative(this.top, folder));
  }

  namesIn(folder: string): string[] {
    return this.owns(folder) && statOf(folder)?.isDirectory() ? readdirSync(folder) : [];
  }

  remove(path: string): void {
    if (!statOf(path) || !this.owns(dirname(path))) return;
    for (const stat of statsUnder(path)) if (!stat.isDirectory()) this.bytes += stat.size;
    if (!this.dryRun) rmSync(path, { recursive: true, force: true });
  }
}
