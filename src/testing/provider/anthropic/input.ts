import { Prompt, Transcript, textOf } from "../prompt.ts";
import { refuse } from "../refusal.ts";
import { unseal } from "../seal.ts";
import type { BlockEnd } from "./caching.ts";
import type { Claude } from "./models.ts";
import type { Block, MessagesRequest } from "./request.ts";

type Thinking = Extract<Block, { type: "thinking" | "redacted_thinking" }>;

const isThinking = (block: Block): block is Thinking => block.type.endsWith("thinking");

/** The key of the prefix behind which a block was made. A reply here has one such block, and it comes first. */
function originOf(block: Thinking, position: number, path: string): string {
  const origin = block.type === "thinking" ? unseal(block.signature, block.thinking) : undefined;
  if (origin === undefined) refuse(`${path}: Invalid \`signature\` in \`${block.type}\` block`);
  if (position > 0) refuse(`${path}: \`thinking\` blocks cannot be modified or reordered`);
  return origin;
}

/** Adds a block to the transcript, and returns its label and text for the prompt. */
function transcribe(block: Block, role: string, transcript: Transcript): [label: string, text: string] {
  if (block.type === "tool_use") {
    const { id, name, input } = block;
    transcript.assistant("", { id, name, input });
    return [`call ${id} ${name}`, JSON.stringify(input)];
  }
  if (block.type === "tool_result") {
    const text = textOf(block.content);
    transcript.result({ callId: block.tool_use_id, text, ...(block.is_error && { isError: true }) });
    return [`result ${block.tool_use_id} ${block.is_error === true}`, text];
  }
  if (isThinking(block)) {
    transcript.assistant("");
    return ["thinking", block.type === "thinking" ? block.thinking : ""];
  }
  const text = textOf([block]);
  if (role === "assistant") transcript.assistant(text);
  else transcript.user(text);
  return [block.type === "text" ? role : `${role} ${JSON.stringify(block.source)}`, text];
}

function controlOf(block: Block) {
  if (isThinking(block)) return undefined;
  return block.cache_control ?? (block.type === "tool_result" ? block.content?.at(-1)?.cache_control : undefined);
}

/** Reads a request in prefix order, and checks each thinking block against all that comes before it. */
export function readInput(request: MessagesRequest, model: Claude) {
  const prompt = new Prompt();
  const transcript = new Transcript();
  const blocks: BlockEnd[] = [];
  /** The paths of the thinking blocks that the model does not get to see. */
  const dropped: string[] = [];

  for (const { cache_control: control, ...tool } of request.tools) {
    blocks.push({ type: "tool", control, prefix: prompt.add("tool", JSON.stringify(tool)) });
  }
  for (const { cache_control: control, text } of request.system) {
    blocks.push({ type: "text", control, prefix: prompt.add("system", text) });
  }

  // A change in these loses the cached messages, but leaves thinking blocks valid.
  const { tool_choice = { type: "auto" }, thinking, output_config } = request;
  const settings = JSON.stringify([tool_choice, thinking?.type, thinking?.budget_tokens, output_config]);
  for (const [index, { role, content }] of request.messages.entries()) {
    for (const [position, block] of content.entries()) {
      const path = `messages.${index}.content.${position}`;
      if (isThinking(block) && originOf(block, position, path) !== prompt.end.key && model.bindsThinking) {
        if (thinking?.block_binding?.prefix_mismatch_behavior !== "drop_block") {
          refuse(
            `${path}: Invalid \`signature\` in \`thinking\` block. The block is bound to a different conversation.`,
          );
        }
        dropped.push(path);
        continue;
      }
      const { key, tokens } = prompt.add(...transcribe(block, role, transcript));
      blocks.push({ type: block.type, control: controlOf(block), prefix: { key: key + settings, tokens } });
    }
  }
  return { end: prompt.end, messages: transcript.messages, blocks, dropped };
}
