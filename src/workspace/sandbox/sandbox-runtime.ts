import { existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import type { SandboxRuntimeConfig } from "@anthropic-ai/sandbox-runtime";
import { codeOf, messageOf } from "../../base/errors.ts";
import { existing, within } from "../paths.ts";
import { quote, trustedPath } from "../programs.ts";
import { type Backend, type Confinement, copyWorkspace, notCopied, unavailable } from "./backend.ts";
import { applyTo } from "./overlay.ts";
import { relocate } from "./relocation.ts";

const packageName = "@anthropic-ai/sandbox-runtime";
/** This back end starts from a readable machine, so the places where people keep files are closed one by one. */
const closed = ["/Users", "/Volumes", "/home", "/root", "/mnt", "/media", "/srv", "/tmp", "/var/tmp", "/var/folders"];

/** Nothing can be mounted over the home folder, so a new one links to the parts of it that are open. */
function privateHome(plan: Confinement, home: string): void {
  mkdirSync(home, { recursive: true });
  for (const path of [...plan.readable, ...plan.caches, ...plan.writable].sort()) {
    const link = join(home, relative(plan.home, path));
    if (!within(plan.home, path) || existsSync(link)) continue;
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(path, link);
  }
}

export async function openSandboxRuntime(): Promise<Backend> {
  const runtime = await import("@anthropic-ai/sandbox-runtime").catch((error: unknown) => ({ error }));
  if ("error" in runtime) {
    const problem =
      codeOf(runtime.error) === "ERR_MODULE_NOT_FOUND" ? "is missing" : `failed (${messageOf(runtime.error)})`;
    return unavailable(`The sandbox package ${problem}. Install it beside Vera with \`npm install ${packageName}\`.`);
  }
  const manager = runtime.SandboxManager;
  const { errors } = await manager.checkDependenciesAsync();
  if (errors.length > 0)
    return unavailable(`${packageName} cannot work here: ${errors.join("; ")}. Install what it lacks.`);

  // `initialize` would start proxies and take over signals. With no list of domains the network is simply open or shut.
  const base = { network: { allowLocalBinding: true }, filesystem: { denyRead: [], allowWrite: [], denyWrite: [] } };
  manager.updateConfig(base as unknown as SandboxRuntimeConfig);
  const ownFolder = dirname(dirname(fileURLToPath(import.meta.resolve(packageName))));

  return {
    status: { kind: "sandbox-runtime", detail: `Commands run in ${packageName}.` },
    release: () => manager.cleanupAfterCommand(),
    async launch(plan, preparation) {
      const own = join(preparation.scratch, "private");
      const [HOME, TMPDIR] = [join(own, "home"), join(own, "tmp")];
      privateHome(plan, HOME);
      mkdirSync(TMPDIR);

      // A view cannot take the workspace's path here. It is a copy elsewhere, and the workspace is read-only.
      const { root, view, overlay } = plan;
      const cwd = view ? await copyWorkspace(root, preparation) : root;
      if (view)
        for (const name of notCopied) if (existsSync(join(root, name))) symlinkSync(join(root, name), join(cwd, name));
      const copies = view
        ? plan.masked
            .filter((path) => within(root, path) && !overlay?.replaced.includes(path))
            .map((path) => join(cwd, relative(root, path)))
        : [];

      if (overlay) await applyTo(cwd, overlay, preparation);
      const { argv, env } = overlay
        ? await relocate({ root, copy: cwd, home: plan.home }, plan, { ownFolder: own, run: preparation.run })
        : plan;

      // The command's variables apply only once it is confined.
      const variables = Object.entries({ ...env, HOME, TMPDIR }).map(([name, value]) => `${name}=${value}`);
      const script = join(own, "command");
      writeFileSync(script, `exec /usr/bin/env -- ${[...variables, ...argv].map(quote).join(" ")}\n`);

      const wrapped = await manager.wrapWithSandbox(`/bin/sh ${quote(script)}`, "/bin/sh", {
        ...(plan.network ? {} : { network: { allowedDomains: [], deniedDomains: [] } }),
        filesystem: {
          denyRead: [
            ...[...closed, plan.home, tmpdir()].flatMap((path) => existing(path) ?? []),
            ...plan.masked,
            ...copies,
            // If some path still leads to the real workspace, it must not find there what the view replaces.
            ...(overlay?.replaced.filter((path) => existing(path) === path) ?? []),
          ],
          allowRead: [root, cwd, own, ownFolder, ...plan.readable, ...plan.caches, ...plan.writable],
          allowWrite: [cwd, own, ...plan.writable],
          denyWrite:
            view && plan.writable.length === 0 ? [] : [...(view ? [root] : []), ...plan.readOnly, ...plan.masked],
        },
      });
      return { argv: ["/bin/sh", "-c", wrapped], cwd, env: { PATH: trustedPath() } };
    },
  };
}
