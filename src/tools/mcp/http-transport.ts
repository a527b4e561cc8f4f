import { setTimeout as sleep } from "node:timers/promises";
import { INTERNAL_ERROR, isJSONRPCRequest, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

const farewellMs = 1000;

type Send = StreamableHTTPClientTransport["send"];

export class HttpTransport extends StreamableHTTPClientTransport {
  /** Fails a request whose stream ends without an answer. Left alone, it would wait for its time-out. */
  override send(...[message, options]: Parameters<Send>): Promise<void> {
    if (!isJSONRPCRequest(message)) return super.send(message, options);
    const error = { code: INTERNAL_ERROR, message: "the connection broke before the answer came" };
    // The client ignores a second answer to a request.
    const onRequestStreamEnd = () => this.onmessage?.({ jsonrpc: "2.0", id: message.id, error });
    return super.send(message, { onRequestStreamEnd, ...options });
  }

  /** Lets the server free its session. One that does not answer is not waited for. */
  override async close(): Promise<void> {
    await Promise.race([this.terminateSession().catch(() => {}), sleep(farewellMs, undefined, { ref: false })]);
    await super.close();
  }
}
