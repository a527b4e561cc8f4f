// What is measured. Each work is one go by one contender, and gives a figure for each of its rows.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { installedSize, sizeOf, stage } from "./install.mjs";

export const names = {
  vera: "Vera",
  pi: "pi",
  "ai-sdk": "AI SDK",
  "openai-agents": "OpenAI Agents",
  langgraph: "LangGraph",
  mastra: "Mastra",
  floor: "Bare Node",
};

export const LONGEST_S = 60;
export class TooSlow extends Error {}

const quiet = {
  DO_NOT_TRACK: "1",
  PI_OFFLINE: "1",
  OPENAI_AGENTS_DISABLE_TRACING: "1",
  LANGSMITH_TRACING: "false",
  MASTRA_TELEMETRY_DISABLED: "1",
};

/** Gives `work` a way to start fresh processes, in a project and a home of their own on the checkout's disk. */
async function inScratch(work) {
  const folder = mkdtempSync(join(stage, "scratch-"));
  const [cwd, HOME] = ["project", "home"].map((name) => mkdirSync(join(folder, name), { recursive: true }));
  async function go(program, settings) {
    const began = performance.now();
    const child = spawn(process.execPath, [join(stage, program), JSON.stringify(settings)], {
      cwd,
      env: { HOME, ...quiet },
      timeout: LONGEST_S * 1000,
      killSignal: "SIGKILL",
    });
    const printed = once(child.stdout, "readable").then(() => performance.now() - began);
    const [output, errors, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
    if (child.killed) throw new TooSlow();
    if (code !== 0) throw new Error(`${settings.contender} failed:\n${errors}`);
    return { ...JSON.parse(output), sinceSpawnMs: await printed };
  }
  try {
    return await work(go, cwd);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const loop = (settings, figures) => ({
  contenders: Object.keys(names),
  go: (contender, origin) => inScratch((go) => go("loop.mjs", { contender, origin, ...settings }).then(figures)),
});

const durable = (work) => ({
  contenders: ["vera", "langgraph", "mastra", "floor"],
  go: (contender) => inScratch((go, cwd) => work((settings) => go("durable.mjs", { contender, ...settings }), cwd)),
});

const packages = {
  vera: ["vera"],
  langgraph: ["@langchain/langgraph", "@langchain/langgraph-checkpoint-sqlite", "@langchain/openai"],
  mastra: ["@mastra/core", "@mastra/libsql"],
};

/** A row is its title, and the lead over the best peer that Vera is to have. */
export const works = {
  start: {
    rows: [["Process start to first reply, ms", 2.5]],
    ...loop({ turns: 1, cold: true }, ({ sinceSpawnMs }) => [sinceSpawnMs]),
  },
  "50-turns": { rows: [["A turn of 50, ms", 3]], ...loop({ turns: 50 }, ({ ms }) => [ms / 50]) },
  "500-turns": { rows: [["A turn of 500, ms", 3]], ...loop({ turns: 500 }, ({ ms }) => [ms / 500]) },
  "500-runs": {
    rows: [
      ["500 runs at once: wall, s", 2],
      ["500 runs at once: CPU, s", 3],
      ["500 runs at once: memory, MB", 2],
    ],
    ...loop({ turns: 5, runs: 500, latencyMs: 200 }, ({ ms, cpuMs, megabytes }) => [
      ms / 1000,
      cpuMs / 1000,
      megabytes,
    ]),
  },
  paced: {
    rows: [["100 runs at once, chunks 10 ms apart: CPU, s", 2]],
    ...loop({ turns: 5, runs: 100, gapMs: 10 }, ({ cpuMs }) => [cpuMs / 1000]),
  },
  "1000-steps": {
    rows: [
      ["A durable step of 1,000, ms", 2],
      ["Disk for 1,000 steps, MB", 3],
      ["Resuming 1,000 steps, ms", 4],
    ],
    ...durable(async (go, cwd) => {
      const { ms, id } = await go({ steps: 1000 });
      // SQLite's write-ahead log does not grow with the run, and a clean close would remove it.
      const megabytes = sizeOf(cwd, /-(wal|shm)$/) / 1e6;
      return [ms / 1000, megabytes, (await go({ steps: 1000, id })).sinceSpawnMs];
    }),
  },
  "10000-steps": {
    rows: [["A durable step of 10,000, ms", 2]],
    ...durable(async (go) => [(await go({ steps: 10_000 })).ms / 10_000]),
  },
  size: {
    rows: [["Installed size, MB", 3]],
    contenders: Object.keys(packages),
    exact: true,
    go: (contender) => [installedSize(packages[contender]) / 1e6],
  },
};
