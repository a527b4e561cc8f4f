// Worker processes, each with a home of its own, as if on a machine of its own.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { endWithParent } from "../../scripts/cluster/service.mjs";
import { builtCommand, writeFiles } from "../../scripts/workflows/scratch.mjs";
import { cpuOf, sum } from "./cpu.mjs";

export class Fleet {
  /** `{ pid, at }` for each kill. */
  kills = [];
  /** Workers that ended unasked. */
  problems = [];
  #living = [];
  #cpuOfKilled = [];
  #settings;

  constructor(settings) {
    this.#settings = settings;
  }

  /** Resolves once the new worker takes runs. */
  add() {
    const { folder, config, concurrency } = this.#settings;
    const home = mkdtempSync(join(folder, "worker-"));
    writeFiles(home, { ".vera/config.json": JSON.stringify(config) });
    const worker = spawn(process.execPath, [builtCommand, "worker", "--concurrency", String(concurrency)], {
      cwd: home,
      env: { PATH: process.env.PATH, HOME: home },
      stdio: ["ignore", "ignore", "pipe"],
    });
    endWithParent(worker, "SIGKILL");
    this.#living.push(worker);
    const said = [];
    return new Promise((resolve, reject) => {
      createInterface(worker.stderr).on("line", (line) => {
        said.push(line);
        if (line.includes("is taking runs")) resolve();
      });
      worker.once("close", (code, signal) => {
        if (worker.killed) return;
        this.#living = this.#living.filter((other) => other !== worker);
        this.problems.push(`Worker ${worker.pid} ended by itself (${signal ?? code}):\n${said.slice(-20).join("\n")}`);
        reject(new Error(this.problems.at(-1)));
      });
    });
  }

  /** Kills the worker that `choice`, from 0 up to 1, falls on. */
  kill(choice) {
    const [worker] = this.#living.splice(Math.floor(choice * this.#living.length), 1);
    this.#cpuOfKilled.push(cpuOf(worker.pid));
    worker.kill("SIGKILL");
    this.kills.push({ pid: worker.pid, at: Date.now() });
  }

  cpu() {
    const all = [...this.#cpuOfKilled, ...this.#living.map(({ pid }) => cpuOf(pid))];
    return { own: sum(all.map(({ own }) => own)), children: sum(all.map(({ children }) => children)) };
  }

  async stop() {
    await Promise.all(this.#living.splice(0).map((worker) => worker.kill("SIGKILL") && once(worker, "exit")));
  }
}
