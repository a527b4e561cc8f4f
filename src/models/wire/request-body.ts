import type { Message, ModelRequest } from "../types.ts";
import type { Endpoint } from "./endpoint.ts";
import { toJson } from "./json.ts";
import type { Layout, Protocol, Settings } from "./protocol.ts";
import { Transcript } from "./transcript.ts";

/** The start of a body, up to the first message of the conversation. */
interface Head {
  settings: Settings;
  layout: Layout;
  bytes: Buffer;
}

const end = Buffer.from("]}");

const sameSettings = (a: Settings, b: Settings) =>
  a.model === b.model &&
  a.system === b.system &&
  a.toolChoice === b.toolChoice &&
  a.output === b.output &&
  a.effort === b.effort &&
  a.maxOutputTokens === b.maxOutputTokens &&
  a.tools.length === b.tools.length &&
  a.tools.every((tool, index) => tool === b.tools[index]);

/** Makes a function that writes request bodies, encoding only what an earlier request of the conversation lacked. */
export function bodyWriter(protocol: Protocol, endpoint: Endpoint) {
  /** Filed under the conversation's last message, so that it is freed with the conversation. */
  const conversations = new WeakMap<Message, { head: Head; transcript: Transcript }>();

  function headFor({ messages: _, ...request }: ModelRequest): Head {
    const settings = { ...request, tools: [...request.tools] };
    const layout = protocol.layout(settings, endpoint);
    const json = toJson({ ...layout.fields, [layout.list]: layout.lead });
    return { settings, layout, bytes: Buffer.from(json.slice(0, -end.length)) };
  }

  function takeEarlier(messages: readonly Message[]) {
    const key = messages.findLast((message) => conversations.has(message));
    if (!key) return undefined;
    const earlier = conversations.get(key);
    conversations.delete(key);
    return earlier;
  }

  return (request: ModelRequest): { body: Buffer[]; layout: Layout } => {
    const { messages } = request;
    const earlier = takeEarlier(messages);
    const head = earlier && sameSettings(earlier.head.settings, request) ? earlier.head : headFor(request);
    const { layout } = head;
    const goesOn = earlier?.head.settings.model === request.model && earlier.transcript.leadsTo(messages, layout);
    const transcript = goesOn ? earlier.transcript : new Transcript(endpoint.provider);
    transcript.extend(messages, layout);
    const last = messages.at(-1);
    if (last) conversations.set(last, { head, transcript });
    return { body: [head.bytes, ...transcript.pieces(layout), end], layout };
  };
}
