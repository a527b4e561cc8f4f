import { statSync } from "node:fs";
import { resolve } from "node:path";
import { UsageError } from "../base/errors.ts";
import { redactor } from "./environment.ts";
import { existing, locate, within } from "./paths.ts";
import type { Shell, Workspace, WorkspaceOptions } from "./types.ts";

/** Opens a folder for agents to work in. It starts no process: the shell and the sandbox load on first use. */
export function openWorkspace(options: WorkspaceOptions): Workspace {
  const root = existing(options.root);
  if (root === undefined || !statSync(root).isDirectory()) {
    const problem = root === undefined ? "does not exist" : "is not a folder";
    throw new UsageError(
      "bad_workspace",
      `The workspace ${resolve(options.root)} ${problem}. Name an existing folder.`,
    );
  }
  const guarded = (options.guarded ?? []).map((path) => resolve(root, path));

  const readable = (options.readable ?? [])
    .flatMap((path) => existing(path) ?? [])
    .filter((path) => !within(root, path));

  const load = async (): Promise<Shell> => {
    const { openShell } = await import("./shell.ts");
    const { sandbox = {} } = options;
    if (sandbox === "off" || readable.length === 0) return openShell({ ...options, root, guarded });
    const { surveyor } = await import("./sandbox/survey.ts");
    const hide = [...(sandbox.hide ?? []), ...readable.flatMap((folder) => surveyor(folder)().secrets)];
    return openShell({
      ...options,
      root,
      guarded,
      sandbox: { ...sandbox, read: [...(sandbox.read ?? []), ...readable], hide },
    });
  };
  let loading: Promise<Shell> | undefined;
  const shell = () => {
    loading ??= load();
    return loading;
  };

  return {
    root,
    shell: {
      sandbox: async () => (await shell()).sandbox(),
      run: async (command) => (await shell()).run(command),
    },
    locate(path) {
      const location = locate(root, guarded, path);
      const isOpen = !location.inside && readable.some((folder) => within(folder, location.real));
      return isOpen ? { ...location, readable: true } : location;
    },
    redact: redactor(options.secrets ?? []),
  };
}
