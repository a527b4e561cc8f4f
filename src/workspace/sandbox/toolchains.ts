import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { existing, within } from "../paths.ts";
import { findProgram, pathFolders } from "../programs.ts";

/** What programs on PATH need. Paths need not exist. */
export interface Toolchains {
  folders: string[];
  /** Downloaded dependencies, which a tool may also want to write. */
  caches: string[];
}

/** Version managers whose shims need the manager's whole folder. */
const manager = /^.*?\/(?:\.(?:pyenv|rbenv|nodenv|goenv|jenv|asdf|volta|sdkman|ghcup|opam|rvm)|share\/mise)(?=\/|$)/;
/** What lies beside `bin` in an installation. Settings and credentials, such as `etc/npmrc`, are not among them. */
const parts = ["bin", "lib", "lib64", "libexec", "include", "share", "pyvenv.cfg", "Cellar", "opt"];
/** Conda, Go and a JDK need more than those parts. */
const wholeIf = ["conda-meta", "pkg/tool", "lib/modules"];

/** `shared` tells a folder that holds far more than a program, such as the home folder. */
function installation(folder: string, home: string, shared: (folder: string) => boolean): string[] {
  if (shared(folder)) return [];
  const prefix = dirname(folder);
  const whole = manager.exec(folder)?.[0] ?? /^.*?\/node_modules(?=\/)/.exec(folder)?.[0];
  if (whole) return [whole];
  if (prefix === join(home, ".local")) return [folder, join(prefix, "lib")];
  if (shared(prefix)) return [folder];
  if (basename(folder) === "shims")
    return [folder, ...["versions", "installs", "version"].map((part) => join(prefix, part))];
  if (basename(folder) !== "bin") return [folder];
  if (wholeIf.some((sign) => existsSync(join(prefix, sign)))) return [prefix];
  return parts.map((part) => join(prefix, part));
}

function linksIn(folder: string): string[] {
  try {
    const entries = readdirSync(folder, { withFileTypes: true });
    return entries.filter((entry) => entry.isSymbolicLink()).map(({ name }) => join(folder, name));
  } catch {
    return [];
  }
}

/** Cargo's config names the mirror that its cache belongs to, but it can also hold a token. */
function tokenFree(file: string): boolean {
  try {
    return !/token|secret|password|:\/\/[^\s/]+@/i.test(readFileSync(file, "utf8"));
  } catch {
    return false;
  }
}

/** The stores that some programs keep away from their own folder. */
function stores(env: Record<string, string>, home: string): Record<string, Partial<Toolchains>> {
  const cargo = env.CARGO_HOME ?? join(home, ".cargo");
  const rustup = env.RUSTUP_HOME ?? join(home, ".rustup");
  return {
    cargo: {
      folders: [
        ...["toolchains", "update-hashes", "settings.toml"].map((name) => join(rustup, name)),
        ...[join(cargo, "config.toml")].filter(tokenFree),
      ],
      caches: [join(cargo, "registry"), join(cargo, "git")],
    },
    go: { caches: [join(env.GOPATH ?? join(home, "go"), "pkg/mod")] },
    mvn: { caches: [join(home, ".m2/repository")] },
    uv: { folders: [join(home, ".local/share/uv/python")] },
    corepack: { caches: [join(home, ".cache/node/corepack")] },
    git: { folders: [join(home, ".config/git/ignore")] },
  };
}

/**
 * Follows PATH, and the links in its folders, to the installations behind them. It never looks into `writable` places,
 * where a command could plant a link to anything.
 */
export function findToolchains(
  env: Record<string, string>,
  { home, writable, system }: { home: string; writable: readonly string[]; system: readonly string[] },
): Toolchains {
  const shared = (folder: string) => [home, "/tmp", ...writable].some((place) => within(folder, place));
  const under = (places: readonly string[], path: string) => places.some((place) => within(place, path));
  const folders = new Set<string>();

  for (const entry of new Set(pathFolders(env.PATH).map((folder) => join(folder, ".")))) {
    const real = existing(entry);
    if (!real || shared(real) || under(writable, entry) || under(writable, real)) continue;
    folders.add(entry);
    if (!under(system, real)) for (const part of installation(real, home, shared)) folders.add(part);
    for (const link of linksIn(real)) {
      const program = existing(link);
      if (!program || under(system, program) || !findProgram(basename(link), real)) continue;
      folders.add(link);
      const installed = /\/(bin|libexec|node_modules\/.*)$/.test(dirname(program));
      if (installed) for (const part of installation(dirname(program), home, shared)) folders.add(part);
    }
  }

  const used = Object.entries(stores(env, home)).filter(([program]) => findProgram(program, env.PATH ?? ""));
  return {
    folders: [...folders, ...used.flatMap(([, store]) => store.folders ?? [])].filter(
      (path) => !shared(existing(path) ?? path),
    ),
    caches: used.flatMap(([, store]) => store.caches ?? []),
  };
}
