import { codeOf, messageOf, UsageError, VeraError } from "../base/errors.ts";
import { withoutKeys } from "./environment.ts";
import { findProgram } from "./programs.ts";
import type { Sandbox } from "./sandbox/sandbox.ts";
import type { openUnconfinedViews } from "./sandbox/unconfined-view.ts";
import { type Preparation, supervise, sweepScratch } from "./supervise.ts";
import type { Command, CommandResult, Shell, WorkspaceOptions } from "./types.ts";

const off: Sandbox = { status: { kind: "off", detail: "The sandbox is off, so commands run directly." } };

function validate({ line, env = {}, timeoutMs, overlay }: Command): void {
  const refuse = (message: string) => new UsageError("bad_command", message);
  if (line.includes("\0")) throw refuse("A command cannot hold a NUL character. Pass such data on standard input.");
  if (!(timeoutMs > 0)) throw refuse(`A command's time-out must be above zero, and this one is ${timeoutMs}.`);
  for (const [name, value] of Object.entries(env)) {
    if (!/^[^=\0]+$/.test(name)) throw refuse(`${JSON.stringify(name)} cannot be the name of a variable.`);
    if (value.includes("\0")) throw refuse(`The variable ${name} holds a NUL character. Pass it on standard input.`);
  }
  const astray = overlay?.paths.find((path) => /(^|\/)\.{0,2}(\/|$)|\0/.test(path));
  if (astray !== undefined) throw refuse(`${JSON.stringify(astray)} is not a plain path inside the workspace.`);
  // Linux takes at most 128 KiB for one argument or variable.
  const texts = [line, ...Object.entries(env).map(([name, value]) => `${name}=${value}`)];
  if (texts.some((text) => Buffer.byteLength(text) >= 128 * 1024)) {
    throw refuse(
      "A command, and each of its variables, must be under 128 KiB. Pass more on standard input or in a file.",
    );
  }
}

export function openShell(options: WorkspaceOptions): Shell {
  const { root, sandbox: settings = {}, secrets = [], guarded = [], backend } = options;
  const env = withoutKeys(options.env ?? process.env, secrets);
  const shell = findProgram("bash", env.PATH, [root]) ?? "/bin/sh";
  // Failing to tidy up after an earlier process is no reason to fail a command.
  sweepScratch().catch(() => {});

  let probing: Promise<Sandbox> | undefined;
  const sandbox = async () => {
    if (settings === "off") return off;
    probing ??= import("./sandbox/sandbox.ts").then(({ openSandbox }) =>
      openSandbox({ root, settings, env, secrets, guarded, backend }),
    );
    return probing;
  };

  let views: ReturnType<typeof openUnconfinedViews> | undefined;

  async function place(command: Command): Promise<CommandResult> {
    const argv = [shell, "-c", "--", command.line] as const;
    if (command.placement !== "direct") {
      const { status, run } = await sandbox();
      if (run) return run(argv, command);
      if (command.placement === "view") throw new UsageError("no_sandbox", `A view needs a sandbox. ${status.detail}`);
    }
    const launch = { argv, cwd: root, env: { ...env, ...command.env } };
    const prepare = async (preparation: Preparation) => {
      if (!command.overlay) return launch;
      views ??= import("./sandbox/unconfined-view.ts").then((module) => module.openUnconfinedViews(options, env.PATH));
      return (await views)(launch, command.overlay, preparation);
    };
    return supervise({ prepare }, command, secrets);
  }

  return {
    sandbox: async () => (await sandbox()).status,
    async run(command) {
      validate(command);
      try {
        return await place({ ...command, env: withoutKeys(command.env ?? {}, secrets) });
      } catch (cause) {
        if (cause instanceof VeraError || command.signal?.aborted) throw cause;
        const reason = codeOf(cause) === "E2BIG" ? "its variables are too large together" : messageOf(cause);
        throw new VeraError("command_not_started", `The command could not start in ${root}: ${reason}.`, { cause });
      }
    },
  };
}
