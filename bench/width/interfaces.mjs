// The ways into Vera. Each call is a new process, and leaves its figures in `place.measured`.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { builtCommand, checkout } from "../../scripts/workflows/scratch.mjs";

const probe = join(import.meta.dirname, "probe.cjs");
const longestMs = 180_000;

/** Times a process from its start until `talk` has its answer. `stop` then ends a server. */
async function measure(place, args, talk, stop) {
  const { cwd, env } = place;
  const began = performance.now();
  const options = { cwd, env, stdio: ["pipe", "pipe", "pipe", "pipe"], timeout: longestMs };
  const child = spawn(process.execPath, ["--require", probe, ...args], options);
  const [exit, complaints, usage] = [once(child, "exit"), text(child.stderr), text(child.stdio[3])];
  const [outcome] = await Promise.allSettled([talk(child, exit)]);
  const wallMs = performance.now() - began;
  stop?.(child);
  const [code, signal] = await exit;
  if (outcome.reason || signal || ![0, 3].includes(code))
    throw new Error(`${outcome.reason ?? ""} It ended with ${signal ?? code}: ${(await complaints).slice(-1000)}`);
  place.measured = { wallMs, ...JSON.parse(await usage) };
  return outcome.value;
}

export const node = (place, ...args) =>
  measure(place, args, async (child, exit) => {
    child.stdin.end();
    return (await Promise.all([text(child.stdout), exit]))[0];
  });

export const command = (place, ...args) => node(place, builtCommand, ...args);
export const json = async (place, ...args) => JSON.parse(await command(place, ...args, "--json"));
export const review = async (place, ...args) =>
  JSON.parse(await node(place, join(checkout, "dist/review.js"), ...args, "--json"));

/** `program` gets the package and `args`. It runs in the other process, so it can use nothing else of its module. */
export async function sdk(place, program, ...args) {
  const entry = JSON.stringify(pathToFileURL(join(checkout, "dist/index.js")));
  const call = `(${program})(await import(${entry}), ...${JSON.stringify(args)})`;
  return JSON.parse(await node(place, "--input-type=module", "-e", `console.log(JSON.stringify(await ${call}))`));
}

/** Calls a tool, and follows a run that is still going when the call returns. */
export function mcp(place, name, input) {
  const talk = async ({ stdin, stdout }) => {
    const lines = createInterface(stdout)[Symbol.asyncIterator]();
    const send = (message) => stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
    let id = 0;
    const ask = async (method, params) => {
      send({ id: ++id, method, params });
      return JSON.parse((await lines.next()).value).result;
    };
    const call = async (name, input) => {
      const { isError, content, structuredContent: data } = await ask("tools/call", { name, arguments: input });
      assert(!isError, content[0].text);
      return ["queued", "running"].includes(data.status) ? call("follow", { runId: data.runId }) : data;
    };
    const clientInfo = { name: "bench", version: "1" };
    await ask("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo });
    send({ method: "notifications/initialized" });
    return call(name, input);
  };
  return measure(place, [builtCommand, "mcp"], talk, ({ stdin }) => stdin.end());
}

export function dashboard(place, path) {
  const talk = async ({ stdout }) => {
    const address = new URL((await createInterface(stdout)[Symbol.asyncIterator]().next()).value);
    const headers = { authorization: `Bearer ${address.searchParams.get("token")}` };
    const response = await fetch(new URL(`/api${path}`, address), { headers });
    assert.equal(response.status, 200);
    return response.json();
  };
  return measure(place, [builtCommand, "ui"], talk, (child) => child.kill());
}
