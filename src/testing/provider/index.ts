import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import { createServer as createTlsServer, type ServerOptions } from "node:https";
import type { AddressInfo } from "node:net";
import type { Api, ProviderSettings } from "../../models/settings.ts";
import { anthropic } from "./anthropic/index.ts";
import type { DialectName } from "./chat/dialects.ts";
import { chat } from "./chat/index.ts";
import { responses } from "./responses/index.ts";
import { type BilledUsage, type ProviderRequest, type Rejection, Service, type ServiceOptions } from "./service.ts";

export interface ProviderOptions extends ServiceOptions {
  /** Whose Chat Completions to serve. `generic`, the default, has only the rules that all of them share. */
  dialect?: DialectName;
  /** Refuse model ids that the real service does not have. By default they get the rules of its newest model. */
  knownModelsOnly?: boolean;
  /** Serve HTTPS with these options, such as `key` and `cert`. */
  tls?: ServerOptions;
  /** A free one by default. */
  port?: number;
}

export interface Provider extends AsyncDisposable {
  /** The origin, without `/v1`. */
  readonly url: string;
  /** The requests that reached the script, oldest first. */
  readonly requests: ProviderRequest[];
  readonly rejections: Rejection[];
  /** Totals over the replies that have started. */
  readonly usage: BilledUsage & { calls: number };
  /** An entry for `providers` in Vera's config. */
  config(api: Api, settings?: ProviderSettings): ProviderSettings & { api: Api; baseUrl: string };
  /** Throws if a request was rejected, or a list of the script did not get exactly as many calls as it has entries. */
  assertDone(): void;
  /** Stops listening and drops open connections. */
  close(): Promise<void>;
}

const host = "127.0.0.1";

/** Serves the three model APIs on loopback: as strict as the real services, with replies from a script. */
export async function startProvider(options: ProviderOptions): Promise<Provider> {
  const { dialect = "generic", knownModelsOnly = false, tls, port = 0 } = options;
  const service = new Service(options);
  const { requests, rejections, usage } = service;
  const routes = new Map([
    ["POST /v1/messages", anthropic(knownModelsOnly)],
    ["POST /v1/responses", responses(knownModelsOnly)],
    ["POST /v1/chat/completions", chat(dialect, knownModelsOnly)],
  ]);

  const listener: RequestListener = (request, response) => {
    const route = `${request.method} ${request.url?.split("?")[0]}`;
    const protocol = routes.get(route);
    if (protocol) return void service.serve(protocol, request, response);
    const message = `There is no ${route}. This provider serves ${[...routes.keys()].join(", ")}.`;
    rejections.push({ api: undefined, status: 404, message });
    response.writeHead(404, { "content-type": "application/json" }).end(JSON.stringify({ error: { message } }));
  };
  const server = tls ? createTlsServer(tls, listener) : createServer(listener);
  // Closing an idle connection can race with the client's next request, which would be a fault that nobody scripted.
  server.keepAliveTimeout = 0;
  await once(server.listen({ host, port, backlog: 4096 }), "listening");
  const url = `${tls ? "https" : "http"}://${host}:${(server.address() as AddressInfo).port}`;

  const close = () =>
    new Promise<void>((resolve) => {
      server.close(() => resolve());
      server.closeAllConnections();
    });
  return {
    url,
    requests,
    rejections,
    usage,
    config: (api, settings) => ({ ...settings, api, baseUrl: api === "anthropic" ? url : `${url}/v1` }),
    assertDone() {
      const lines = rejections.map(({ status, message }) => `A request was rejected with ${status}: ${message}`);
      if (lines.length > 0) throw new Error(lines.join("\n"));
      service.player.assertDone();
    },
    close,
    [Symbol.asyncDispose]: close,
  };
}
