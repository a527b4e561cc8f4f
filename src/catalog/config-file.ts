import { readFile, realpath, stat } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { codeOf, messageOf } from "../base/errors.ts";
import { configError } from "./config-problems.ts";
import type { ConfigFile } from "./config-schema.ts";
import { userHome, veraHome } from "./home.ts";

const maxBytes = 1024 * 1024;

export const homeConfigPath = (env: NodeJS.ProcessEnv): string => join(veraHome(env), "config.json");

/** Where the config of a project rooted at `dir` is, or would go. */
export const projectConfigPath = (dir: string): string => resolve(dir, ".vera", "config.json");

/** The root of the project that a `.vera/config.json` belongs to. */
export const projectOf = (file: string): string => dirname(dirname(file));

const fileError = (file: string, message: string) => configError(file, [{ path: [], message }]);

/** Undefined where the file is absent. Any other failure is an error: a skipped config would lose its limits. */
function ifPresent<T>(file: string, reading: Promise<T>): Promise<T | undefined> {
  return reading.catch((error) => {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return undefined;
    throw fileError(file, `cannot be read (${messageOf(error)})`);
  });
}

/** The nearest `.vera/config.json` at or above `dir`. The one in `~` is no project's, even if VERA_HOME is elsewhere. */
export async function findProjectConfig(dir: string, env: NodeJS.ProcessEnv): Promise<string | undefined> {
  for (let folder = await realpath(dir).catch(() => resolve(dir)); ; folder = dirname(folder)) {
    const file = projectConfigPath(folder);
    const real = await ifPresent(file, realpath(file));
    if (real) {
      const own = [homeConfigPath(env), projectConfigPath(userHome(env))];
      if (!(await Promise.all(own.map((path) => realpath(path).catch(() => path)))).includes(real)) return file;
    }
    if (folder === dirname(folder)) return undefined;
  }
}

async function readText(file: string): Promise<string | undefined> {
  const info = await ifPresent(file, stat(file));
  if (!info) return undefined;
  if (!info.isFile()) throw fileError(file, "is not a regular file; a config is a JSON file");
  if (info.size > maxBytes) throw fileError(file, "is larger than 1 MB, the limit for a config");
  const bytes = await ifPresent(file, readFile(file));
  try {
    return bytes && new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw fileError(file, "is not UTF-8 (it may be UTF-16 or a Windows code page); save it as UTF-8");
  }
}

/** The validated settings of a file, or undefined where there is no such file. */
export async function readConfigFile(file: string): Promise<ConfigFile | undefined> {
  const text = await readText(file);
  if (text === undefined) return undefined;
  const [{ parseJson }, { validateConfig }] = await Promise.all([
    import("./config-json.ts"),
    import("./config-validation.ts"),
  ]);
  const json = parseJson(text);
  if (json.value === undefined) throw configError(file, json.problems);
  const { settings, problems } = validateConfig(json.value);
  const all = [...json.problems, ...problems.map((problem) => ({ ...problem, at: json.locate(problem.path) }))];
  if (all.length > 0)
    throw configError(
      file,
      all.sort((a, b) => (a.at?.line ?? 0) - (b.at?.line ?? 0)),
    );
  return settings;
}
