import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { Budget, type Sponsor } from "../../agent/budget.ts";
import { Journal } from "../../journal/journal.ts";
import { MemoryStore } from "../../journal/memory-store.ts";
import { listWorkflows } from "../../workflow/library.ts";
import { tryTrace, within } from "../../workspace/paths.ts";
import { Casting } from "../casting.ts";
import { surroundingsOf } from "../chimeras/library.ts";
import type { Anchored, HarnessOptions } from "../goal-options.ts";
import type { Permissions } from "../permissions.ts";
import { setUp } from "../setup.ts";

/**
 * Carries the user's settings to trials, whose copies lie where none of those files are. Nothing in a trial's options
 * names the original folder or the user's Vera home, so no run, sign or lesson can end up there.
 */
export interface Lab {
  /** For the folder that the eval was started in. No agent works there. */
  origin: Casting;
  permissions: Permissions;
  /** The one budget of the eval. */
  budget: Budget;
  /** A new share of it, for one run. */
  sponsor(): Sponsor;
  optionsIn(copy: string, checks?: readonly string[]): Anchored<HarnessOptions>;
  castingIn(copy: string): Promise<Casting>;
}

/** `originals` are the real paths that trials must leave as they are, and `withheld` those that they must not read. */
export async function openLab(
  origin: Casting,
  home: string,
  originals: readonly string[],
  withheld: readonly string[],
): Promise<Lab> {
  const { options, config, env } = origin.setup;
  const permissions = sparing(origin.permissions, originals, withheld);
  const configFile = await furnish(home, origin);
  const budget = await newBudget(origin);
  let shares = 0;
  const optionsIn = (copy: string, checks: readonly string[] = []): Anchored<HarnessOptions> => ({
    adapter: options.adapter,
    modelSource: options.modelSource,
    model: options.model,
    project: options.project,
    posture: permissions.posture,
    cwd: copy,
    env: { ...env, VERA_HOME: home },
    // The config is given as it came out where trust was decided, and an empty file stands in for the copy's own.
    config: { ...config, checks, sandbox: permissions.sandbox } as HarnessOptions["config"],
    configFile,
    unattended: true,
  });
  return {
    origin,
    permissions,
    budget,
    sponsor: () => ({ budget, key: `run.${++shares}`, caps: [] }),
    optionsIn,
    castingIn: async (copy) => new Casting(await setUp(optionsIn(copy)), permissions, origin.ownTools),
  };
}

/** A path that the config opens for writing may lie in an original, or hold one. */
function sparing(permissions: Permissions, originals: readonly string[], withheld: readonly string[]): Permissions {
  const { sandbox } = permissions;
  if (sandbox === "off") return permissions;
  const apart = (path: string) => !originals.some((folder) => within(folder, path) || within(path, folder));
  const write = sandbox.write.filter((path) => apart(tryTrace(path).real));
  return { ...permissions, sandbox: { ...sandbox, write, hide: [...(sandbox.hide ?? []), ...withheld] } };
}

/** Makes a Vera home that links to every agent, skill and workflow in force, and returns its empty config file. */
async function furnish(home: string, origin: Casting): Promise<string> {
  const { agents, skills } = await origin.catalog();
  const workflows = await listWorkflows(await surroundingsOf(origin));
  const links = new Map([
    ...agents.map(({ file, definition }) => [join("agents", `${definition.name}.md`), file] as const),
    ...skills.map(({ file }) => (basename(file) === "SKILL.md" ? dirname(file) : file)).map(under("skills")),
    ...workflows.flatMap(({ file, compiled }) => (compiled ? file : [])).map(under("workflows")),
  ]);
  mkdirSync(home);
  for (const [link, target] of links) {
    mkdirSync(dirname(join(home, link)), { recursive: true });
    symlinkSync(target, join(home, link));
  }
  const configFile = join(home, "config.json");
  writeFileSync(configFile, "{}");
  return configFile;
}

const under = (folder: string) => (path: string) => [join(folder, basename(path)), path] as const;

/** A budget whose journal is closed counts in memory. Its minutes pass from now on, however many trials run at once. */
async function newBudget({ setup }: Casting): Promise<Budget> {
  const journal = await Journal.create(new MemoryStore(), { kind: "eval", host: "application", input: null });
  await journal.close();
  journal.stopwatch.running = true;
  return new Budget(journal, setup.config.budget);
}
