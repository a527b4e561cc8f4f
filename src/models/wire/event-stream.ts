import type { ClientRequest, IncomingMessage } from "node:http";
import { StringDecoder } from "node:string_decoder";
import { createParser } from "eventsource-parser";
import { ModelError } from "../model-error.ts";
import type { Connection } from "./connection.ts";
import { connectionFailure, responseFailure } from "./failure.ts";

const errorBodyLimit = 64 * 1024;
/** A terminal event can repeat the whole reply and the tools. None comes near this. */
const eventLimit = 32 * 1024 * 1024;
/** How long to wait, after the terminal event, for the end of the response that makes its socket reusable. */
const lingerMs = 250;

interface Post<Result> {
  body: readonly Buffer[];
  idleTimeoutMs: number;
  signal: AbortSignal | undefined;
  /** Takes each event's data, and gives a result for the terminal one. What it throws ends the exchange. */
  read(data: string): Result | undefined;
}

/** Posts a body and reads the server-sent events of the response, up to the terminal one. */
export function postForEvents<Result>(connection: Connection, post: Post<Result>): Promise<Result> {
  return new Promise((resolve, reject) => new Exchange(connection, post, { resolve, reject }));
}

/** The model may have been reasoning unseen. */
const brokenOff = (message: string) => new ModelError("transient", message, { mayBeBilled: true });

type Outcome<Result> = { resolve(result: Result): void; reject(error: unknown): void };

class Exchange<Result> {
  readonly #post: Post<Result>;
  readonly #request: ClientRequest;
  /** Undefined once it is settled. */
  #outcome: Outcome<Result> | undefined;
  #response: IncomingMessage | undefined;
  #result: Result | undefined;
  #timer: NodeJS.Timeout;

  constructor(connection: Connection, post: Post<Result>, outcome: Outcome<Result>) {
    const { body, signal, idleTimeoutMs } = post;
    signal?.throwIfAborted();
    const request = connection.post(body.reduce((length, piece) => length + piece.length, 0));
    this.#post = post;
    this.#request = request;
    this.#outcome = outcome;
    this.#timer = setTimeout(() => {
      this.#stop(brokenOff(`${connection.origin} sent nothing for ${idleTimeoutMs / 1000} s.`));
    }, idleTimeoutMs);
    signal?.addEventListener("abort", this);
    // After the response has begun, its own "close" tells what a broken connection cost.
    request.on("error", (error) => this.#response || this.#stop(connectionFailure(error, connection.origin)));
    request.on("response", (response) => this.#onResponse(response));
    request.cork();
    for (const piece of body) request.write(piece);
    request.end();
  }

  /** The signal has aborted. */
  handleEvent(): void {
    this.#stop(this.#post.signal?.reason);
  }

  #onResponse(response: IncomingMessage): void {
    this.#response = response;
    // llama.cpp offers to keep the connection, then closes it after a stream, just as the next request goes out.
    if (response.headers.server === "llama.cpp") this.#request.shouldKeepAlive = false;
    if (response.statusCode === 200 && /^text\/event-stream/i.test(response.headers["content-type"] ?? ""))
      this.#readEvents(response);
    else this.#readFailure(response);
  }

  #readEvents(response: IncomingMessage): void {
    const decoder = new StringDecoder();
    const parser = createParser({
      maxBufferSize: eventLimit,
      onEvent: ({ data }) => {
        if (data && this.#outcome) this.#result ??= this.#post.read(data);
      },
      onError({ type }) {
        if (type === "max-buffer-size-exceeded") throw new ModelError("protocol", "An event is larger than 32 MB.");
      },
    });
    // Unlike "data", this takes all the events that have come at once.
    response.on("readable", () => {
      const wasWhole = this.#result !== undefined;
      try {
        for (let bytes: Buffer | null = response.read(); bytes; bytes = response.read())
          if (this.#outcome && this.#result === undefined) parser.feed(decoder.write(bytes));
      } catch (error) {
        return this.#stop(error);
      }
      if (!this.#outcome || wasWhole || response.complete) return;
      if (this.#result === undefined) return void this.#timer.refresh();
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.#stop(), lingerMs);
    });
    response.on("close", () => {
      // The request has outlived collections by now, and would take all that these hold along to the old generation.
      response.removeAllListeners("readable").removeAllListeners("close");
      this.#settle(() => brokenOff("The stream ended before the reply was complete."));
    });
  }

  #readFailure(response: IncomingMessage): void {
    let text = "";
    const failure = () => responseFailure(response.statusCode ?? 0, response.headers, text);
    response.setEncoding("utf8").on("data", (chunk: string) => {
      text += chunk;
      if (text.length > errorBodyLimit) this.#stop(failure());
    });
    response.on("close", () => this.#settle(failure));
  }

  #stop(error?: unknown): void {
    this.#settle(() => error);
    this.#request.destroy();
  }

  /** Once the terminal event has come, nothing that happens to the connection takes the result away. */
  #settle(failure: () => unknown): void {
    const outcome = this.#outcome;
    this.#outcome = undefined;
    clearTimeout(this.#timer);
    this.#post.signal?.removeEventListener("abort", this);
    if (this.#result === undefined) outcome?.reject(failure());
    else outcome?.resolve(this.#result);
  }
}
