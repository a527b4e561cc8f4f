import { messageOf, StorageError } from "../base/errors.ts";
import type { Effect, Scope } from "../journal/scope.ts";
import type { ToolCall } from "../models/types.ts";
import type { Tool, ToolResult } from "../tools/tool.ts";
import type { RunContext } from "./agent.ts";
import { permit } from "./permission.ts";

/** The intent and result of a `tool` effect. */
export interface ToolIntent {
  summary: string;
  /** It leaves no trace, so after a crash it simply runs again. */
  repeatable: boolean;
  action?: unknown;
}

export interface ToolOutcome extends ToolResult {
  name: string;
  summary: string;
}

const mayHaveRun =
  "The run was stopped during this call, and it was not repeated. It may have partly run, or not at all. " +
  "Look at what it was meant to change before you go on.";

/** Runs the calls of one reply. Neighbouring reads run at the same time, and everything else alone, in order. */
export async function runCalls(
  scope: Scope,
  key: string,
  context: RunContext,
  tools: readonly Tool[],
  calls: readonly ToolCall[],
): Promise<ToolOutcome[]> {
  const results: Promise<ToolOutcome>[] = [];
  for (const [index, call] of calls.entries()) {
    const tool = tools.find(({ name }) => name === call.name);
    const alone = tool?.access !== "read";
    if (alone) await Promise.all(results);
    const outcome = scope.effect(`${key}.${index}`, "tool", (effect) => runCall(effect, context, tools, tool, call));
    results.push(outcome);
    if (alone) await outcome;
  }
  return Promise.all(results);
}

async function runCall(
  effect: Effect,
  context: RunContext,
  tools: readonly Tool[],
  tool: Tool | undefined,
  { name, input, rawInput }: ToolCall,
): Promise<ToolOutcome> {
  const { redact } = context.workspace;
  const cutOff = effect.cutOff?.intent as ToolIntent | undefined;
  let summary = cutOff?.summary ?? name;

  async function run(): Promise<ToolResult> {
    if (cutOff && !cutOff.repeatable) {
      const settled = tool?.settle ? await tool.settle(cutOff.action) : failure(mayHaveRun);
      if (settled) return settled;
    }
    if (!tool)
      return failure(`There is no tool "${name}". You have: ${tools.map((t) => t.name).join(", ") || "none"}.`);
    if (rawInput !== undefined && input === null)
      return failure("The arguments are not valid JSON. Send the call again.");
    const call = await tool.open(input);
    summary = redact(call.summary);
    const permission = await permit(effect, context, call);
    if ("refusal" in permission) return failure(permission.refusal);
    const { action, placement } = permission;
    const repeatable = call.access.kind === "read" || (call.access.kind === "shell" && placement === "view");
    const intent: ToolIntent = { summary, repeatable, action: action.intent };
    if (repeatable) effect.announce(intent);
    else await effect.begin(intent);
    return action.run({ signal: effect.signal, placement });
  }

  const { text, isError, details } = await run().catch((error) => {
    if (error instanceof StorageError || effect.signal.aborted) throw error;
    return failure(messageOf(error));
  });
  return {
    name,
    summary,
    text: redact(text),
    isError,
    details: details?.diff ? { ...details, diff: redact(details.diff) } : details,
  };
}

const failure = (text: string): ToolResult => ({ text, isError: true });
