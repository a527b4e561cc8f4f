import { guardedPaths } from "../paths.ts";
import { findProgram } from "../programs.ts";
import { type Job, supervise } from "../supervise.ts";
import type { Command, CommandResult, SandboxSettings, SandboxStatus, WorkspaceOptions } from "../types.ts";
import { type Backend, unavailable } from "./backend.ts";
import { boundaries } from "./boundary.ts";
import { planGuards } from "./guards.ts";

export interface Sandbox {
  status: SandboxStatus;
  /** Missing where the sandbox is unavailable. */
  run?(argv: readonly string[], command: Command): Promise<CommandResult>;
}

interface SandboxOptions {
  root: string;
  settings: Partial<SandboxSettings>;
  /** Without provider keys. */
  env: Record<string, string>;
  secrets: readonly string[];
  guarded: readonly string[];
  backend: WorkspaceOptions["backend"];
}

async function openBackend({ backend: name, root, env, settings }: SandboxOptions): Promise<Backend> {
  if (name ? name === "sandbox-runtime" : process.platform === "darwin") {
    return (await import("./sandbox-runtime.ts")).openSandboxRuntime();
  }
  if (process.platform !== "linux")
    return unavailable("Vera has a sandbox only on Linux (also under WSL 2) and macOS.");
  const bwrap = findProgram("bwrap", env.PATH, [root, ...(settings.write ?? [])]);
  return (await import("./bubblewrap.ts")).openBubblewrap(bwrap, { overlays: name !== "bubblewrap-copy" });
}

export async function openSandbox(options: SandboxOptions): Promise<Sandbox> {
  const { root, env, secrets } = options;
  const { status, launch, release } = await openBackend(options);
  if (!launch) return { status };
  const { network = false, env: allowed = [], read = [], write = [] } = options.settings;
  const settings = { network, env: allowed, read, write };
  let draw: ReturnType<typeof boundaries> | undefined;

  const run = async (argv: readonly string[], command: Command): Promise<CommandResult> => {
    const view = command.placement === "view";
    draw ??= boundaries(root, { settings, env, guarded: guardedPaths(root, options.guarded) });
    const drawn = await draw({ network: network || command.network === true, view });
    const boundary = { ...drawn, env: { ...drawn.env, ...command.env } };
    const guards = planGuards(root, {
      guarded: boundary.guarded,
      writable: [root, ...boundary.writable],
      standIns: !view && process.platform === "linux",
    });

    let launched = false;
    const job: Job = {
      ...guards,
      async prepare(preparation) {
        const started = await launch({ ...boundary, ...guards.raise(), argv, view }, preparation);
        launched = true;
        return started;
      },
    };
    const result = await supervise(job, command, secrets).finally(() => launched && release?.());
    if (result.exitCode === 0) return result;

    const { explainDenial } = await import("./denial.ts");
    const withheld = Object.keys(env).filter((name) => !(name in boundary.env));
    const denial = explainDenial({ line: command.line, output: result.output }, boundary, withheld);
    return denial ? { ...result, denial } : result;
  };
  return { status, run };
}
