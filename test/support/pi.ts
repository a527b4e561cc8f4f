import { spawn } from "node:child_process";
import { once } from "node:events";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, vi } from "vitest";
import { startProvider } from "../../src/testing/index.ts";
import { apiKey, builtCommand, checkout, launch } from "./cli.ts";
import { scratch } from "./scratch.ts";

export const piCommand = [process.execPath, join(checkout, "node_modules/.bin/pi")];

const piApis = {
  anthropic: "anthropic-messages",
  "openai-responses": "openai-responses",
  "openai-chat": "openai-completions",
};

/** An entry for `providers` in pi's models.json. `models` are ids, or entries in pi's form. */
export const piProvider = (provider, api, models, key = apiKey) => ({
  api: piApis[api],
  baseUrl: provider.config(api).baseUrl,
  apiKey: key,
  models: models.map((model) => (typeof model === "string" ? { id: model } : model)),
});

/** A prompt that makes the scripted agent of pi call a tool. */
export const use = (tool, input = {}) => `use ${tool} ${JSON.stringify(input)}`;

/** Makes the call that a prompt spells out, and repeats anything else that it is told. */
function obedient({ lastText }) {
  const [, name, input] = /^use (\w+) (.*)$/m.exec(lastText) ?? [];
  return name ? { calls: [{ name, input: JSON.parse(input) }] } : `Heard: ${lastText.split("\n")[0]}`;
}

const fromPi = ({ system }) => system.includes("running inside pi");

/**
 * Real pi with Vera among its packages, a scratch home, a cleared environment and a strict loopback provider.
 * `step` answers the agent steps of workflows. Vera's own config names a model that cannot be called.
 */
export async function pi(
  files,
  { step = () => "Done.", api = "openai-chat", home = {}, config, from = checkout } = {},
) {
  const provider = await startProvider({ script: (request) => (fromPi(request) ? obedient : step)(request), apiKey });
  onTestFinished(() => provider.close());
  const cost = { input: 2, output: 10, cacheRead: 0.2, cacheWrite: 2.5 };
  const compat = { forceAdaptiveThinking: api === "anthropic" || undefined };
  const models = ["main", "other"].map((id) => ({ id, reasoning: true, cost, compat }));
  const settings = { packages: [from], defaultProvider: "mock", defaultModel: "main", defaultThinkingLevel: "low" };
  const HOME = scratch({
    ".pi/agent/settings.json": JSON.stringify({ ...settings, quietStartup: true }),
    ".pi/agent/models.json": JSON.stringify({ providers: { mock: piProvider(provider, api, models, "$MOCK_KEY") } }),
    ".vera/config.json": JSON.stringify({
      sandbox: "off",
      model: "absent/a",
      roles: { worker: "absent/b" },
      ...config,
    }),
    ...home,
  });
  const cwd = scratch(files);
  const env = { PATH: `${dirname(process.execPath)}:${process.env.PATH}`, HOME, PI_OFFLINE: "1", MOCK_KEY: apiKey };
  const vera = (...args) => launch([...builtCommand, ...args], { cwd, env }).done;
  return {
    cwd,
    env,
    provider,
    vera,
    runs: async () => (await vera("runs", "--json")).json,
    ownRequests: () => provider.requests.filter(fromPi),
    stepRequests: () => provider.requests.filter((request) => !fromPi(request)),
    start: (...args) => launch([...piCommand, ...args], { cwd, env }),
    rpc: (...args) => rpc(args, { cwd, env }),
  };
}

function rpc(args, options) {
  const [program, ...words] = piCommand;
  const child = spawn(program, [...words, "--mode", "rpc", ...args], {
    ...options,
    stdio: ["pipe", "pipe", "inherit"],
  });
  const closed = once(child, "close");
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await closed;
  });
  const events = [];
  createInterface(child.stdout).on("line", (line) => events.push(JSON.parse(line)));
  const taken = new Set();
  const send = (message) => child.stdin.write(`${JSON.stringify(message)}\n`);

  /** The first event with these fields that no earlier call has taken. */
  const next = (fields) =>
    vi.waitFor(
      () => {
        const event = events.find(
          (event) => !taken.has(event) && expect.objectContaining(fields).asymmetricMatch(event),
        );
        if (!event) throw new Error(`No ${JSON.stringify(fields)} in ${JSON.stringify(events.slice(-8))}`);
        taken.add(event);
        return event;
      },
      { timeout: 20_000, interval: 10 },
    );
  const prompt = (message) => send({ type: "prompt", message, streamingBehavior: "followUp" });
  /** The result of the next tool call, once the agent rests again. */
  const result = async () => {
    const ended = await next({ type: "tool_execution_end" });
    await vi.waitUntil(() => events.slice(events.indexOf(ended)).some(({ type }) => type === "agent_settled"), 20_000);
    return { text: ended.result.content[0].text, isError: ended.isError, run: ended.result.details?.runs?.[0] };
  };
  return {
    events,
    send,
    next,
    prompt,
    result,
    call(tool, input) {
      prompt(use(tool, input));
      return result();
    },
    async command(text) {
      prompt(text);
      return (await next({ method: "notify" })).message;
    },
  };
}
