import * as z from "zod";
import type { Agent, AgentTool } from "../agent/agent.ts";
import { stricter } from "../agent/policy.ts";
import { paragraphs, section } from "../base/prompt-text.ts";
import type { AgentDefinition } from "../catalog/agent-definition.ts";
import { projectInstructions } from "../catalog/guidance.ts";
import type { Scope } from "../journal/scope.ts";
import type { JsonSchema } from "../models/types.ts";
import { toolInput } from "../tools/input.ts";
import type { Tool } from "../tools/tool.ts";
import type { Goal } from "./harness.ts";
import { challengerSystem } from "./prompts/challenger.ts";
import { describeAgents, plannerSystem } from "./prompts/planner.ts";
import type { Setting } from "./prompts/setting.ts";
import { outsideRules, workerSystem } from "./prompts/worker.ts";

/** How one request to a Role Agent went. */
export type Shift =
  { outcome: "completed"; reply: string } | { outcome: "blocked" | "failed" | "refused"; why: string };

/** Takes the step's brief first, and then each request for rework. */
export type Hand = (scope: Scope, request: string) => Promise<Shift>;

const blockedInput = toolInput(
  z.object({ reason: z.string().min(1).describe("What stands in the way, and what you tried.") }),
);

export const reportBlocked: Tool = {
  name: "report_blocked",
  description:
    "Stop work and hand it back to the person, because the step cannot be done honestly: its requirements " +
    "contradict each other, or it needs something that you cannot get.",
  inputSchema: blockedInput.inputSchema,
  access: "read",
  open(input) {
    blockedInput.parse(input);
    const action = { run: async () => ({ text: "Reported." }) };
    return { summary: "report that the step is blocked", access: { kind: "read" }, prepare: () => action };
  },
};

/** The tools of an agent that changes nothing. Its shell needs a sandbox to make a view in. */
const readingTools = (tools: readonly AgentTool[], sandboxed: boolean): Tool[] =>
  tools.flatMap((tool) => (tool.access === "read" ? tool : tool.access === "shell" && sandboxed ? offline(tool) : []));

/** The gate would refuse such an agent the network, so it is not offered. */
function offline(shell: Tool): Tool {
  const { network: _, ...properties } = shell.inputSchema.properties as JsonSchema;
  return { ...shell, inputSchema: { ...shell.inputSchema, properties } };
}

/** The tools and the model that an agent is to have. */
type Outfit = Pick<Agent, "tools" | "route">;

/** The Planner and the Challenger are read-only, whatever the run may do. */
export function castReader(
  role: "planner" | "challenger",
  { guidance, agents }: Goal,
  setting: Setting,
  { tools, route }: Outfit,
): Agent {
  const instructions = projectInstructions(guidance.instructions);
  const system =
    role === "planner"
      ? paragraphs(plannerSystem(setting), describeAgents(agents), instructions, guidance.skills)
      : paragraphs(challengerSystem(setting), instructions);
  return { name: role, system, route, tools: readingTools(tools, setting.sandboxed), posture: "readonly" };
}

/** The general Role Agent, or one that plays `role` from the catalog under the same rules. */
export function castWorker({ guidance }: Goal, run: Setting, { tools, route }: Outfit, role?: AgentDefinition): Agent {
  const posture = stricter(run.posture, role?.posture ?? run.posture);
  const usable = posture === "readonly" ? readingTools(tools, run.sandboxed) : tools;
  const system = paragraphs(
    workerSystem({ ...run, posture }),
    section("your_role", role?.instructions),
    projectInstructions(guidance.instructions),
    guidance.skills,
    ...usable.map((tool) => "guidance" in tool && tool.guidance),
  );
  return { name: role?.name ?? "worker", system, route, posture, tools: [...usable, reportBlocked] };
}

/** An outside agent reads the project's instructions by itself. */
export const outsideSystem = ({ guidance }: Goal, setting: Setting, role?: AgentDefinition): string =>
  paragraphs(outsideRules(setting), section("your_role", role?.instructions), guidance.skills);
