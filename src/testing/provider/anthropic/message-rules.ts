import { refuse } from "../refusal.ts";
import type { Claude } from "./models.ts";
import type { Block, MessagesRequest } from "./request.ts";

type Role = MessagesRequest["messages"][number]["role"];

const onlyIn: Partial<Record<Block["type"], Role>> = {
  tool_use: "assistant",
  thinking: "assistant",
  redacted_thinking: "assistant",
  tool_result: "user",
};

function checkText(text: string, path: string): void {
  if (!/\S/.test(text)) refuse(`${path}: text content blocks must contain non-whitespace text`);
}

function checkBlock(block: Block, role: Role, path: string, currentVersion: boolean): void {
  if ((onlyIn[block.type] ?? role) !== role) refuse(`${path}: \`${block.type}\` blocks cannot be in ${role} messages`);
  if (block.type === "text") checkText(block.text, path);
  if (block.type === "tool_result" && block.is_error && block.content?.some(({ type }) => type !== "text")) {
    refuse(`${path}: all content must be type \`text\` if \`is_error\` is true`);
  }
  if (!currentVersion) return;
  if (block.type === "document" && role === "assistant") refuse(`${path}: assistant messages cannot hold documents`);
  if (block.type === "text" && role === "user" && block.citations) refuse(`${path}: user text cannot have citations`);
}

/** Consecutive messages of one role count as one, as they do for the service. */
function checkPairing({ messages }: MessagesRequest): void {
  const ids = new Set<string>();
  const open = new Set<string>();
  const requireAnswered = (path: string) => {
    if (open.size === 0) return;
    refuse(`${path}: \`tool_use\` ids were found without \`tool_result\` blocks immediately after: ${[...open]}.`);
  };
  for (const [index, { role, content }] of messages.entries()) {
    const path = `messages.${index}`;
    if (role !== "user" && role !== messages[index - 1]?.role) requireAnswered(path);
    for (const block of content) {
      if (block.type === "tool_use") {
        if (ids.has(block.id)) refuse(`${path}: \`tool_use\` ids must be unique: ${block.id}`);
        ids.add(block.id);
        open.add(block.id);
      } else if (block.type === "tool_result") {
        if (open.delete(block.tool_use_id)) continue;
        refuse(`${path}: unexpected \`tool_use_id\` found in \`tool_result\` blocks: ${block.tool_use_id}.`);
      } else if (role === "user") requireAnswered(path);
    }
  }
  requireAnswered(`messages.${messages.length - 1}`);
}

export function checkMessages(request: MessagesRequest, model: Claude, currentVersion: boolean): void {
  const { system, messages } = request;
  // An empty string is a way to give no system prompt.
  if (system.length > 1 || system[0]?.text) for (const { text } of system) checkText(text, "system");
  for (const [index, { role, content }] of messages.entries()) {
    const path = `messages.${index}`;
    const prefill = role === "assistant" && index === messages.length - 1;
    if (prefill && model.version >= 4.6) refuse("This model does not support assistant message prefill.");
    if (content.length === 0 && !prefill) refuse(`${path}: all messages must have non-empty content`);
    if (role === "system" && (model.version < 5 || (messages[index - 1]?.role ?? "assistant") === "assistant")) {
      refuse(`${path}: the role "system" needs a 5.x model and must follow a user turn`);
    }
    for (const [at, block] of content.entries()) checkBlock(block, role, `${path}.content.${at}`, currentVersion);
  }
  checkPairing(request);
}
