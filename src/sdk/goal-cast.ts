import { UsageError } from "../base/errors.ts";
import { paragraphs } from "../base/prompt-text.ts";
import { activeSkill } from "../catalog/guidance.ts";
import { classifyIntent, type Intent, SkillResolver } from "../catalog/skill-resolver.ts";
import type { Goal, Harness, Role } from "../harness/harness.ts";
import { castReader, castWorker } from "../harness/roles.ts";
import { confines } from "../workspace/confinement.ts";
import type { Casting } from "./casting.ts";
import { chooseModel, routeFor } from "./model-choice.ts";
import type { Setup } from "./setup.ts";
import type { ToolWishes } from "./toolbox.ts";

/** What a goal takes from the catalog. It is pinned, so that no agent can rewrite its reviewer's instructions. */
export async function fromCatalog(casting: Casting, text: string): Promise<Pick<Goal, "agents" | "guidance">> {
  const { skills, instructions } = await casting.catalog();
  const { active } = new SkillResolver(skills).resolve(intentOf(text));
  return {
    agents: await casting.catalogAgents(),
    guidance: {
      instructions: instructions && casting.workspace.redact(instructions.text),
      skills: paragraphs(...active.map(activeSkill)),
    },
  };
}

/** A goal always takes tools and several steps, and is about code unless its words say otherwise. */
function intentOf(goal: string): Intent {
  const { domain, level } = classifyIntent(goal);
  return {
    domain: domain === "chat" || domain === "other" ? "code" : domain,
    level: level === 3 ? 3 : 2,
    needsTools: true,
  };
}

export function checksOf({ config, untrusted }: Setup): Goal["checks"] {
  const commands = new Set([...config.checks, ...(untrusted?.checks ?? [])]);
  return [...commands].map((command) => ({ command, trusted: config.checks.includes(command) }));
}

export function modelOf({ config }: Setup, role: Role): string | undefined {
  const name = config.roles[role];
  if (typeof name !== "object") return name;
  throw new UsageError("bad_config", `roles.${role} must name a model: this version cannot run an outside agent.`);
}

/** Makes the harness's agents. `forEveryRole` is a model that a person chose over those of the catalog's agents too. */
export async function castGoal(
  casting: Casting,
  goal: Goal,
  forEveryRole: string | undefined,
  denied: readonly string[],
): Promise<Pick<Harness, "agents" | "castWorker">> {
  const { setup, workspace, permissions } = casting;
  casting.pinDelegates(goal.agents);
  const routeOf = (role: Role) => routeFor(setup, { model: modelOf(setup, role) });
  const [planner, worker, challenger] = await Promise.all([
    routeOf("planner"),
    routeOf("worker"),
    routeOf("challenger"),
  ]);
  const toolsFor = ({ tools, disallowedTools = [] }: ToolWishes = {}) =>
    casting.toolsFor({ tools, disallowedTools: [...disallowedTools, ...denied] });
  const [sandbox, tools] = await Promise.all([workspace.shell.sandbox(), toolsFor()]);
  const network = permissions.sandbox === "off" || permissions.sandbox.network;
  const setting = { root: workspace.root, posture: permissions.posture, sandboxed: confines(sandbox), network };
  return {
    agents: {
      planner: castReader("planner", goal, setting, { tools, route: planner }),
      worker: castWorker(goal, setting, { tools, route: worker }),
      // A skill's file is read when it is asked for, so the work under review could have written it.
      challenger: castReader("challenger", goal, setting, {
        tools: tools.filter(({ name }) => name !== "skill"),
        route: challenger,
      }),
    },
    async castWorker(name) {
      const role = goal.agents.find((definition) => definition.name === name);
      const { choice } = await chooseModel(setup, role ?? {}, { model: forEveryRole }, modelOf(setup, "worker"));
      const [route, tools] = await Promise.all([routeFor(setup, choice), toolsFor(role)]);
      return castWorker(goal, setting, { tools, route }, role);
    },
  };
}
