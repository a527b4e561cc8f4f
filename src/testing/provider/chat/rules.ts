import { checkReasoning, gpt } from "../openai/models.ts";
import { checkStrict } from "../openai/schema-rules.ts";
import { textOf } from "../prompt.ts";
import { refuse } from "../refusal.ts";
import { unseal } from "../seal.ts";
import type { ChatRequest } from "./request.ts";

const assistantsOf = ({ messages }: ChatRequest) => messages.filter((message) => message.role === "assistant");
const callsOf = (request: ChatRequest) => assistantsOf(request).flatMap(({ tool_calls }) => tool_calls ?? []);

/** The rules of every dialect. */
export function checkMessages({ messages }: ChatRequest): void {
  const open = new Set<string>();
  const requireAnswered = () => {
    if (open.size === 0) return;
    const message = `An assistant message with 'tool_calls' must be followed by tool messages. Missing: ${[...open]}`;
    refuse(message, { param: "messages" });
  };
  for (const [index, message] of messages.entries()) {
    const param = `messages[${index}]`;
    if (message.role === "tool") {
      if (open.delete(message.tool_call_id)) continue;
      refuse(`${param}: a 'tool' message must be a response to a preceding message with 'tool_calls'.`, { param });
    }
    requireAnswered();
    if (message.role !== "assistant") continue;
    if (!message.tool_calls && !textOf(message.content))
      refuse(`${param}: content or tool_calls must be set`, { param });
    for (const { id } of message.tool_calls ?? []) open.add(id);
  }
  requireAnswered();
}

function checkJsonMode({ response_format, messages }: ChatRequest): void {
  if (response_format?.type === "json_object" && !messages.some(({ content }) => /json/i.test(textOf(content)))) {
    refuse("'messages' must contain the word 'json' in some form to use 'response_format' of type 'json_object'.");
  }
}

const openaiParameters = new Set(
  `model messages audio frequency_penalty logit_bias logprobs max_completion_tokens metadata modalities moderation n
  parallel_tool_calls prediction presence_penalty prompt_cache_key prompt_cache_options prompt_cache_retention
  reasoning_effort response_format safety_identifier seed service_tier stop store stream stream_options temperature
  tool_choice tools top_logprobs top_p user verbosity web_search_options`.split(/\s+/),
);

export function checkOpenai(request: ChatRequest): void {
  const { tools = [], reasoning_effort: effort, response_format: format } = request;
  const model = gpt(request.model);
  const param = Object.keys(request).find((name) => !openaiParameters.has(name));
  if (param) {
    const advice = param === "max_tokens" ? " Use 'max_completion_tokens' instead." : "";
    refuse(`Unsupported parameter: '${param}'.${advice}`, { param, code: "unsupported_parameter" });
  }
  checkReasoning(model, effort, request);
  if (tools.length > 0 && model.version >= 5.6 && effort !== "none") {
    refuse("Function tools need reasoning_effort 'none' in /v1/chat/completions. Use /v1/responses instead.");
  }
  if (request.stream_options && !request.stream) refuse("'stream_options' is only allowed when 'stream' is enabled.");
  if (request.tool_choice && tools.length === 0) refuse("'tool_choice' is only allowed when 'tools' are specified.");
  if (callsOf(request).some(({ id }) => id.length > 40)) refuse("A tool call id is longer than 40 characters.");
  if (format?.type === "json_schema" && format.json_schema.strict) {
    checkStrict(format.json_schema.schema, "response_format");
  }
  for (const [index, { function: tool }] of tools.entries()) {
    if (tool.strict && tool.parameters) checkStrict(tool.parameters, `tools[${index}].function.parameters`);
  }
  checkJsonMode(request);
}

export function checkDeepseek(request: ChatRequest): void {
  const { model, tool_choice: choice = "auto", reasoning_effort: effort } = request;
  if (model === "deepseek-chat" || model === "deepseek-reasoner") refuse("Model Not Exist");
  if (request.messages.some(({ role }) => role === "developer")) refuse("messages: unknown variant `developer`");
  if (request.response_format?.type === "json_schema") refuse("This response_format type is unavailable now");
  if (effort && !["low", "high", "max"].includes(effort)) refuse(`reasoning_effort: unknown variant \`${effort}\``);
  checkJsonMode(request);
  if (request.thinking?.type === "disabled") return;
  if (choice !== "auto" && choice !== "none") refuse("Thinking mode does not support this tool_choice");
  const forgotten = assistantsOf(request).some(({ reasoning_content }) => typeof reasoning_content !== "string");
  if (forgotten && callsOf(request).length > 0) {
    refuse("The `reasoning_content` in the thinking mode must be passed back to the API.");
  }
}

export function checkGemini(request: ChatRequest): void {
  for (const { id, function: call, extra_content } of callsOf(request)) {
    const signature = extra_content?.google.thought_signature;
    if (!signature) refuse(`Function call \`${call.name}\` is missing a thought_signature.`);
    if (signature !== "skip_thought_signature_validator" && unseal(signature, id) === undefined) {
      refuse("Corrupted thought signature.");
    }
  }
}

/** Fragments that were sent back as they streamed, unmerged, fail here too. */
export function checkOpenrouter(request: ChatRequest): void {
  for (const { text, signature } of assistantsOf(request).flatMap((message) => message.reasoning_details ?? [])) {
    if (unseal(signature ?? "", text ?? "") === undefined) refuse("Invalid `signature` in `reasoning_details`");
  }
}
