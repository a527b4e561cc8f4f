// A Chat Completions server, as a process of its own. The address says how many turns a run has, and their pace.
// It parses no request, so that it adds as little as it can to any contender's time.
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { MOST_TURNS, RESULT, TEXT } from "./stage/task.mjs";

function event(turn, fields) {
  const head = { id: `chatcmpl-${turn}`, object: "chat.completion.chunk", created: 1, model: "mock" };
  return Buffer.from(`data: ${JSON.stringify({ ...head, ...fields })}\n\n`);
}

function chunksOf(turn, isLast) {
  const chunk = (delta, finish_reason = null) => event(turn, { choices: [{ index: 0, delta, finish_reason }] });
  const call = (fields) => chunk({ tool_calls: [{ index: 0, ...fields }] });
  const words = [chunk({ role: "assistant", content: "" }), ...TEXT.map((content) => chunk({ content }))];
  if (isLast) return [...words, chunk({}, "stop")];
  return [
    ...words,
    call({ id: `call_${turn + 1}_`, type: "function", function: { name: "lookup", arguments: "" } }),
    ...['{"key"', `:"k${turn}"}`].map((part) => call({ function: { arguments: part } })),
    chunk({}, "tool_calls"),
  ];
}

const calling = Array.from({ length: MOST_TURNS }, (_, turn) => chunksOf(turn, false));

function reply(turn, turns, tokens) {
  const usage = {
    prompt_tokens: tokens,
    prompt_tokens_details: { cached_tokens: Math.max(tokens - 600, 0) },
    completion_tokens: 30,
    total_tokens: tokens + 30,
  };
  const chunks = turn + 1 < turns ? calling[turn] : chunksOf(turn, true);
  return [...chunks, event(turn, { choices: [], usage }), "data: [DONE]\n\n"];
}

const server = createServer((request, response) => {
  const [turns, latencyMs, gapMs] = request.url.split("/").slice(1, 4).map(Number);
  let [size, tail] = [0, []];
  request.on("data", (piece) => {
    size += piece.length;
    tail = piece.length > 8192 ? [piece] : [...tail, piece];
  });
  request.on("end", () => {
    const text = Buffer.concat(tail).subarray(-8192).toString();
    const turn = Number.parseInt(text.slice(text.lastIndexOf('"call_') + 6), 10) || 0;
    // Nobody may win by sending less of the conversation.
    if (size < turn * RESULT.length) return void response.writeHead(400).end("The history is incomplete.");
    const send = async () => {
      response.writeHead(200, { "content-type": "text/event-stream" });
      for (const piece of reply(turn, turns, size >> 2)) {
        response.write(piece);
        if (gapMs > 0) await sleep(gapMs);
      }
      response.end();
    };
    if (latencyMs > 0) setTimeout(send, latencyMs);
    else send();
  });
});
server.listen({ port: 0, host: "127.0.0.1", backlog: 4096 }, () => process.send(server.address().port));
process.on("disconnect", () => process.exit());
