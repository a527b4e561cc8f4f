import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { startDashboard } from "../../src/dashboard/server.ts";
import { Runs } from "../../src/index.ts";

/** A request with exactly these headers, which `fetch` does not allow. */
export async function send(address, route, { headers = {}, body } = {}) {
  const [method, path] = route.split(" ");
  const sent = request(address, { method, path, headers, agent: false });
  const [response] = await once(sent.end(typeof body === "object" ? JSON.stringify(body) : body), "response");
  const said = await text(response);
  const json = response.headers["content-type"]?.includes("json") ? JSON.parse(said) : undefined;
  return { status: response.statusCode, headers: response.headers, text: said, json };
}

/** The server, in this process. `resumed` collects what it asks the command line to go on with. */
export async function dashboard({ cwd, env }, options = {}) {
  const resumed = [];
  const { address, routes, close } = await startDashboard({
    runs: new Runs({ cwd, env }),
    port: 0,
    page: fileURLToPath(new URL("../../src/dashboard/client/public", import.meta.url)),
    host: "cli",
    resume: async (...call) => void resumed.push(call),
    ...options,
  });
  onTestFinished(close);
  const token = { authorization: `Bearer ${new URL(address).searchParams.get("token")}` };
  const call = (route, { headers, body } = {}) => send(address, route, { headers: { ...token, ...headers }, body });
  return {
    address,
    routes,
    token,
    resumed,
    call,
    get: async (path) => (await call(`GET /api${path}`)).json,
    post: (path, body = {}) => call(`POST /api${path}`, { body }),
  };
}
