import { parseCall } from "../../draft.ts";
import { type BlockEnd, breakpointPlan } from "../anthropic/caching.ts";
import { claude } from "../anthropic/models.ts";
import { automaticPlan } from "../cache.ts";
import { Prompt, Transcript, textOf } from "../prompt.ts";
import type { Dialect } from "./dialects.ts";
import type { ChatRequest } from "./request.ts";

export function readInput(request: ChatRequest, dialect: Dialect) {
  const claudeId = dialect.claudeIdOf?.(request.model);
  const prompt = new Prompt({ stepped: !claudeId });
  const transcript = new Transcript();
  const system: string[] = [];
  const blocks: BlockEnd[] = [];

  for (const { function: tool, cache_control: control } of request.tools ?? []) {
    blocks.push({ type: "tool", control, prefix: prompt.add("tool", JSON.stringify(tool)) });
  }
  for (const message of request.messages) {
    const text = textOf(message.content);
    const [type, label] = message.role === "tool" ? ["tool_result", message.tool_call_id] : ["text", message.role];
    if (message.role === "assistant" && message.reasoning_content) prompt.add("reasoning", message.reasoning_content);
    for (const part of message.content ?? []) {
      blocks.push({ type, control: part.cache_control, prefix: prompt.add(label, textOf([part])) });
    }
    if (message.role === "assistant") {
      transcript.assistant(text);
      for (const { id, function: call } of message.tool_calls ?? []) {
        blocks.push({ type: "tool_use", prefix: prompt.add(`call ${id} ${call.name}`, call.arguments) });
        transcript.assistant("", parseCall({ id, name: call.name, json: call.arguments }));
      }
    } else if (message.role === "tool") transcript.result({ callId: message.tool_call_id, text });
    else if (message.role === "user") transcript.user(text);
    else system.push(text);
  }

  const cache = claudeId
    ? breakpointPlan(blocks, request.cache_control, claude(claudeId))
    : automaticPlan(prompt, dialect.cacheMinimum);
  return { tokens: prompt.end.tokens, system: system.join("\n"), messages: transcript.messages, cache };
}
