import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join, relative } from "node:path";
import { tryTrace, within } from "../paths.ts";
import { pythonRedirect } from "./python-redirect.ts";
import { isGitPlace } from "./user-git.ts";
import { besideWorktree, type Worktree } from "./worktree.ts";

/** Variables that say where programs and libraries are found, or where a build goes. */
const places =
  /PATH$|^(PWD|VIRTUAL_ENV|CONDA_PREFIX|UV_PROJECT_ENVIRONMENT|PERL5LIB|RUBYLIB|BUNDLE_GEMFILE|CARGO_TARGET_DIR)$/;

/** The Python environment that a path is, or is the `bin` of. */
function environmentAt(path: string): string | undefined {
  const prefix = basename(path) === "bin" ? dirname(path) : path;
  return ["pyvenv.cfg", "conda-meta"].some((sign) => existsSync(join(prefix, sign))) ? prefix : undefined;
}

/**
 * The environment for commands in a worktree, in which nothing leads to the code of the user's checkout. With `borrow`,
 * an active Python environment in that checkout stays in use for its dependencies, and is among the `readable` folders.
 */
export function surroundings(
  worktree: Worktree,
  inherited: NodeJS.ProcessEnv,
  { borrow }: { borrow: boolean },
): { env: NodeJS.ProcessEnv; readable: string[] } {
  const { checkout, top } = worktree;
  const borrowed = new Set<string>();
  const moved = (entry: string) => {
    const real = isAbsolute(entry) ? tryTrace(entry).real : "";
    if (!within(checkout, real)) return entry;
    const environment = borrow && environmentAt(real);
    if (!environment || environment === checkout) return join(top, relative(checkout, real));
    borrowed.add(environment);
    return entry;
  };
  const env: NodeJS.ProcessEnv = {};
  for (const [name, value] of Object.entries(inherited)) {
    if (!isGitPlace(name)) env[name] = places.test(name) ? value?.split(delimiter).map(moved).join(delimiter) : value;
  }

  const python = besideWorktree(worktree, "python");
  mkdirSync(python, { recursive: true });
  writeFileSync(join(python, "sitecustomize.py"), pythonRedirect(checkout, top));
  env.PYTHONPATH = [python, env.PYTHONPATH].filter(Boolean).join(delimiter);
  return { env, readable: [python, ...borrowed] };
}
