import { withoutKeys } from "./environment.ts";
import { findProgram, trustedPath } from "./programs.ts";
import { supervise } from "./supervise.ts";
import type { Shell, WorkspaceOptions } from "./types.ts";

export function openShell({ root, env = process.env, secrets = [] }: WorkspaceOptions): Shell {
  const shell = findProgram("bash", trustedPath()) ?? "/bin/sh";
  return {
    sandbox: async () => ({ kind: "off", detail: "Commands run directly." }),
    async run(command) {
      if (command.placement === "view") throw new Error("A view needs a sandbox.");
      const launch = {
        argv: [shell, "-c", command.line] as const,
        cwd: root,
        env: withoutKeys({ ...env, ...command.env }, secrets),
      };
      return supervise({ prepare: () => launch }, command, secrets);
    },
  };
}
