import { type Answer, asDelta, type Frame, frame, type Rendering } from "../protocol.ts";
import type { Dialect } from "./dialects.ts";
import type { ChatRequest } from "./request.ts";

function finishOf({ stop }: Answer, dialect: Dialect): string | null {
  if (stop === "failed") return dialect.failedFinish ?? null;
  if (stop === "max_tokens" || stop === "window") return "length";
  return stop === "tool_calls" && !dialect.wholeCalls ? "tool_calls" : "stop";
}

const usageOf = ({ usage }: Answer, dialect: Dialect) => ({
  prompt_tokens: usage.inputTokens,
  completion_tokens: usage.outputTokens,
  total_tokens: usage.inputTokens + usage.outputTokens,
  prompt_tokens_details: { cached_tokens: usage.cacheReadTokens, cache_write_tokens: usage.cacheWriteTokens },
  completion_tokens_details: { reasoning_tokens: usage.reasoningTokens },
  ...dialect.usageFields?.(usage),
});

const callsOf = ({ calls }: Answer, dialect: Dialect) =>
  calls.map(({ id, name, json }) => ({
    id: `call_${id}`,
    type: "function",
    function: { name, arguments: json },
    ...dialect.callFields?.(`call_${id}`),
  }));

const textField = ({ stop }: Answer) => (stop === "refusal" ? "refusal" : "content");

function deltasOf(answer: Answer, dialect: Dialect): object[] {
  const { reasoning, text, pieces } = answer;
  return [
    ...pieces(reasoning).flatMap((piece) => dialect.reasoning?.(piece, false) ?? []),
    ...(reasoning && dialect.reasoningEnd ? [dialect.reasoningEnd(reasoning)] : []),
    ...pieces(text).map((piece) => ({ [textField(answer)]: piece })),
    ...callsOf(answer, dialect)
      .flatMap((call, index): object[] => {
        if (dialect.wholeCalls) return [call];
        const fragments = pieces(call.function.arguments).map((piece) => ({ index, function: { arguments: piece } }));
        return [{ index, ...call, function: { ...call.function, arguments: "" } }, ...fragments];
      })
      .map((call) => ({ tool_calls: [call] })),
  ];
}

export function render(answer: Answer, request: ChatRequest, dialect: Dialect): Rendering {
  const head = { id: `chatcmpl-${answer.id}`, created: answer.created, model: request.model };
  const finish = finishOf(answer, dialect);
  const usage = usageOf(answer, dialect);
  const calls = callsOf(answer, dialect);
  const message = {
    role: "assistant",
    content: null,
    refusal: null,
    ...((answer.text || calls.length === 0) && { [textField(answer)]: answer.text }),
    ...(answer.reasoning && dialect.reasoning?.(answer.reasoning, true)),
    ...(calls.length > 0 && { tool_calls: calls }),
  };

  const choices = (fields: object, finish_reason: string | null) => [
    { index: 0, ...fields, logprobs: null, finish_reason },
  ];
  const chunk = (fields: object) => frame({ ...head, object: "chat.completion.chunk", ...fields });
  const deltaChunk = (delta: object) => chunk({ choices: choices({ delta }, null) });
  const usageFollows = request.stream_options?.include_usage && !dialect.usageOnFinish;
  const done: Frame = { text: "data: [DONE]\n\n" };
  return {
    body: { ...head, object: "chat.completion", choices: choices({ message }, finish), usage },
    frames: () => [
      ...(dialect.comment ? [{ text: `: ${dialect.comment}\n\n` }] : []),
      deltaChunk({ role: "assistant", content: "" }),
      ...deltasOf(answer, dialect).map((delta) => asDelta(deltaChunk(delta))),
      chunk({ choices: choices({ delta: {} }, finish), ...(dialect.usageOnFinish && { usage }) }),
      ...(usageFollows ? [chunk({ choices: [], usage })] : []),
      done,
    ],
    openingFrames: 1,
    // Inside a stream an error is never wrapped in an array.
    errorFrames: (problem) => [frame([dialect.errorBody(problem)].flat()[0]), done],
  };
}
