// No library and no checks: the least that Node needs for the same requests.
import { INSTRUCTIONS, MODEL, PROMPT, SCHEMA, TOOL } from "../task.mjs";

const { request } = process.getBuiltinModule("node:http");
const encode = (value) => Buffer.from(`,${JSON.stringify(value)}`);
const tools = [{ type: "function", function: { ...TOOL, parameters: SCHEMA } }];
const head = JSON.stringify({
  model: MODEL,
  stream: true,
  tools,
  messages: [{ role: "system", content: INSTRUCTIONS }],
});

const post = (url, body) =>
  new Promise((resolve, reject) => {
    const posting = request(url, { method: "POST" }, (response) => {
      let text = "";
      response.setEncoding("utf8").on("data", (piece) => (text += piece));
      response.on("end", () => resolve(text));
    });
    posting.on("error", reject).end(Buffer.concat(body));
  });

export const prepare =
  ({ baseUrl, lookup, onText }) =>
  async () => {
    const body = [Buffer.from(head.slice(0, -2)), encode({ role: "user", content: PROMPT })];
    for (;;) {
      const events = (await post(`${baseUrl}/chat/completions`, [...body, Buffer.from("]}")])).split("\n\n");
      let [content, call] = ["", undefined];
      for (const event of events.slice(0, -2)) {
        const delta = JSON.parse(event.slice(6)).choices[0]?.delta ?? {};
        if (delta.content) onText(delta.content);
        content += delta.content ?? "";
        if (call && delta.tool_calls) call.function.arguments += delta.tool_calls[0].function.arguments;
        call ??= delta.tool_calls?.[0];
      }
      if (!call) return;
      body.push(encode({ role: "assistant", content, tool_calls: [call] }));
      body.push(encode({ role: "tool", tool_call_id: call.id, content: lookup(JSON.parse(call.function.arguments)) }));
    }
  };
