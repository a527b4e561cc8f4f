import { dirname, resolve } from "node:path";
import { messageOf, UsageError } from "../base/errors.ts";
import { findProjectConfig, homeConfigPath, projectConfigPath, projectOf, readConfigFile } from "./config-file.ts";
import { anchorPaths, type Config, mergeLayers } from "./config-layers.ts";
import { narrow, type Withheld } from "./config-narrowing.ts";
import { configError } from "./config-problems.ts";
import type { ConfigFile } from "./config-schema.ts";
import { userHome } from "./home.ts";
import { isTrusted } from "./trust.ts";

export interface ConfigOptions {
  /** Where the search for a project's config starts, and what relative paths in `overrides` start from. */
  dir: string;
  env: NodeJS.ProcessEnv;
  /** A file that the person named. It takes the place of the project's, and needs no trust. */
  file?: string | undefined;
  /** False leaves out the project's config. */
  project?: boolean | undefined;
  /** From flags or the SDK. An undefined value counts as absent. */
  overrides?: ConfigFile | undefined;
}

export interface LoadedConfig {
  config: Config;
  /** The files that were read, the lowest layer first. */
  files: string[];
  /** Present where an untrusted project config holds something that `config` does not. */
  untrusted?: Withheld & { file: string };
}

function withoutUndefined(value: unknown, levels = 4): unknown {
  if (levels === 0 || Object.prototype.toString.call(value) !== "[object Object]") return value;
  const entries = Object.entries(value as object).filter(([, item]) => item !== undefined);
  return Object.fromEntries(entries.map(([key, item]) => [key, withoutUndefined(item, levels - 1)]));
}

/** Flags that were not given arrive as `{ budget: { usd: undefined } }` and the like, which is not worth loading zod. */
const setsNothing = ({ budget = {}, ...rest }: ConfigFile) =>
  Object.keys(rest).length === 0 && JSON.stringify(budget) === "{}";

/** Checks settings that came from flags or code. */
export async function readOverrides(given: ConfigFile = {}): Promise<ConfigFile> {
  const overrides = withoutUndefined(given) as ConfigFile;
  if (overrides?.constructor === Object && setsNothing(overrides)) return {};
  const { validateConfig } = await import("./config-validation.ts");
  const { settings, problems } = validateConfig(overrides);
  if (!settings) throw configError("flags or config option", problems);
  return settings;
}

async function readNamedFile(file: string): Promise<ConfigFile> {
  const settings = await readConfigFile(file);
  if (!settings) throw configError(file, [{ path: [], message: "no such config file; check the path" }]);
  return settings;
}

/** Like `Promise.all`, but its error holds the problems of every layer, so that one attempt shows them all. */
async function allLayers(reads: Promise<ConfigFile | undefined>[]): Promise<(ConfigFile | undefined)[]> {
  const results = await Promise.allSettled(reads);
  const errors = results.flatMap((result) => (result.status === "rejected" ? [result.reason] : []));
  if (errors.length > 1 && errors.every((error) => error instanceof UsageError)) {
    throw new UsageError("bad_config", [...new Set(errors.map(messageOf))].join("\n"));
  }
  return Promise.all(reads);
}

/** Relative paths start from the project for a `.vera/config.json`, and from its own folder for any other file. */
const baseOf = (file: string) => (file === projectConfigPath(projectOf(file)) ? projectOf(file) : dirname(file));

/** Lays the project's config (or `file`) over the user's, and `overrides` over both. It writes nothing. */
export async function loadConfig({
  dir,
  env,
  file: named,
  project = true,
  overrides: given,
}: ConfigOptions): Promise<LoadedConfig> {
  const homeFile = homeConfigPath(env);
  const file = named !== undefined ? resolve(named) : project ? await findProjectConfig(dir, env) : undefined;
  const read = named === undefined ? readConfigFile : readNamedFile;
  const [homeSettings, settings, overrideSettings] = await allLayers([
    readConfigFile(homeFile),
    file ? read(file) : Promise.resolve(undefined),
    readOverrides(given),
  ]);

  const anchor = (layer: ConfigFile | undefined, base: string) => anchorPaths(layer ?? {}, base, userHome(env));
  const home = anchor(homeSettings, baseOf(homeFile));
  const overrides = anchor(overrideSettings, dir);
  const homeFiles = homeSettings ? [homeFile] : [];
  if (!file || !settings || file === homeFile) return { config: mergeLayers([home], overrides), files: homeFiles };

  const files = [...homeFiles, file];
  if (named !== undefined || (await isTrusted(file, settings, env))) {
    return { config: mergeLayers([home, anchor(settings, baseOf(file))], overrides), files };
  }
  const { layer, withheld } = narrow(settings, home, overrides);
  const config = mergeLayers([home, layer], overrides);
  const holdsBack = withheld.ignored.length > 0 || withheld.checks.length > 0 || withheld.postureCeiling;
  return holdsBack ? { config, files, untrusted: { file, ...withheld } } : { config, files };
}
