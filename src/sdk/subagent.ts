import type { RunContext, ScopedTool } from "../agent/agent.ts";
import { Conversation } from "../agent/conversation.ts";
import { runTurn } from "../agent/turn.ts";
import { UsageError } from "../base/errors.ts";
import { bullets } from "../base/prompt-text.ts";
import { oneLine } from "../base/text.ts";
import type { AgentDefinition } from "../catalog/agent-definition.ts";
import type { ReadyTurn } from "./agent-turn.ts";
import type { Delegation } from "./recorded.ts";

export const maxDepth = 3;
/** The characters that all the agents' descriptions share. */
const listSize = 12_000;

type SetUp = (definition: AgentDefinition, prompt: string) => Promise<ReadyTurn<unknown>>;

/** A subagent is a turn in a child scope. It shares its parent's journal and budget, and can only narrow its posture. */
export function subagentTool(agents: readonly AgentDefinition[], setUp: SetUp): ScopedTool {
  const each = Math.max(Math.min(400, Math.floor(listSize / agents.length)), 2);
  const list = bullets(agents.map(({ name, description = "" }) => `${name}: ${oneLine(description, each)}`));

  async function delegation(input: unknown, { depth = 0 }: RunContext): Promise<Delegation> {
    const { agent, prompt } = (input ?? {}) as Record<string, unknown>;
    const definition = agents.find(({ name }) => name === agent);
    if (!definition) return { refusal: `"agent" must be one of: ${agents.map(({ name }) => name).join(", ")}.` };
    if (typeof prompt !== "string") return { refusal: 'Give the task as "prompt".' };
    if (depth >= maxDepth) return { refusal: `Subagents nest at most ${maxDepth} deep. Do this yourself.` };
    try {
      await setUp(definition, prompt);
      return { definition, prompt };
    } catch (error) {
      if (error instanceof UsageError) return { refusal: error.message };
      throw error;
    }
  }

  return {
    name: "subagent",
    access: "scope",
    description:
      "Hand a task to another agent, and get its final reply. It sees nothing of this conversation, so put all it " +
      `needs in the prompt. Several calls in one reply run at the same time. The agents:\n${list}`,
    inputSchema: {
      type: "object",
      properties: { agent: { type: "string" }, prompt: { type: "string" } },
      required: ["agent", "prompt"],
    },
    async run(scope, context, input) {
      const task = await scope.effect("start", "subagent", () => delegation(input, context));
      if ("refusal" in task) return { summary: "subagent", text: task.refusal, isError: true };
      const { agent, turn } = await scope.load(() => setUp(task.definition, task.prompt));
      // Its text is not the parent's, so it is not streamed as such.
      const own = { ...context, depth: (context.depth ?? 0) + 1, onDelta: undefined };
      const result = await runTurn(scope, own, new Conversation(agent), turn);
      const summary = `subagent ${agent.name}: ${oneLine(task.prompt, 80)}`;
      if (result.outcome === "failed")
        return { summary, text: `${agent.name} failed: ${result.error.message}`, isError: true };
      return { summary, text: result.outcome === "completed" ? result.reply : result.text };
    },
  };
}
