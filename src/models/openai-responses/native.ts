import type {
  ResponseFunctionToolCall,
  ResponseInputItem,
  ResponseOutputItem,
  ResponseOutputMessage,
} from "openai/resources/responses/responses";
import type { AssistantMessage, ToolCall } from "../types.ts";
import { argumentsOf, isBlank } from "../wire/portable.ts";

type Call = Omit<ResponseFunctionToolCall, "arguments"> & { arguments?: string | undefined };
type Said = Omit<ResponseOutputMessage, "content"> & { content: object[] };

/** A reply's items as they came, less the text and arguments that the message already holds letter for letter. */
interface Native {
  items?: (Call | Said | Exclude<ResponseOutputItem, { type: "function_call" | "message" }>)[];
}

/** What must be kept of a reply beside its text and calls; nothing, where it has no reasoning and no phases. */
export function toNative(output: ResponseOutputItem[], text: string, calls: ToolCall[]): Native | undefined {
  if (output.every((item) => item.type === "function_call" || (item.type === "message" && !item.phase))) return;
  // The server stores nothing, so reasoning cannot go back without its content, nor the other items with their ids.
  if (output.some((item) => item.type === "reasoning" && !item.encrypted_content)) return;
  const waiting = calls.map(argumentsOf);
  const items = output.flatMap((item): NonNullable<Native["items"]> => {
    if (item.type === "function_call") {
      const { arguments: given, ...rest } = item;
      return [{ ...rest, ...(given !== waiting.shift() && { arguments: given }) }];
    }
    if (item.type !== "message") return [item];
    const content = item.content.map((part) => {
      if (part.type !== "output_text" || part.text !== text || isBlank(text)) return part;
      const { text: _, ...rest } = part;
      return rest;
    });
    return [{ ...item, content }];
  });
  return { items };
}

const functionCall = (call: ToolCall): ResponseFunctionToolCall => ({
  type: "function_call",
  call_id: call.id,
  name: call.name,
  arguments: argumentsOf(call),
});

export function itemsOf({ text, calls, native }: AssistantMessage): ResponseInputItem[] {
  const waiting = calls.map(functionCall);
  const kept = (native?.data as Native | undefined)?.items;
  if (!kept) return text ? [{ role: "assistant", content: text }, ...waiting] : waiting;
  const items = kept.flatMap((item): object[] => {
    if (item.type === "function_call") {
      return waiting.splice(0, 1).map((call) => ({ ...item, ...call, arguments: item.arguments ?? call.arguments }));
    }
    if (item.type !== "message") return [item];
    const content = item.content.map((part) => ("refusal" in part ? part : { text, ...part }));
    return [{ ...item, content }];
  }) as ResponseInputItem[];
  items.push(...waiting);
  // Reasoning is refused without the item that it led to.
  while (items.at(-1)?.type === "reasoning") items.pop();
  return items;
}
