import { expect, test } from "vitest";
import { dashboard, send } from "../support/dashboard.ts";
import { scratch } from "../support/scratch.ts";

const empty = () => ({ cwd: scratch(), env: { HOME: scratch() } });

test("every data route refuses no token, a wrong token, a foreign Origin and a foreign Host", async () => {
  const { address, routes, token } = await dashboard(empty());
  const { host, port, search } = new URL(address);
  const refusals = [
    [401, {}],
    [401, { authorization: `${token.authorization}x` }],
    [401, { authorization: token.authorization.slice(0, -1) }],
    [401, { cookie: search.slice(1) }],
    [403, { ...token, origin: "https://site.example" }],
    [403, { ...token, origin: "null" }],
    [403, { ...token, origin: `http://127.0.0.1:${Number(port) + 1}` }],
    [403, { ...token, host: `site.example:${port}` }],
    [403, { ...token, host: `site.example:${port}`, origin: `http://site.example:${port}` }],
  ];
  expect(routes).toEqual(expect.arrayContaining(["GET /api/runs", "POST /api/runs/:id/answer"]));
  for (const route of routes.map((route) => route.replace(/:\w+/g, "0"))) {
    for (const [status, headers] of refusals) {
      const refused = await send(address, route + search, { headers });
      expect([route, headers, refused.status]).toEqual([route, headers, status]);
      expect(refused.headers).not.toHaveProperty("access-control-allow-origin");
    }
    const own = await send(address, route, { headers: { ...token, origin: `http://${host}` } });
    expect([200, 204, 400, 404], route).toContain(own.status);
  }
});

test("it listens on loopback, and its page holds no data, sets no cookie and allows nothing from elsewhere", async () => {
  const place = empty();
  const { address } = await dashboard(place);
  expect(address).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/\?token=[\w-]{32}$/);
  const page = await send(address, "GET /runs/anything");
  expect(page.text).toContain("<title>Vera</title>");
  expect(page.text).not.toContain(place.cwd);
  expect(page.headers).not.toHaveProperty("set-cookie");
  expect(page.headers["content-security-policy"]).toMatch(/^default-src 'none';.*frame-ancestors 'none'/);
  expect(page.headers["content-security-policy"]).not.toMatch(/unsafe|\*|http/);
  expect((await send(address, "GET /", { headers: { host: "site.example" } })).status).toBe(403);
  expect((await send(address, "GET /assets/../../server.ts")).text).toBe(page.text);
});

test("no GET acts, and bad input is refused in words", async () => {
  const { call, post } = await dashboard(empty());
  expect((await call("GET /api/runs/a/cancel")).json.message).toBe("There is no such route.");
  expect((await call("GET /api/runs/..%2F..%2Fa")).status).toBe(404);
  expect((await call("GET /api/runs/a/entries?count=1e9")).json.message).toMatch(/^count: /);
  expect((await post("/runs/a/answer", "{")).json.message).toBe("The body is not JSON.");
  expect((await post("/runs/a/answer", { approved: true })).json.message).toMatch(/^waitId: /);
  expect((await post("/runs/a/answer", { waitId: "a", approved: "no" })).json.message).toMatch(/^approved: /);
  expect((await post("/runs/a/resume", { budget: { usd: -1 } })).json.message).toMatch(/^budget: usd: /);
  expect((await post("/runs/a/resume", { note: "a".repeat(300_000) })).status).toBe(413);
});

test("a port that is taken is named", async () => {
  const port = Number(new URL((await dashboard(empty())).address).port);
  await expect(dashboard(empty(), { port })).rejects.toThrow(`Port ${port} is in use`);
});
