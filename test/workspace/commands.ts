import { execFileSync, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { expect, onTestFinished, vi } from "vitest";
import { openWorkspace } from "../../src/workspace/workspace.ts";
import { scratch } from "../support/scratch.ts";

/** Runs commands in `root` with a scratch home and a cleared environment. */
export function shellIn(root, placement, { env = {}, ...options } = {}) {
  const { shell } = openWorkspace({ root, env: { PATH: process.env.PATH, HOME: scratch(), ...env }, ...options });
  return (line, command = {}) => shell.run({ line, placement, timeoutMs: 120_000, ...command });
}

export const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 20 });

/** The command line of every process. A bare Linux has no `ps`. */
function commandLines() {
  if (process.platform !== "linux") return execFileSync("ps", ["-A", "-o", "args="], { encoding: "utf8" }).split("\n");
  return readdirSync("/proc")
    .filter(Number)
    .map((pid) => {
      try {
        return readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ");
      } catch {
        return "";
      }
    });
}

/** A `sleep` command that can be told from all others, also from outside a sandbox. */
export function sleeper() {
  const line = `sleep 100.${randomInt(1e9)}`;
  const count = () => commandLines().filter((args) => args.trim() === line).length;
  return { line, count, reaches: (expected) => eventually(() => expect(count()).toBe(expected)) };
}

/** Runs a module's code in a process of its own, where `source(name)` imports a file of src/workspace. */
export function inProcess(code, env = {}) {
  const folder = JSON.stringify(new URL("../../src/workspace/", import.meta.url).href);
  const script = `const source = (name) => import(${folder} + name); ${code}`;
  const child = spawn(process.execPath, ["--input-type=module", "-e", script], {
    env: { PATH: process.env.PATH, HOME: scratch(), ...env },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const ended = once(child, "close");
  const kill = async () => {
    child.kill("SIGKILL");
    await ended;
  };
  onTestFinished(kill);
  return { stdout: child.stdout.setEncoding("utf8"), kill };
}

/** Starts a command from a process that the test can kill. */
export const killable = (options, command, env) =>
  inProcess(
    `const { openWorkspace } = await source("workspace.ts");
     await openWorkspace(${JSON.stringify(options)}).shell.run(${JSON.stringify({ timeoutMs: 100_000, ...command })});`,
    env,
  );
