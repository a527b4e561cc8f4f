import { join } from "node:path";
import { guardedPaths, tryTrace, within } from "../paths.ts";
import { findProgram } from "../programs.ts";
import { type Job, supervise } from "../supervise.ts";
import type { Command, CommandResult, SandboxSettings, SandboxStatus, WorkspaceOptions } from "../types.ts";
import { type Backend, unavailable } from "./backend.ts";
import { boundaries } from "./boundary.ts";
import { planGuards } from "./guards.ts";
import { stage } from "./overlay.ts";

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
  const { network = false, env: allowed = [], read = [], write = [], hide } = options.settings;
  const settings = { network, env: allowed, read, write, hide };
  let draw: ReturnType<typeof boundaries> | undefined;

  const run = async (argv: readonly string[], command: Command): Promise<CommandResult> => {
    const view = command.placement === "view" || command.overlay !== undefined;
    draw ??= boundaries(root, { settings, env, guarded: guardedPaths(root, options.guarded) });
    const drawn = await draw({ network: network || command.network === true, view: command.placement === "view" });
    // A mount of something inside the workspace would let the real files through a view.
    const writable = drawn.writable.filter((path) => !view || !within(root, path));
    const boundary = { ...drawn, writable, env: { ...drawn.env, ...command.env } };
    const inView = view ? boundary.guarded.filter((path) => within(root, tryTrace(path).real)) : [];
    const guards = planGuards(root, {
      guarded: boundary.guarded.filter((path) => !inView.includes(path)),
      writable: view ? writable : [root, ...writable],
      standIns: process.platform === "linux" && (!view || writable.length > 0),
    });
    const viewGuards = planGuards(root, { guarded: inView, writable: [root], standIns: false });

    let launched = false;
    const job: Job = {
      ...guards,
      async prepare(preparation) {
        const overlay = command.overlay && {
          ...(await stage(command.overlay, preparation)),
          replaced: command.overlay.paths.map((path) => join(root, path)),
        };
        const raised = guards.raise();
        const pinned = raised.pinned.filter((path) => !view || !within(root, path));
        const readOnly = [...raised.readOnly, ...viewGuards.raise().readOnly];
        const started = await launch({ ...boundary, pinned, readOnly, argv, view, overlay }, preparation);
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
