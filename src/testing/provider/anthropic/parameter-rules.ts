import type { IncomingHttpHeaders } from "node:http";
import { refuse } from "../refusal.ts";
import type { Claude } from "./models.ts";
import type { MessagesRequest } from "./request.ts";

const currentVersion = "2026-10-21";
const versions = [currentVersion, "2023-06-01"];
const bindingBeta = "thinking-binding-controls-2026-08-01";
const samplingDefaults = { temperature: 1, top_p: 1, top_k: undefined };

export const usesCurrentVersion = (headers: IncomingHttpHeaders) => headers["anthropic-version"] === currentVersion;

export function checkParameters(request: MessagesRequest, headers: IncomingHttpHeaders, model: Claude): void {
  if (!versions.includes(String(headers["anthropic-version"]))) {
    refuse(`anthropic-version: header is required, and must be one of ${versions.join(", ")}`);
  }
  if (request.max_tokens > model.maxOutputTokens) {
    refuse(`max_tokens: ${request.max_tokens} > ${model.maxOutputTokens}, the maximum for ${request.model}`);
  }
  for (const name of ["temperature", "top_p", "top_k"] as const) {
    if (request[name] === undefined) continue;
    if (usesCurrentVersion(headers)) refuse(`${name}: Extra inputs are not permitted`);
    if (model.version >= 4.7 && request[name] !== samplingDefaults[name]) {
      refuse(`\`${name}\` is deprecated for this model.`);
    }
  }
  if (request.thinking?.block_binding && !headers["anthropic-beta"]?.includes(bindingBeta)) {
    refuse(`thinking.block_binding: requires the beta ${bindingBeta}`);
  }
  checkThinking(request, model);
  checkToolChoice(request, model);
}

function checkThinking({ thinking, output_config: { effort }, max_tokens }: MessagesRequest, model: Claude): void {
  if (effort && !model.takesEffort) refuse("This model does not support the effort parameter.");
  if (!thinking) return;
  const aboveHigh = effort === "xhigh" || effort === "max";
  const supported = {
    adaptive: model.version >= 4.6,
    enabled: model.version <= 4.6,
    disabled: !model.alwaysThinks && !(aboveHigh && model.thinksAboveHighEffort),
  };
  if (!supported[thinking.type]) refuse(`"thinking.type.${thinking.type}" is not supported for this model and effort.`);
  if ((thinking.type === "enabled") !== (thinking.budget_tokens !== undefined)) {
    refuse('thinking.budget_tokens: required with the type "enabled", and not permitted with any other');
  }
  if (max_tokens <= (thinking.budget_tokens ?? 0))
    refuse("`max_tokens` must be greater than `thinking.budget_tokens`.");
}

function checkToolChoice({ tool_choice: choice, tools, thinking }: MessagesRequest, model: Claude): void {
  const names = new Set(tools.map(({ name }) => name));
  if (names.size < tools.length) refuse("tools: Tool names must be unique.");
  if (choice?.type !== "any" && choice?.type !== "tool") return;
  if (!model.takesForcedTool) refuse('tool_choice: type "tool" and "any" are not supported for this model.');
  if (thinking?.type === "enabled") refuse("Thinking may not be enabled when tool_choice forces tool use.");
  if (choice.type === "tool" && !names.has(choice.name ?? "")) refuse(`Tool '${choice.name}' not found in tools.`);
}
