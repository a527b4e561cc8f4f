import { once } from "node:events";
import type { Socket } from "node:net";
import { TLSSocket } from "node:tls";
import { HttpsProxyAgent } from "https-proxy-agent";

/**
 * Hands over a tunnel only after its TLS handshake. Node drops a socket that has unread data as poisoned, and a
 * nearby server's half of the handshake is often there already.
 */
export class TunnelAgent extends HttpsProxyAgent<string> {
  override async connect(...args: Parameters<HttpsProxyAgent<string>["connect"]>): Promise<Socket> {
    const socket = await super.connect(...args);
    if (!args[1].secureEndpoint || !(socket instanceof TLSSocket)) return socket;
    const giveUp = () => socket.destroy(new Error("The TLS handshake timed out"));
    await once(socket.once("timeout", giveUp), "secureConnect");
    return socket.off("timeout", giveUp);
  }
}
