import type { IncomingMessage } from "node:http";
import { createParser } from "eventsource-parser";
import { ModelError } from "../model-error.ts";
import type { Connection } from "./connection.ts";
import { connectionFailure, responseFailure } from "./failure.ts";

const errorBodyLimit = 64 * 1024;
/** A terminal event can repeat the whole reply and the tools. None comes near this. */
const eventLimit = 32 * 1024 * 1024;
/** How long to wait, after the terminal event, for the end of the response that makes its socket reusable. */
const lingerMs = 250;

interface Exchange<Result> {
  body: readonly Buffer[];
  idleTimeoutMs: number;
  signal: AbortSignal | undefined;
  /** Takes each event's data, and gives a result for the terminal one. What it throws ends the exchange. */
  read(data: string): Result | undefined;
}

/** Posts a body and reads the server-sent events of the response, up to the terminal one. */
export function postForEvents<Result>(connection: Connection, exchange: Exchange<Result>): Promise<Result> {
  const { body, signal, idleTimeoutMs } = exchange;
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const request = connection.post(body.reduce((length, piece) => length + piece.length, 0));
    let result: Result | undefined;
    let settled = false;
    let responded = false;
    let timer = setTimeout(() => {
      stop(new ModelError("transient", `${connection.origin} sent nothing for ${idleTimeoutMs / 1000} s.`));
    }, idleTimeoutMs);

    /** Once the terminal event has come, nothing that happens to the connection takes the result away. */
    function settle(failure: () => unknown) {
      if (settled) return;
      settled = true;
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
      if (result === undefined) reject(failure());
      else resolve(result);
    }
    function stop(error?: unknown) {
      settle(() => error);
      request.destroy();
    }
    function abort() {
      stop(signal?.reason);
    }

    function readEvents(response: IncomingMessage) {
      const parser = createParser({
        maxBufferSize: eventLimit,
        onEvent({ data }) {
          if (data && !settled) result ??= exchange.read(data);
        },
        onError({ type }) {
          if (type === "max-buffer-size-exceeded") throw new ModelError("protocol", "An event is larger than 32 MB.");
        },
      });
      response.on("data", (chunk: string) => {
        if (settled || result !== undefined) return;
        timer.refresh();
        try {
          parser.feed(chunk);
        } catch (error) {
          return stop(error);
        }
        if (result === undefined || settled) return;
        clearTimeout(timer);
        timer = setTimeout(stop, lingerMs);
      });
      response.on("close", () => {
        settle(() => new ModelError("transient", "The stream ended before the reply was complete."));
      });
    }

    function readFailure(response: IncomingMessage) {
      let text = "";
      const failure = () => responseFailure(response.statusCode ?? 0, response.headers, text);
      response.on("data", (chunk: string) => {
        text += chunk;
        if (text.length > errorBodyLimit) stop(failure());
      });
      response.on("close", () => settle(failure));
    }

    signal?.addEventListener("abort", abort);
    // After the response has begun, its own "close" tells what a broken connection cost.
    request.on("error", (error) => responded || stop(connectionFailure(error, connection.origin)));
    request.on("response", (response) => {
      responded = true;
      response.setEncoding("utf8");
      // llama.cpp offers to keep the connection, then closes it after a stream, just as the next request goes out.
      if (response.headers.server === "llama.cpp") request.shouldKeepAlive = false;
      const streams =
        response.statusCode === 200 && /^text\/event-stream/i.test(response.headers["content-type"] ?? "");
      if (streams) readEvents(response);
      else readFailure(response);
    });
    request.cork();
    for (const piece of body) request.write(piece);
    request.end();
  });
}
