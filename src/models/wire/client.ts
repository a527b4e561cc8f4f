import { ModelError } from "../model-error.ts";
import type { Delta, ModelAdapter } from "../types.ts";
import { connectTo } from "./connection.ts";
import type { Endpoint } from "./endpoint.ts";
import { postForEvents } from "./event-stream.ts";
import { presentable } from "./failure.ts";
import type { Protocol, Reader } from "./protocol.ts";
import { asText, credible, withEffort } from "./reply.ts";
import { bodyWriter } from "./request-body.ts";

function readEvent(reader: Reader, data: string) {
  try {
    return reader.read(data);
  } catch (error) {
    if (error instanceof ModelError) throw error;
    // Broken JSON is damage on the way. Whole JSON of the wrong shape would be the same next time.
    throw new ModelError(error instanceof SyntaxError ? "transient" : "protocol", `An event cannot be read: ${data}`);
  }
}

/** Joins a protocol to a server. Each call of the result is one try. */
export async function createClient(protocol: Protocol, endpoint: Endpoint): Promise<ModelAdapter["complete"]> {
  const { provider, idleTimeoutMs } = endpoint;
  const url = new URL(endpoint.baseUrl);
  url.pathname = protocol.path(url.pathname.replace(/\/+$/, ""));
  const headers = {
    "content-type": "application/json",
    accept: "text/event-stream",
    "user-agent": "vera",
    ...protocol.headers,
    ...endpoint.headers,
  };
  const connection = await connectTo(url, headers);
  const write = bodyWriter(protocol, endpoint);

  return async (request, { signal, onStart, onDelta } = {}) => {
    const { body, layout } = write(request);
    // Deltas are handed over between events, so that a listener's own error is not taken for the server's.
    const deltas: Delta[] = [];
    const reader = protocol.reader({
      provider,
      model: request.model,
      emit: (type, delta) => onDelta && delta && deltas.push({ type, delta: asText(delta) }),
      restore: layout.restore ?? ((text) => text),
    });
    let started = false;
    const read = (data: string) => {
      const reply = readEvent(reader, data);
      if (!started) onStart?.();
      started = true;
      for (const delta of deltas.splice(0)) onDelta?.(delta);
      return reply;
    };
    try {
      const reply = await postForEvents(connection, { body, idleTimeoutMs, signal, read });
      return withEffort(reply, request.effort, layout.effort);
    } catch (error) {
      if (signal?.aborted || !(error instanceof ModelError)) throw error;
      throw presentable(error, endpoint, request.model, credible(reader.usage()), reader.hasOutput());
    }
  };
}
