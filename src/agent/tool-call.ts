import { messageOf, StorageError } from "../base/errors.ts";
import { clip } from "../base/text.ts";
import type { Effect, Scope } from "../journal/scope.ts";
import type { ToolCall } from "../models/types.ts";
import type { Tool, ToolResult } from "../tools/tool.ts";
import type { Agent, RunContext } from "./agent.ts";
import { mayHaveRun } from "./messages.ts";

/** The intent and result of a `tool` effect. */
export interface ToolIntent {
  summary: string;
  /** It leaves no trace, so after a crash it simply runs again. */
  repeatable: boolean;
  action?: unknown;
  /** The run that this call takes to its end. */
  runId?: string;
}

export interface ToolOutcome extends ToolResult {
  name: string;
  summary: string;
  /** It got as far as an action that can change the workspace. */
  mayChange?: boolean | undefined;
}

/** Loaded on the first call, so that a turn without calls does not pay for the gate. */
let gate: Promise<typeof import("./permission.ts")> | undefined;

/** Runs the calls of one reply. Neighbouring reads and subagents run at the same time, and all else alone, in order. */
export async function runCalls(
  scope: Scope,
  key: string,
  context: RunContext,
  agent: Agent,
  calls: readonly ToolCall[],
): Promise<ToolOutcome[]> {
  // Results must leave room in the window, or compaction would remove them before the model has seen them.
  const room = Math.floor((agent.route[0].contextTokens * 0.7) / Math.min(calls.length, 3));
  const record = (at: string, name: string, run: (effect: Effect) => Promise<Summarized>) =>
    scope.effect(at, "tool", async (effect) => outcomeOf(name, await run(effect), context, room));

  const results: Promise<ToolOutcome>[] = [];
  for (const [index, call] of calls.entries()) {
    const at = `${key}.${index}`;
    const tool = agent.tools.find(({ name }) => name === call.name);
    if (tool?.access === "scope") {
      results.push(
        tool.run(scope.child(at), context, call.input).then((result) => record(at, call.name, async () => result)),
      );
      continue;
    }
    const alone = tool?.access !== "read";
    if (alone) await Promise.all(results);
    const run = (effect: Effect) =>
      tool?.access === "run" ? tool.run(effect, context, call.input) : runCall(effect, context, agent, tool, call);
    results.push(record(at, call.name, run));
    if (alone) await results.at(-1);
  }
  const outcomes = await Promise.all(results);
  if (outcomes.some(({ mayChange }) => mayChange)) await context.afterChanges?.(scope, `${key}.changes`, outcomes);
  return outcomes;
}

type Summarized = Omit<ToolOutcome, "name">;

function outcomeOf(
  name: string,
  { summary, text, isError, details, mayChange }: Summarized,
  { workspace: { redact } }: RunContext,
  room: number,
): ToolOutcome {
  const shown = details?.diff ? { ...details, diff: redact(details.diff) } : details;
  return { name, summary: redact(summary), text: clip(redact(text), room), isError, mayChange, details: shown };
}

async function runCall(
  effect: Effect,
  context: RunContext,
  { tools }: Agent,
  tool: Tool | undefined,
  { name, input, rawInput }: ToolCall,
): Promise<Summarized> {
  const { redact } = context.workspace;
  const cutOff = effect.cutOff?.intent as ToolIntent | undefined;
  let summary = cutOff?.summary ?? name;
  let mayChange = cutOff && !cutOff.repeatable;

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
    gate ??= import("./permission.ts");
    const permission = await (await gate).permit(effect, context, call);
    if ("refusal" in permission) return failure(permission.refusal);
    const { action, placement } = permission;
    const repeatable = call.access.kind === "read" || (call.access.kind === "shell" && placement === "view");
    const intent: ToolIntent = { summary, repeatable, action: action.intent };
    mayChange ||= !repeatable || undefined;
    if (repeatable) effect.announce(intent);
    else await effect.begin(intent);
    return action.run({ signal: effect.signal, placement });
  }

  const result = await run().catch((error) => {
    if (error instanceof StorageError || effect.signal.aborted) throw error;
    return failure(messageOf(error));
  });
  return { ...result, summary, mayChange };
}

const failure = (text: string): ToolResult => ({ text, isError: true });
