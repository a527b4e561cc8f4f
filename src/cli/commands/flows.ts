import { plural } from "../../base/text.ts";
import { loadCatalog } from "../../catalog/catalog.ts";
import type { FlowStep } from "../../harness/flow-definition.ts";
import type { Invocation } from "../invocation.ts";
import { brief, tick, warning } from "../story.ts";
import { paint, progress, quoted, result, resultAsJson } from "../terminal.ts";

export async function run(call: Invocation, name: string | undefined): Promise<number> {
  const { check: checks, reviewPlan, unprotect, remote } = call.flags;
  const given = { checks, reviewPlan, unprotect };
  if (remote) {
    const { startRemotely } = await import("../drive-remotely.ts");
    return startRemotely(call, (cluster, control) => cluster.runFlow(name, { ...control, ...given }));
  }
  const [{ start }, { HarnessRuntime }] = await Promise.all([
    import("../drive.ts"),
    import("../../sdk/harness-runtime.ts"),
  ]);
  return start(call, (options, control) => new HarnessRuntime(options).runFlow(name, { ...control, ...given }));
}

/** Checks are shown whole, since `flow run` runs them without asking. */
function linesOf({ id, agents, criteria, checks, minimumScore }: FlowStep, at: number): string[] {
  const facts = [
    agents.join(", ") || "the general agent",
    criteria.length === 1 ? "1 criterion" : `${criteria.length} criteria`,
    minimumScore && `minimum score ${minimumScore}`,
  ];
  return [
    `  ${at + 1}. ${paint("bold", brief(id))}  ${paint("dim", brief(facts.filter(Boolean).join("; "), 500))}`,
    ...checks.map((command) => quoted(command, "     $ ")),
  ];
}

export async function validate({ flags, options }: Invocation, name: string | undefined): Promise<number> {
  const { readFlow } = await import("../../harness/flows/read-flow.ts");
  const where = { dir: options.cwd, env: options.env };
  const agents = (await loadCatalog(where)).agents.map(({ definition }) => definition);
  const { flow, warnings } = await readFlow({ ...where, name, agents });
  for (const text of warnings) progress(warning(text));
  if (flags.json) {
    const steps = flow.steps.map(({ id, agents, criteria, dependsOn }) => ({
      id,
      agents,
      criteria: criteria.map(({ text }) => text),
      dependsOn,
    }));
    resultAsJson({ steps });
  } else {
    const heading = `${brief(flow.name)} is valid: ${plural(flow.steps.length, "step")}, in ${brief(flow.workspace, 500)}`;
    result([`${tick} ${heading}`, ...flow.steps.flatMap(linesOf)].join("\n"));
  }
  return 0;
}
