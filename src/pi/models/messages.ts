import type * as Pi from "@earendil-works/pi-ai";
import { toolSchema } from "../../models/schema/tool-schema.ts";
import { typedOutput } from "../../models/schema/typed-output.ts";
import type { AssistantMessage, ModelRequest, ToolCall, Usage } from "../../models/types.ts";
import { inputOf, PortableHistory } from "../../models/wire/portable.ts";

/** One name for all of pi's providers, since pi itself keeps each model's reasoning from the others. */
export const nativeName = "pi";

type Block = Pi.TextContent | Pi.ThinkingContent | Omit<Pi.ToolCall, "id" | "name" | "arguments">;

/** A reply as pi needs it back. Its calls are only marked, as the message holds them already. */
interface Native extends Pick<Pi.AssistantMessage, "api" | "provider" | "model" | "providerThinkingLevel"> {
  blocks: Block[];
}

export function nativeOf({ api, provider, model, providerThinkingLevel, content }: Pi.AssistantMessage): Native {
  const blocks = content.map((block) =>
    block.type === "toolCall"
      ? { type: block.type, thoughtSignature: block.thoughtSignature, namespace: block.namespace }
      : block,
  );
  return { api, provider, model, providerThinkingLevel, blocks };
}

export const fromPiUsage = ({ input, output, cacheRead, cacheWrite, reasoning }: Pi.Usage): Usage => ({
  inputTokens: input + cacheRead + cacheWrite,
  cacheReadTokens: cacheRead,
  cacheWriteTokens: cacheWrite,
  outputTokens: output,
  ...(reasoning && { reasoningTokens: reasoning }),
});

export const toPiUsage = ({
  inputTokens = 0,
  outputTokens = 0,
  cacheReadTokens = 0,
  cacheWriteTokens = 0,
}: Partial<Usage>): Pi.Usage => ({
  input: Math.max(0, inputTokens - cacheReadTokens - cacheWriteTokens),
  output: outputTokens,
  cacheRead: cacheReadTokens,
  cacheWrite: cacheWriteTokens,
  totalTokens: inputTokens + outputTokens,
  cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0 },
});

/** Stands in where the history has dropped a reply's reasoning. No model takes it for its own. */
const withoutOrigin = ({ text, calls }: AssistantMessage): Native => ({
  api: "",
  provider: "",
  model: "",
  blocks: [...(text ? [{ type: "text", text } as const] : []), ...calls.map(() => ({ type: "toolCall" }) as const)],
});

function replayed(message: AssistantMessage): Pi.AssistantMessage {
  const { blocks, ...origin } = (message.native?.data as Native | undefined) ?? withoutOrigin(message);
  const calls = [...message.calls];
  const content = blocks.map((block) => {
    if (block.type !== "toolCall") return block;
    const call = calls.shift() as ToolCall;
    return { ...block, id: call.id, name: call.name, arguments: inputOf(call) as Pi.JsonObject };
  });
  const stopReason = message.calls.length > 0 ? "toolUse" : "stop";
  return { role: "assistant", ...origin, content, stopReason, usage: toPiUsage({}), timestamp: 0 };
}

/** pi has no way to enforce the shape of a reply, so the prompt states it. */
export function toPiContext(request: ModelRequest): Pi.Context {
  const history = new PortableHistory(nativeName);
  const toolNames = new Map<string, string>();
  const messages = request.messages.flatMap((given): Pi.Message[] => {
    const message = history.next(given);
    if (message.role === "user") return [{ role: "user", content: message.text, timestamp: 0 }];
    if (message.role === "assistant") {
      for (const { id, name } of message.calls) toolNames.set(id, name);
      return [replayed(message)];
    }
    return message.results.map(({ callId, text, isError = false }) => ({
      role: "toolResult",
      toolCallId: callId,
      toolName: toolNames.get(callId) ?? "",
      content: [{ type: "text", text }],
      isError,
      timestamp: 0,
    }));
  });
  const tools = request.tools.map(({ name, description, inputSchema }) => ({
    name,
    description,
    parameters: toolSchema(inputSchema),
  }));
  return { systemPrompt: typedOutput(request, undefined).system, messages, tools };
}
