import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { startProvider } from "../../src/testing/index.ts";
import { check, files, goal, honestScript } from "./goal.ts";
import { scratch, writeFiles } from "./scratch.ts";

export const checkout = fileURLToPath(new URL("../..", import.meta.url));
export const builtCommand = [process.execPath, join(checkout, "dist/cli.js")];
export const everythingServer = join(checkout, "node_modules/@modelcontextprotocol/server-everything/dist/index.js");
export const apiKey = "sk-loopback-0123456789abcdef";

/** Starts a program. `done` gives its exit code and output, and `json`, its output parsed. */
export function launch([program, ...args], { input = "", ...options }) {
  const child = spawn(program, args, options);
  onTestFinished(() => void child.kill("SIGKILL"));
  child.stdin.on("error", () => {}).end(input);
  const done = Promise.all([once(child, "close"), text(child.stdout), text(child.stderr)]).then(
    ([[code], stdout, stderr]) => ({
      code,
      stdout,
      stderr,
      get json() {
        return JSON.parse(stdout);
      },
    }),
  );
  return { child, done };
}

/** The built command, with a scratch home, a cleared environment, and a strict loopback provider that plays `script`. */
export async function cli(
  script = {},
  { cwd = scratch(files), api = "openai-chat", command = builtCommand, config, path = process.env.PATH } = {},
) {
  const provider = await startProvider({ script: { ...honestScript(), ...script }, apiKey });
  onTestFinished(() => provider.close());
  const env = { PATH: path, HOME: scratch(), MOCK_KEY: apiKey };
  const settings = {
    providers: { mock: provider.config(api, { apiKeyEnv: "MOCK_KEY" }) },
    model: "mock/worker",
    roles: { planner: "mock/planner", challenger: "mock/challenger" },
    sandbox: "off",
    ...config,
  };
  writeFiles(env.HOME, { ".vera/config.json": JSON.stringify(settings) });
  const start = (args, options) => launch([...command, ...args], { cwd, env, ...options });
  const vera = (...args) => start(args).done;
  return {
    cwd,
    env,
    provider,
    start,
    vera,
    runArgs: ["run", goal, "--check", check],
    run: (...args) => vera("run", goal, "--check", check, ...args),
    latest: async () => (await vera("runs", "--json")).json[0],
    read: (file = "answer.txt") => readFileSync(join(cwd, file), "utf8"),
  };
}

/** The command lines of the processes that mention `marker`. Linux only. */
export function processesWith(marker) {
  return readdirSync("/proc").flatMap((pid) => {
    try {
      const line = readFileSync(`/proc/${pid}/cmdline`, "utf8");
      return /^\d+$/.test(pid) && line.includes(marker) ? [line] : [];
    } catch {
      return [];
    }
  });
}
