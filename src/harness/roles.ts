import * as z from "zod";
import type { Agent } from "../agent/agent.ts";
import type { Posture } from "../agent/policy.ts";
import type { JsonSchema, Route } from "../models/types.ts";
import { builtInTools } from "../tools/built-in.ts";
import { toolInput } from "../tools/input.ts";
import type { Tool } from "../tools/tool.ts";
import type { Workspace } from "../workspace/types.ts";
import type { Role } from "./harness.ts";
import { challengerSystem } from "./prompts/challenger.ts";
import { plannerSystem } from "./prompts/planner.ts";
import type { Setting } from "./prompts/setting.ts";
import { workerSystem } from "./prompts/worker.ts";

const blockedInput = toolInput(
  z.object({ reason: z.string().min(1).describe("What stands in the way, and what you tried.") }),
);

export const reportBlocked: Tool = {
  name: "report_blocked",
  description:
    "Stop the whole run and hand it back to the person, because the step cannot be done honestly: its requirements " +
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
export const readingTools = (tools: readonly Tool[], sandboxed: boolean): Tool[] =>
  tools.flatMap((tool) => (tool.access === "read" ? tool : tool.access === "shell" && sandboxed ? offline(tool) : []));

/** The gate would refuse such an agent the network, so it is not offered. */
function offline(shell: Tool): Tool {
  const { network: _, ...properties } = shell.inputSchema.properties as JsonSchema;
  return { ...shell, inputSchema: { ...shell.inputSchema, properties } };
}

/** The three roles. The Planner and the Challenger are read-only, whatever the run may do. */
export function castRoles(workspace: Workspace, setting: Setting, routes: Record<Role, Route>): Record<Role, Agent> {
  const tools = builtInTools(workspace);
  const reader = { tools: readingTools(tools, setting.sandboxed), posture: "readonly" as Posture };
  const workerTools = setting.posture === "readonly" ? reader.tools : tools;
  return {
    planner: { name: "planner", system: plannerSystem(setting), route: routes.planner, ...reader },
    worker: {
      name: "worker",
      system: workerSystem(setting),
      route: routes.worker,
      tools: [...workerTools, reportBlocked],
    },
    challenger: { name: "challenger", system: challengerSystem(setting), route: routes.challenger, ...reader },
  };
}
