import type { ContentBlock, ContentBlockParam } from "@anthropic-ai/sdk/resources/messages";
import type { AssistantMessage, ToolCall } from "../types.ts";
import { inputOf, isBlank } from "../wire/portable.ts";

/** A reply's blocks in their order. `"text"` stands for the message's whole text, and `"call"` for its next call. */
interface Native {
  blocks?: ("text" | "call" | ContentBlock)[];
}

/** What must be kept of a reply beside its text and calls; nothing, where those rebuild it. */
export function toNative(content: ContentBlock[], text: string): Native | undefined {
  const blocks = content
    // The API refuses blank text, and thinking that was cut off before its signature.
    .filter((block) => (block.type === "text" ? !isBlank(block.text) : block.type !== "thinking" || block.signature))
    .map((block) =>
      block.type === "tool_use" ? "call" : block.type === "text" && block.text === text ? "text" : block,
    );
  const plain = blocks.every((block, index) => block === "call" || (block === "text" && index === 0));
  return plain ? undefined : { blocks };
}

const toolUse = (call: ToolCall): ContentBlockParam => ({
  type: "tool_use",
  id: call.id,
  name: call.name,
  input: inputOf(call),
});

export function contentOf({ text, calls, native }: AssistantMessage): ContentBlockParam[] {
  const waiting = calls.map(toolUse);
  const content = ((native?.data as Native | undefined)?.blocks ?? ["text"]).flatMap((block): ContentBlockParam[] => {
    if (block === "text") return text ? [{ type: "text", text }] : [];
    return block === "call" ? waiting.splice(0, 1) : [block as ContentBlockParam];
  });
  content.push(...waiting);
  // A message may not end with thinking, and thinking may not be left out.
  if (content.at(-1)?.type.endsWith("thinking")) content.push({ type: "text", text: "(no reply)" });
  return content;
}
