import { join, resolve } from "node:path";
import type { Agent } from "../agent/agent.ts";
import { UsageError } from "../base/errors.ts";
import { paragraphs } from "../base/prompt-text.ts";
import type { AgentDefinition } from "../catalog/agent-definition.ts";
import { activeSkill } from "../catalog/guidance.ts";
import { classifyIntent, type Intent, SkillResolver } from "../catalog/skill-resolver.ts";
import { defaultAllowances, type Goal, type Harness, type OutsideAgent, type Role } from "../harness/harness.ts";
import { openLessons } from "../harness/lessons/lessons.ts";
import { castReader, castWorker, outsideSystem } from "../harness/roles.ts";
import { confines } from "../workspace/confinement.ts";
import { findProgram } from "../workspace/programs.ts";
import type { Casting } from "./casting.ts";
import { chooseModel, routeFor } from "./model-choice.ts";
import type { Setup } from "./setup.ts";
import type { ToolWishes } from "./toolbox.ts";

/** A goal with today's settings, for a run to pin. */
export async function newGoal(casting: Casting, text: string, unprotect: readonly string[] = []): Promise<Goal> {
  const { config } = casting.setup;
  return {
    text: casting.workspace.redact(text),
    checks: checksOf(casting.setup),
    reviewPlan: false,
    limits: defaultAllowances,
    protection: { protect: config.protect, unprotect },
    outside: outsideCommand(casting.setup)?.map(casting.workspace.redact),
    ...(await fromCatalog(casting, text)),
  };
}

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
  return typeof name === "string" ? name : undefined;
}

const outsideCommand = ({ config: { roles } }: Setup) =>
  typeof roles.worker === "object" ? roles.worker.command : undefined;

/** The command is today's, like a model. Whether there is one is pinned, since the journal differs. */
function castOutside(
  { setup, permissions, place, workspace }: Casting,
  began: readonly string[],
): Omit<OutsideAgent, "name" | "system"> {
  const command = outsideCommand(setup);
  const refuse = (message: string) => new UsageError("bad_config", message);
  if (!command)
    throw refuse(
      `This run began with the outside agent \`${began.join(" ")}\`. Name one in roles.worker.command to go on.`,
    );
  const shown = `\`${workspace.redact(command.join(" "))}\``;
  if (permissions.posture === "readonly")
    throw refuse(
      `The posture is readonly, and Vera cannot hold the outside agent ${shown} to that. Use a model as roles.worker.`,
    );
  const env = { ...(place.env ?? setup.env) } as Record<string, string>;
  const [name = ""] = command;
  const program = name.includes("/") ? resolve(setup.configDir ?? setup.dir, name) : findProgram(name, env.PATH, []);
  if (!program) throw refuse(`roles.worker.command names the program "${name}", which is not on PATH.`);
  const warning = `The Role Agent is ${shown}. It runs under its own permissions and billing: Vera's sandbox, rules and limits on dollars and tokens do not bind it.`;
  if (!setup.warnings.includes(warning)) setup.warnings.push(warning);
  return { command, program, env, secrets: setup.pool.secrets() };
}

/** An outside agent could keep to none of these. */
const needsOwnLoop = ({ tools, disallowedTools, posture, model, defaultPair }: AgentDefinition) =>
  Boolean(tools || disallowedTools?.length || posture || model || defaultPair);

export type GoalCast = Pick<Harness, "agents" | "castWorker" | "lessons"> & {
  /** The agents on Vera's own loop that are known at the start. */
  known: Agent[];
};

/** Makes the harness's agents. `forEveryRole` is a model that a person chose over those of the catalog's agents too. */
export async function castGoal(
  casting: Casting,
  goal: Goal,
  forEveryRole: string | undefined,
  denied: readonly string[] = [],
): Promise<GoalCast> {
  const { setup, workspace, permissions, place } = casting;
  casting.pinDelegates(goal.agents);
  const outside = goal.outside && castOutside(casting, goal.outside);
  const routeOf = (role: Role) => routeFor(setup, { model: modelOf(setup, role) });
  const [planning, reviewing] = await Promise.all([
    routeOf(goal.flow ? "challenger" : "planner"),
    routeOf("challenger"),
  ]);
  const toolsFor = ({ tools, disallowedTools = [] }: ToolWishes = {}) =>
    casting.toolsFor({ tools, disallowedTools: [...disallowedTools, ...denied] });
  const [sandbox, tools] = await Promise.all([workspace.shell.sandbox(), toolsFor()]);
  const setting = {
    root: workspace.root,
    posture: permissions.posture,
    sandboxed: confines(sandbox),
    network: permissions.sandbox === "off" || permissions.sandbox.network,
    flowFolder: goal.flow && resolve(setup.dir, goal.flow.folder),
  };

  async function castOne(name: string | undefined): Promise<Agent | OutsideAgent> {
    const role = goal.agents.find((definition) => definition.name === name);
    if (outside && !(role && needsOwnLoop(role)))
      return { ...outside, name: role?.name ?? "worker", system: outsideSystem(goal, setting, role) };
    const { choice } = await chooseModel(setup, role ?? {}, { model: role && forEveryRole }, modelOf(setup, "worker"));
    const [route, tools] = await Promise.all([routeFor(setup, choice), toolsFor(role)]);
    return castWorker(goal, setting, { tools, route }, role);
  }

  const planner = castReader("planner", goal, setting, { tools, route: planning });
  // A skill's file is read when it is asked for, so the work under review could have written it.
  const challenger = castReader("challenger", goal, setting, {
    tools: tools.filter(({ name }) => name !== "skill"),
    route: reviewing,
  });
  const names = goal.flow?.steps.flatMap(({ team = [] }) => (team.length > 0 ? team : undefined)) ?? [undefined];
  const workers = await Promise.all([...new Set(names)].map(castOne));
  const lessonsIn = (project: string) => join(project, ".flow", "challenger", "lessons");
  const keeper = place.ownLessons ? workspace.root : setup.dir;
  return {
    agents: { planner, challenger },
    known: [...(goal.flow ? [] : [planner]), ...workers.filter((worker) => "route" in worker), challenger],
    castWorker: castOne,
    lessons: openLessons({
      folder: lessonsIn(keeper),
      boundary: keeper,
      warn: (text) => casting.warn(text),
      alsoRead: place.ownLessons ? lessonsIn(setup.dir) : undefined,
    }),
  };
}
