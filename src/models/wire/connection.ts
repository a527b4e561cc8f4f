import type { Agent, ClientRequest } from "node:http";
import { urlToHttpOptions } from "node:url";
import { getProxyForUrl } from "proxy-from-env";
import { messageOf } from "../../base/errors.ts";
import { ModelError } from "../model-error.ts";

// An import would read every export, and so load Node's WebSocket client, which takes longer than a whole call.
const http = process.getBuiltinModule("node:http");

/** A way to start requests to one address. */
export interface Connection {
  /** For messages: it holds no password or query. */
  origin: string;
  post(length: number): ClientRequest;
}

/** Node lets the process exit over idle sockets. `timeout` closes them before most servers would. */
const keptAlive = { keepAlive: true, maxFreeSockets: 1024, timeout: 50_000 };
const loopback = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** Shared by all adapters, by scheme and proxy. */
const agents = new Map<string, Agent>();

async function proxyAgent(proxy: string): Promise<Agent> {
  if (!URL.canParse(proxy) || !/^https?:/i.test(proxy)) {
    const message = "The proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY must be an http:// or https:// address.";
    throw new ModelError("invalid_request", message);
  }
  const { TunnelAgent } = await import("./tunnel-agent.ts");
  return new TunnelAgent(proxy, keptAlive);
}

function checkHeaders(headers: Record<string, string>): void {
  try {
    for (const [name, value] of Object.entries(headers)) {
      http.validateHeaderName(name);
      http.validateHeaderValue(name, value);
    }
  } catch (error) {
    throw new ModelError("invalid_request", `${messageOf(error)}. Check the provider's key and headers.`);
  }
}

export async function connectTo(url: URL, headers: Record<string, string>): Promise<Connection> {
  checkHeaders(headers);
  const secure = url.protocol === "https:";
  const transport = secure ? process.getBuiltinModule("node:https") : http;
  // A proxy cannot reach a model server on this machine, and few people list one in NO_PROXY.
  const proxy = !secure && loopback.test(url.hostname) ? "" : getProxyForUrl(url);
  const key = `${url.protocol}${proxy}`;
  const agent = agents.get(key) ?? (proxy ? await proxyAgent(proxy) : new transport.Agent(keptAlive));
  agents.set(key, agent);
  const { protocol, hostname, port, path, auth } = urlToHttpOptions(url);
  // As a list, headers are written as they are, and Node adds neither of these two.
  const usual = { host: url.host, ...(auth && { authorization: `Basic ${Buffer.from(auth).toString("base64")}` }) };
  const lines = Object.entries({ ...usual, ...headers }).flat();
  const options = { protocol, hostname, port, path, method: "POST", agent };
  return {
    origin: proxy ? `${url.origin} through the proxy ${new URL(proxy).host}` : url.origin,
    post: (length) => transport.request({ ...options, headers: [...lines, "content-length", `${length}`] }),
  };
}
