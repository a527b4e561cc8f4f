import { resolve } from "node:path";
import type { Limits } from "../agent/budget.ts";
import { type Posture, postures } from "../agent/policy.ts";
import { defined } from "../base/defined.ts";
import { UsageError } from "../base/errors.ts";
import { type LoadedConfig, loadConfig, readOverrides } from "../catalog/config.ts";
import type { ConfigFile } from "../catalog/config-schema.ts";
import { veraHome } from "../catalog/home.ts";
import type { AnyAdapter } from "../models/ai-sdk/detect.ts";
import { ModelPool, type ModelSource } from "../models/pool.ts";
import { existing } from "../workspace/paths.ts";
import type { Workspace } from "../workspace/types.ts";
import { openWorkspace } from "../workspace/workspace.ts";
import type { Permissions } from "./permissions.ts";
import type { Station } from "./station.ts";

/** What every way into Vera takes. Each option overrides the config files. */
export interface RuntimeOptions {
  /** The workspace; the current folder by default. */
  cwd?: string | undefined;
  /** One of `vera/adapters`, or an AI SDK language model. It serves every model call. Without it, models come from the config and the providers' key variables. */
  adapter?: AnyAdapter | undefined;
  /** The models of a program that Vera runs inside. Its default replaces the config's `model` and `roles`. */
  modelSource?: ModelSource | undefined;
  /** A pool name or `provider/id`, for every role. */
  model?: string | undefined;
  posture?: Posture | undefined;
  /** For a container or CI runner that is itself the boundary. */
  sandbox?: "off" | undefined;
  budget?: Partial<Limits> | undefined;
  /** Settings in the shape of the config file. */
  config?: ConfigFile | undefined;
  /** Takes the place of the project's `.vera/config.json`. */
  configFile?: string | undefined;
  /** False reads nothing of the workspace's own: no config, agents, skills or AGENTS.md. For code that is not trusted. */
  project?: boolean | undefined;
  /** `process.env` by default. */
  env?: NodeJS.ProcessEnv | undefined;
}

export const runtimeOptions = [
  "cwd",
  "adapter",
  "modelSource",
  "model",
  "posture",
  "sandbox",
  "budget",
  "config",
  "configFile",
  "project",
  "env",
] as const satisfies (keyof RuntimeOptions)[];

/** A misspelt limit or check must not be passed over in silence. */
export function requireKnown<Options extends object>(
  options: Options,
  known: readonly (keyof Options & string)[],
): void {
  const unknown = Object.keys(options).find((key) => !(known as readonly string[]).includes(key));
  if (unknown)
    throw new UsageError("bad_option", `There is no option "${unknown}" here. There are: ${known.join(", ")}.`);
}

/** Where agents work, if that is not the project's folder: in a worktree, or in a flow's workspace. */
export interface Place {
  root?: string | undefined;
  /** What their commands inherit. */
  env?: NodeJS.ProcessEnv | undefined;
  /** Folders outside it that they may read. */
  readable?: readonly string[] | undefined;
  /** Lessons are written there, and not in the project. */
  ownLessons?: boolean | undefined;
  /** On a cluster's worker, which may have tools that are not known here. */
  remote?: boolean | undefined;
}

/** The config and the models of one attempt. */
export interface Setup extends LoadedConfig {
  /** What it was made from. */
  options: RuntimeOptions;
  /** The real path of the project's folder, which has the config, the catalog and the runs. */
  dir: string;
  /** Where the config's own commands run, if the project's files are somebody else's. */
  configDir: string | undefined;
  pool: ModelPool;
  env: NodeJS.ProcessEnv;
  project: boolean;
  /** What a person should know about these settings. */
  warnings: string[];
  /** Present on a cluster's worker. */
  station?: Station | undefined;
  openWorkspace(permissions: Permissions, place?: Place): Workspace;
  /** The limits that are set, with `over` checked and laid over them. */
  budgetWith(over: Partial<Limits> | undefined): Promise<Partial<Limits>>;
}

/** `configDir` is where the search for a project's config starts, if not in the workspace. */
export async function setUp(
  options: RuntimeOptions,
  { checks, configDir }: { checks?: readonly string[] | undefined; configDir?: string } = {},
): Promise<Setup> {
  const { env = process.env, project = true, adapter, modelSource: source, config: given, posture, sandbox } = options;
  const root = resolve(options.cwd ?? ".");
  if (posture !== undefined && !postures.includes(posture)) {
    throw new UsageError("bad_option", `The posture must be one of ${postures.join(", ")}, not "${posture}".`);
  }
  if (sandbox !== undefined && sandbox !== "off") {
    throw new UsageError(
      "bad_option",
      'The sandbox option can only be "off". Its other settings belong in the config.',
    );
  }
  const overrides = {
    ...given,
    model: options.model ?? given?.model ?? source?.defaultModel,
    budget: { ...given?.budget, ...defined(options.budget) },
    checks:
      checks === undefined || (Array.isArray(checks) && checks.length === 0) ? given?.checks : (checks as string[]),
  };
  const loaded = await loadConfig({ dir: configDir ?? root, env, file: options.configFile, project, overrides });
  const pool = new ModelPool(loaded.config, { env, adapter, source });
  const { ignored = [], file } = loaded.untrusted ?? {};
  return {
    ...loaded,
    options,
    dir: existing(root) ?? root,
    configDir,
    pool,
    env,
    project,
    budgetWith: async (over) => ({ ...loaded.config.budget, ...(await readOverrides({ budget: over })).budget }),
    warnings:
      ignored.length > 0
        ? [`${file} is not trusted, so these settings are ignored: ${ignored.join(", ")}. Run \`vera trust\`.`]
        : [],
    openWorkspace: ({ sandbox }, place = {}) =>
      openWorkspace({
        root: place.root ?? root,
        readable: place.readable,
        sandbox,
        env: place.env ?? env,
        secrets: pool.secrets(),
        guarded: [veraHome(env), ...loaded.files],
      }),
  };
}
