import { type Catalog, describeProblem, loadCatalog, type Problem } from "../../catalog/catalog.ts";
import type { Trigger } from "../../catalog/skill-resolver.ts";
import type { Invocation } from "../invocation.ts";
import { brief, cross, warning } from "../story.ts";
import { paint, progress, result, resultAsJson } from "../terminal.ts";

interface Entry {
  name: string;
  scope: string;
  description?: string;
}

/** Problems do not change the exit code: a listing that names them has done its job. */
async function list<T extends Entry>(
  { flags, options }: Invocation,
  kind: Problem["kind"],
  entriesOf: (catalog: Catalog) => T[],
  detailOf: (entry: T) => string,
): Promise<number> {
  const catalog = await loadCatalog({ dir: options.cwd, env: options.env });
  const entries = entriesOf(catalog);
  const room = Math.max((process.stdout.columns || 120) - 2, 40);
  const linesOf = (entry: T) => [
    `${paint("bold", brief(entry.name))}  ${paint("dim", `${entry.scope}  ${brief(detailOf(entry), 500)}`)}`,
    ...(entry.description ? [`  ${brief(entry.description, room)}`] : []),
  ];
  if (flags.json) resultAsJson(entries);
  else if (entries.length > 0) result(entries.flatMap(linesOf).join("\n"));
  else progress(`No ${kind}s here. Add one as .vera/${kind}s/<name>.md.`);
  for (const problem of catalog.problems) {
    if (problem.kind !== kind && problem.kind !== "instructions") continue;
    const line = brief(describeProblem(problem), 2000);
    progress(problem.fatal ? `${cross} ${line}` : warning(line));
  }
  return 0;
}

export const agents = (call: Invocation): Promise<number> =>
  list(
    call,
    "agent",
    (catalog) => catalog.agents.map(({ definition, file, scope }) => ({ ...definition, file, scope })),
    ({ tools, disallowedTools = [], posture }) => {
      const all = disallowedTools.length > 0 ? `all but ${disallowedTools.join(", ")}` : "all";
      return `tools: ${tools ? tools.join(", ") || "none" : all}${posture ? `; posture: ${posture}` : ""}`;
    },
  );

function spelled(trigger: Trigger): string {
  if (trigger.type === "domain") return `domain ${trigger.domains.join(" or ")}`;
  return trigger.type === "level" ? `level ${trigger.minLevel} or more` : trigger.type;
}

export const skills = (call: Invocation): Promise<number> =>
  list(
    call,
    "skill",
    (catalog) => catalog.skills,
    ({ triggers, disableModelInvocation }) => {
      if (triggers.length > 0) return `triggers: ${triggers.map(spelled).join(", ")}`;
      return disableModelInvocation ? "not offered to models" : "on demand";
    },
  );
