import { execFile } from "node:child_process";
import { connect } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { scratch } from "../support/scratch.ts";
import { selfSigned } from "./certificate.ts";
import { ask, saying, serve, streaming } from "./loopback.ts";

const tls = selfSigned();
const program = `
  import { AnthropicAdapter } from ${JSON.stringify(new URL("../../src/adapters.ts", import.meta.url))};
  const adapter = new AnthropicAdapter({ apiKey: process.env.ANTHROPIC_API_KEY });
  const call = () => adapter.complete(${JSON.stringify(ask())});
  console.log(await call().then(call).then((reply) => reply.message.text, (error) => error.kind + " " + error.message));
`;

/** Makes two calls in a process of its own, which must then end although the server keeps the connection open. */
async function callTwice(target, variables) {
  const home = scratch({ "ca.pem": tls.cert });
  const trusted = { NODE_EXTRA_CA_CERTS: join(home, "ca.pem") };
  const env = { HOME: home, ANTHROPIC_API_KEY: "sk-test", ANTHROPIC_BASE_URL: target.url, ...trusted, ...variables };
  const args = ["--input-type=module", "--eval", program];
  return (await promisify(execFile)(process.execPath, args, { env, timeout: 40_000 })).stdout.trim();
}

async function startTarget(secure) {
  const target = await serve(streaming(saying.anthropic("Hi")), secure && tls);
  const sockets = [];
  target.server.keepAliveTimeout = 0;
  target.server.on("connection", (socket) => sockets.push(socket));
  return { ...target, sockets };
}

/** Tunnels to `target` only, whatever it is asked for. */
async function startProxy(target, status = "200 OK") {
  const proxy = await serve(() => {});
  const tunnels = [];
  proxy.server.on("connect", (request, socket) => {
    tunnels.push({ to: request.url, credentials: request.headers["proxy-authorization"] });
    socket.on("error", () => {}).write(`HTTP/1.1 ${status}\r\n\r\n`);
    if (status !== "200 OK") return socket.resume().end();
    socket.pipe(connect(target.port, "127.0.0.1").on("error", () => {})).pipe(socket);
  });
  return { url: proxy.url.replace("//", "//me:pass@"), tunnels };
}

test("HTTPS_PROXY carries both calls through one tunnel", async () => {
  const target = await startTarget(true);
  const proxy = await startProxy(target);
  expect(await callTwice(target, { HTTPS_PROXY: proxy.url })).toBe("Hi");
  expect(proxy.tunnels).toEqual([{ to: `127.0.0.1:${target.port}`, credentials: `Basic ${btoa("me:pass")}` }]);
  expect(target.requests).toHaveLength(2);
});

test.each([
  ["a host in NO_PROXY", true, { NO_PROXY: "127.0.0.1" }],
  ["plain HTTP to this machine", false, {}],
])("%s goes direct, over one connection", async (_, secure, variables) => {
  const target = await startTarget(secure);
  const proxy = await startProxy(target);
  expect(await callTwice(target, { HTTPS_PROXY: proxy.url, HTTP_PROXY: proxy.url, ...variables })).toBe("Hi");
  expect([proxy.tunnels.length, target.sockets.length]).toEqual([0, 1]);
});

test("a proxy's refusal is reported as the proxy's", async () => {
  const target = await startTarget(true);
  const proxy = await startProxy(target, "407 Proxy Authentication Required");
  expect(await callTwice(target, { HTTPS_PROXY: proxy.url })).toMatch(/^auth .*407.*proxy/);
});

test("an unknown certificate is a lasting failure that names the cure", async () => {
  const target = await startTarget(true);
  expect(await callTwice(target, { NODE_EXTRA_CA_CERTS: undefined })).toMatch(/^protocol .*NODE_EXTRA_CA_CERTS/);
  expect(target.requests).toEqual([]);
});
