import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { getMimeType } from "hono/utils/mime";
import { codeOf, messageOf, UsageError } from "../base/errors.ts";
import { Board } from "../sdk/chronicle/board.ts";
import type { Runs } from "../sdk/runs.ts";
import { actions } from "./actions.ts";
import type { Desk } from "./desk.ts";
import { needsToken, ownOrigin, strictHeaders } from "./guard.ts";
import { views } from "./views.ts";

export interface DashboardOptions extends Omit<Desk, "board"> {
  runs: Runs;
  /** 0 takes a free one. */
  port: number;
  /** The folder of the built page. */
  page: string;
}

export interface Dashboard {
  /** With the token. */
  address: string;
  /** Each route that needs the token, such as `GET /api/runs`. */
  routes: string[];
  close(): Promise<void>;
}

/** The page's files hold no data and need no token. They are read once, so no request can name a path. */
function pageOf(folder: string) {
  const app = new Hono();
  for (const name of readdirSync(folder)) {
    const content = readFileSync(join(folder, name), "utf8");
    const headers = { "Content-Type": getMimeType(name) ?? "text/plain", "Cache-Control": "no-cache" };
    app.get(`/assets/${name}`, (c) => c.body(content, 200, headers));
  }
  const html = readFileSync(join(folder, "index.html"), "utf8");
  return app.get("*", (c) => c.html(html, 200, { "Cache-Control": "no-store" }));
}

/** Serves the runs of one workspace or cluster on the loopback interface. */
export async function startDashboard({ runs, port, page, ...steering }: DashboardOptions): Promise<Dashboard> {
  const token = randomBytes(24).toString("base64url");
  const desk = { board: new Board(runs), ...steering };
  const api = new Hono().route("/", views(desk)).route("/", actions(desk));
  const ownPort = (): number => (server.address() as AddressInfo).port;
  const app = new Hono()
    .use(strictHeaders, ownOrigin(ownPort))
    .use("/api/*", needsToken(token))
    .route("/api", api)
    .all("/api/*", (c) => c.json({ message: "There is no such route." }, 404))
    .route("/", pageOf(page))
    .onError((error, c) => {
      const unknown = codeOf(error) === "unknown_run" || codeOf(error) === "unknown_entry";
      return c.json({ message: messageOf(error) }, unknown ? 404 : error instanceof UsageError ? 400 : 500);
    });

  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  await once(server.listen(port, "127.0.0.1"), "listening").catch((cause) => {
    const why = codeOf(cause) === "EADDRINUSE" ? "is in use" : `cannot be used (${codeOf(cause)})`;
    throw new UsageError("bad_port", `Port ${port} ${why}. Choose another, or leave --port out.`, { cause });
  });
  // The list is read while the browser starts. A failure shows when the page asks for it.
  desk.board.list().catch(() => {});
  return {
    address: `http://127.0.0.1:${ownPort()}/?token=${token}`,
    routes: api.routes.filter(({ path }) => !path.includes("*")).map(({ method, path }) => `${method} /api${path}`),
    async close() {
      server.close();
      server.closeAllConnections();
      await once(server, "close");
    },
  };
}
