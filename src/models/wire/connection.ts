import http from "node:http";
import { urlToHttpOptions } from "node:url";
import { getProxyForUrl } from "proxy-from-env";
import { ModelError } from "../model-error.ts";

/** A way to start requests to one address. */
export interface Connection {
  /** For messages: it holds no password or query. */
  origin: string;
  post(headers: http.OutgoingHttpHeaders): http.ClientRequest;
}

/** Node lets the process exit over idle sockets. `timeout` closes them before most servers would. */
const KEEP_ALIVE = { keepAlive: true, maxFreeSockets: 1024, timeout: 50_000 };
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** Shared by all adapters, by scheme and proxy. */
const agents = new Map<string, http.Agent>();

async function proxyAgent(proxy: string): Promise<http.Agent> {
  if (!URL.canParse(proxy) || !/^https?:/i.test(proxy)) {
    const message = "The proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY must be an http:// or https:// address.";
    throw new ModelError("invalid_request", message);
  }
  const { HttpsProxyAgent } = await import("https-proxy-agent");
  return new HttpsProxyAgent(proxy, KEEP_ALIVE);
}

export async function connectTo(url: URL): Promise<Connection> {
  const secure = url.protocol === "https:";
  const transport = secure ? await import("node:https") : http;
  // A proxy cannot reach a model server on this machine, and few people list one in NO_PROXY.
  const proxy = !secure && LOOPBACK.test(url.hostname) ? "" : getProxyForUrl(url);
  const key = `${url.protocol}${proxy}`;
  const agent = agents.get(key) ?? (proxy ? await proxyAgent(proxy) : new transport.Agent(KEEP_ALIVE));
  agents.set(key, agent);
  const options = { ...urlToHttpOptions(url), method: "POST", agent };
  return {
    origin: proxy ? `${url.origin} through the proxy ${new URL(proxy).host}` : url.origin,
    post: (headers) => transport.request({ ...options, headers }),
  };
}
