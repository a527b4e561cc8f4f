import { clip } from "../../base/text.ts";
import type { Message } from "../../models/types.ts";

/** The only way by which a person's, a model's or a command's words get into a span. */
export interface Content {
  text(text: string | undefined): string | undefined;
  /** As JSON, in the shape of `gen_ai.input.messages`, or with a finish reason, of `gen_ai.output.messages`. */
  messages(messages: readonly Message[], finishReason?: string): string | undefined;
}

/** In characters. The texts of one attribute share it, which keeps a full batch of spans within what collectors take. */
const room = 16_000;
const mostParts = 64;

/** Undefined unless the environment asks for content on spans. */
export function contentFor(env: NodeJS.ProcessEnv, redact: (text: string) => string): Content | undefined {
  const mode = env.OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT?.trim().toLowerCase() ?? "";
  if (!["true", "span_only", "span_and_event"].includes(mode)) return undefined;
  const shorten = (text: string, limit: number) => clip(redact(text), limit);

  function partsOf(message: Message, limit: number): object[] {
    if (message.role === "tool") {
      return message.results
        .slice(0, mostParts)
        .map(({ callId, text }) => ({ type: "tool_call_response", id: callId, response: shorten(text, limit) }));
    }
    const said = message.text ? [{ type: "text", content: shorten(message.text, limit) }] : [];
    if (message.role === "user") return said;
    const calls = message.calls.slice(0, mostParts).map(({ id, name, input, rawInput }) => {
      const json = rawInput ?? JSON.stringify(input ?? null);
      const shown = shorten(json, limit);
      return { type: "tool_call", id, name, arguments: shown === json && rawInput === undefined ? input : shown };
    });
    return [...said, ...calls];
  }

  return {
    text: (text) => text && shorten(text, room),
    messages(all, finishReason) {
      const messages = all.slice(-mostParts);
      if (messages.length === 0) return undefined;
      const limit = Math.floor(room / messages.reduce((sum, message) => sum + sizeOf(message), 0));
      return JSON.stringify(
        messages.map((message) => ({
          role: message.role,
          parts: partsOf(message, limit),
          finish_reason: finishReason,
        })),
      );
    },
  };
}

function sizeOf(message: Message): number {
  if (message.role === "user") return 1;
  return Math.min(message.role === "tool" ? message.results.length : message.calls.length + 1, mostParts);
}
