import { execFile } from "node:child_process";
import { accessSync, constants, existsSync } from "node:fs";
import { promisify } from "node:util";
import { isPriced } from "../agent/budget.ts";
import { messageOf } from "../base/errors.ts";
import { veraHome } from "../catalog/home.ts";
import { confines } from "../workspace/confinement.ts";
import { ancestors } from "../workspace/paths.ts";
import { modelOf } from "./goal-cast.ts";
import { routeFor } from "./model-choice.ts";
import { chosen, configuredPermissions } from "./permissions.ts";
import { type RuntimeOptions, type Setup, setUp } from "./setup.ts";

export interface Finding {
  name: string;
  /** A `problem` stops a run; a `warning` makes one weaker or needier. */
  level: "ok" | "warning" | "problem";
  detail: string;
}

type Observation = string | { warning: string };

async function examine(name: string, observe: () => Observation | Promise<Observation>): Promise<Finding> {
  try {
    const seen = await observe();
    return typeof seen === "string"
      ? { name, level: "ok", detail: seen }
      : { name, level: "warning", detail: seen.warning };
  } catch (error) {
    return { name, level: "problem", detail: messageOf(error) };
  }
}

/** Looks at everything that a run needs. It calls no model, and writes nothing. */
export async function diagnose(options: RuntimeOptions & { cwd: string; env: NodeJS.ProcessEnv }): Promise<Finding[]> {
  const machine = [
    examine("runtime", () => (process.versions.bun ? `Bun ${process.versions.bun}` : `Node ${process.versions.node}`)),
    examine("git", () => gitVersion(options.env)),
    examine("workspace", () => writable(options.cwd)),
    examine("home", () => writable(veraHome(options.env))),
  ];
  const setup = await setUp(options).catch((error) => messageOf(error));
  if (typeof setup === "string")
    return Promise.all([...machine, { name: "config", level: "problem", detail: setup } as const]);
  const { files, warnings, config, untrusted } = setup;
  const checks = [...config.checks, ...(untrusted?.checks ?? [])];
  return Promise.all([
    ...machine,
    examine("config", () =>
      warnings[0] ? { warning: warnings.join("\n") } : files.join(", ") || "none; the defaults apply",
    ),
    examine(
      "checks",
      () =>
        checks.join("; ") || {
          warning: "None is configured. Give --check, or run `vera init`; without one only a model judges.",
        },
    ),
    examine("sandbox", async () => {
      const status = await setup.openWorkspace(chosen(configuredPermissions(setup, "auto"), options)).shell.sandbox();
      return confines(status) ? status.detail : { warning: status.detail };
    }),
    examine("models", () => models(setup)),
  ]);
}

async function gitVersion(env: NodeJS.ProcessEnv): Promise<string> {
  const { stdout } = await promisify(execFile)("git", ["--version"], { env }).catch(() => {
    throw new Error("git cannot be run, and snapshots need it. Install git.");
  });
  return stdout.trim();
}

function writable(folder: string): string {
  accessSync([folder, ...ancestors(folder)].find(existsSync) ?? folder, constants.W_OK);
  return folder;
}

async function models(setup: Setup): Promise<Observation> {
  const { worker } = setup.config.roles;
  const outside = typeof worker === "object" ? [`worker: the outside agent ${worker.command.join(" ")}`] : [];
  const roles = (["planner", "worker", "challenger"] as const).filter(
    (role) => role !== "worker" || outside.length === 0,
  );
  const routes = await Promise.all(roles.map((role) => routeFor(setup, { model: modelOf(setup, role) })));
  const named = routes.map((route, at) => `${roles[at]}: ${route.map(({ name }) => name).join(", then ")}`);
  const lines = [...named, ...outside].join("\n");
  const unpriced = [
    ...new Set(
      routes
        .flat()
        .filter((model) => !isPriced(model))
        .map(({ name }) => name),
    ),
  ];
  if (unpriced.length === 0) return lines;
  return {
    warning: `${lines}\nNo price is known for ${unpriced.join(", ")}, so no dollar limit binds it. Add it to "prices" in the config.`,
  };
}
