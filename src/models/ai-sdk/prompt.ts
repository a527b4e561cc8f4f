import type { AssistantMessage, Message } from "../types.ts";
import { inputOf, isBlank, labelledText, PortableHistory } from "../wire/portable.ts";
import type { AiSdkModel } from "./detect.ts";
import type { ByProvider } from "./options.ts";

/**
 * A reply's parts in their order, with the metadata that the provider wants back. A text part with no `text` stands for
 * the message's whole text, and a call for its next call.
 */
export type NativePart = { providerOptions?: ByProvider | undefined } & (
  | { type: "text" | "reasoning"; text?: string }
  | { type: "tool-call" }
  | { type: "custom"; kind: string }
);

/** Differs from the name of Vera's own adapter for the same service, which stores reasoning in another form. */
export const nativeOwner = (model: AiSdkModel): string => `ai-sdk:${model.provider}`;

interface Entry {
  role: "system" | Message["role"];
  content: string | object[];
  providerOptions?: ByProvider;
}

/** Providers refuse a request that holds half of a surrogate pair. */
const textPart = (text: string) => ({ type: "text", text: text.toWellFormed() });

function assistantParts({ text, calls, native }: AssistantMessage): object[] {
  const waiting = calls.map((call) => ({
    type: "tool-call",
    toolCallId: call.id,
    toolName: call.name,
    input: inputOf(call),
  }));
  const parts = ((native?.data ?? [{ type: "text" }]) as NativePart[]).flatMap((part): { type: string }[] => {
    if (part.type === "tool-call") return waiting.splice(0, 1).map((call) => ({ ...part, ...call }));
    if (part.type !== "text" || part.text !== undefined) return [part];
    return text ? [{ ...part, ...textPart(text) }] : [];
  });
  parts.push(...waiting);
  // A message may not end with reasoning, and reasoning may not be left out.
  return parts.at(-1)?.type === "reasoning" ? [...parts, textPart("(no reply)")] : parts;
}

/**
 * The conversation as an AI SDK prompt. `mark` goes on the system prompt and on three messages: the last, the last
 * shared one, and the end of the request before, since one turn can add more blocks than a provider looks back over.
 */
export function promptFor(
  model: AiSdkModel,
  system: string,
  messages: readonly Message[],
  mark: ByProvider | undefined,
): Entry[] {
  const history = new PortableHistory(nativeOwner(model));
  const toolNames = new Map<string, string>();
  const contentOf = (message: Message): object[] => {
    if (message.role === "user") return [textPart(message.text)];
    if (message.role === "assistant") {
      for (const { id, name } of message.calls) toolNames.set(id, name);
      return assistantParts(message);
    }
    return message.results.map((result) => ({
      type: "tool-result",
      toolCallId: result.callId,
      toolName: toolNames.get(result.callId),
      output: { type: result.isError ? "error-text" : "text", value: labelledText(result).toWellFormed() },
    }));
  };

  const entries: Entry[] = [];
  const shared: Entry[] = [];
  let tail: Entry | undefined;
  let previousTail: Entry | undefined;
  for (const message of messages) {
    const entry = { role: message.role, content: contentOf(history.next(message)) };
    if (entry.content.length === 0) continue;
    entries.push(entry);
    if (message.role === "user" && message.shared) shared.unshift(entry);
    if (message.role === "assistant") previousTail = tail;
    else tail = entry;
  }

  const lead: Entry[] = isBlank(system) ? [] : [{ role: "system", content: system.toWellFormed() }];
  const wanted = new Set([tail, shared[0], previousTail, ...shared].filter((entry) => entry !== undefined));
  if (mark) for (const entry of [...lead, ...[...wanted].slice(0, 3)]) entry.providerOptions = mark;
  return [...lead, ...entries];
}
