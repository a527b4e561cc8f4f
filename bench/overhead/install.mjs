// The stage: a folder with the peers, Vera as it is packed, and the programs that drive them.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { checkout } from "../../scripts/workflows/scratch.mjs";

/** The peers stay between runs, since they take minutes to install. */
export const stage = join(checkout, ".cache/bench");

const npm = (cwd, ...args) =>
  execFileSync("npm", [...args, "--no-audit", "--no-fund", "--loglevel=error"], { cwd, maxBuffer: 2 ** 28 });

export function install() {
  mkdirSync(stage, { recursive: true });
  cpSync(new URL("stage", import.meta.url), stage, { recursive: true });
  const [{ filename }] = JSON.parse(npm(checkout, "pack", "--json", "--ignore-scripts", "--pack-destination", stage));
  rmSync(join(stage, "node_modules/vera"), { recursive: true, force: true });
  npm(stage, "install", "--no-save", "--no-package-lock", `./${filename}`);
}

/** In bytes, without what a compiler left behind, and without the packages below it. */
export function sizeOf(folder, leftOut = /^node_modules\/|^build\/(?!Release\/\w+\.node$)/) {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name))
    .filter((file) => !leftOut.test(relative(folder, file)))
    .reduce((total, file) => total + statSync(file).size, 0);
}

/** Of these packages, and all that they cannot do without. */
export function installedSize(names) {
  const all = new Map(JSON.parse(npm(stage, "query", "*")).map((found) => [found.location, found]));
  const needed = new Set(names.map((name) => `node_modules/${name}`));
  for (const location of needed) {
    const { to, peerDependenciesMeta = {} } = all.get(location);
    for (const other of to) if (!peerDependenciesMeta[all.get(other).name]?.optional) needed.add(other);
  }
  return [...needed].reduce((total, location) => total + sizeOf(join(stage, location)), 0);
}
