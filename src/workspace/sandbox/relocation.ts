import * as fs from "node:fs";
import { delimiter, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { ancestors, linkTarget, tryTrace, within } from "../paths.ts";
import { trustedPath } from "../programs.ts";
import type { Preparation } from "../supervise.ts";

/** A command, and the variables that it gets. */
interface Invocation {
  argv: readonly string[];
  env: Record<string, string>;
}

/** Scripts and settings are far smaller. */
const largestRewritten = 16 * 1024 * 1024;
const absolutePaths = /(?<![\w./-])(~|\$HOME|\$\{HOME\})?\/[^\s"'`:;|&<>(),=$]+/g;

/** An editable install outside the workspace cannot be rewritten, so Python is redirected as it starts. */
const siteCustomize = (root: string, copy: string) => `import os, sys
def moved(path, root=${JSON.stringify(root)}, copy=${JSON.stringify(copy)}):
    real = os.path.realpath(path)
    return copy + real[len(root):] if (real + "/").startswith(root + "/") else path
sys.path[:] = [moved(path) for path in sys.path if path != os.path.dirname(__file__)]
for name, module in list(sys.modules.items()):
    if name.startswith("__editable__") and hasattr(module, "MAPPING"):
        module.MAPPING.update({key: moved(path) for key, path in module.MAPPING.items()})
this = sys.modules.pop("sitecustomize")
try:
    import sitecustomize
except ImportError:
    sys.modules["sitecustomize"] = this
`;

/**
 * Where nothing can be mounted, a view is a copy at another path. This points whatever names the workspace at the copy
 * instead: the copy's links and text files, the command and its variables.
 */
export async function relocate(
  { root, copy, home }: { root: string; copy: string; home: string },
  { argv, env }: Invocation,
  { ownFolder, run }: { ownFolder: string; run: Preparation["run"] },
): Promise<Invocation> {
  /** Only the way in is resolved. From there on, the links are the copy's. */
  const moved = (path: string): string | undefined => {
    for (const start of [...ancestors(path), path]) {
      const { real } = tryTrace(start);
      if (within(root, real) && !within(copy, real)) return join(copy, relative(root, real)) + path.slice(start.length);
    }
    return undefined;
  };
  const named = new RegExp(`(?<![\\w.-])${RegExp.escape(root)}(?![\\w.-])`, "g");
  const rewrite = (text: string) =>
    text
      .split(named)
      .map((part) =>
        part.replace(
          absolutePaths,
          (path, start = "") => moved(start ? home + path.slice(start.length) : path) ?? path,
        ),
      )
      .join(copy);

  const find = async (script: string) => {
    const list = join(ownFolder, "found");
    // grep ends with 1 where it finds nothing.
    const argv = ["/bin/sh", "-c", `${script} >"$0" || :`, list, root] as const;
    await run({ argv, cwd: copy, env: { PATH: trustedPath(), LC_ALL: "C" } });
    return fs.readFileSync(list, "utf8").split("\0").slice(0, -1);
  };

  for (const path of await find("find . -type l ! -path ./.git ! -path ./.chimera -print0")) {
    const link = join(copy, path);
    const target = linkTarget(link) ?? "";
    if (!isAbsolute(target) && within(copy, resolve(dirname(link), target))) continue;
    const meant = resolve(root, dirname(path), target);
    fs.rmSync(link);
    fs.symlinkSync(moved(meant) ?? meant, link);
  }

  for (const path of await find(`find . -path ./.git -prune -o -type f -exec grep -lsF --null -e "$1" {} +`)) {
    const file = join(copy, path);
    const { size, mode, atime, mtime } = fs.statSync(file);
    const bytes = size <= largestRewritten ? fs.readFileSync(file) : undefined;
    const text = bytes?.includes(0) === false ? bytes.toString() : undefined;
    // Cargo builds the path of a crate into its tests, and does not notice a move.
    if (text === undefined && /\/target\/(debug|release)\/deps\//.test(path)) fs.rmSync(file);
    if (text === undefined || !bytes?.equals(Buffer.from(text))) continue;
    fs.rmSync(file);
    fs.writeFileSync(file, text.split(named).join(copy), { mode });
    fs.utimesSync(file, atime, mtime);
  }

  const python = join(ownFolder, "python");
  fs.mkdirSync(python);
  fs.writeFileSync(join(python, "sitecustomize.py"), siteCustomize(root, copy));
  const variables = Object.fromEntries(Object.entries(env).map(([name, value]) => [name, rewrite(value)]));
  const PYTHONPATH = [python, variables.PYTHONPATH].filter(Boolean).join(delimiter);
  return { argv: argv.map(rewrite), env: { ...variables, PYTHONPATH } };
}
