import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type JSONRPCMessage, ReadBuffer, serializeMessage, type Transport } from "@modelcontextprotocol/client";
import { Transcript } from "../../workspace/transcript.ts";
import { startWatcher } from "../../workspace/watcher.ts";

/** How long a server has to leave after the end of its input, and again after SIGTERM. */
const graceMs = 500;
const messageLimitMb = 32;
const stderrShown = 2000;

interface Launch {
  command: string;
  args: readonly string[];
  cwd: string;
  env: Record<string, string>;
  /** Masked in what the server prints. */
  secrets: readonly string[];
}

const settlesInGrace = (work: Promise<unknown>) =>
  Promise.race([work.then(() => true), sleep(graceMs, false, { ref: false })]);

/**
 * MCP over a child's standard input and output. The library's own transport ends only its direct child, and only while
 * Vera lives; this one puts the server under the watcher that shell commands have.
 */
export class ProcessTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** How the server ended, once it has. */
  ending: string | undefined;
  readonly #launch: Launch;
  readonly #stderr: Transcript;
  readonly #buffer = new ReadBuffer({ maxBufferSize: messageLimitMb * 2 ** 20 });
  #running: Promise<{ child: ChildProcessWithoutNullStreams; kill(): void; gone: Promise<void> }> | undefined;

  constructor(launch: Launch) {
    this.#launch = launch;
    this.#stderr = new Transcript(launch.secrets);
  }

  stderrTail(): string {
    return this.#stderr.text().trim().slice(-stderrShown).toWellFormed();
  }

  async start(): Promise<void> {
    this.#running = this.#spawn();
    await this.#running;
  }

  async send(message: JSONRPCMessage): Promise<void> {
    (await this.#running)?.child.stdin.write(serializeMessage(message));
  }

  /** Resolves once no process of the server is left. */
  async close(): Promise<void> {
    const running = await this.#running?.catch(() => undefined);
    if (!running) return;
    const { child, kill, gone } = running;
    child.stdin.end();
    if (await settlesInGrace(gone)) return;
    child.kill("SIGTERM");
    if (!(await settlesInGrace(gone))) kill();
    await gone;
  }

  async #spawn() {
    const { command, args, cwd, env } = this.#launch;
    const scratch = await mkdtemp(join(tmpdir(), "vera-mcp-"));
    const mark = `VERA_SERVER_${randomBytes(8).toString("hex")}`;
    const watcher = await startWatcher(scratch, mark, {}).catch(async (error) => {
      await rm(scratch, { recursive: true, force: true });
      throw error;
    });
    watcher.stdout.resume();
    const cleaned = once(watcher, "exit");
    const kill = () => void watcher.stdin.end();
    try {
      const child = spawn(command, args, { cwd, env: { ...env, [mark]: "1" }, detached: true });
      watcher.stdin.write(`${child.pid ?? ""}\n`);
      await once(child, "spawn");
      // A write fails only when the server has gone, which its exit reports.
      child.stdin.on("error", () => {});
      child.stdout.on("data", (chunk: Buffer) => this.#read(chunk));
      child.stderr.setEncoding("utf8").on("data", (text: string) => this.#stderr.add(text));
      const drained = once(child, "close");
      const gone = once(child, "exit").then(async ([code, signal]) => {
        this.ending ??= signal ? `it was ended by ${signal}` : `it exited with code ${code}`;
        kill();
        await cleaned;
        await settlesInGrace(drained);
        for (const stream of child.stdio) stream?.destroy();
        this.onclose?.();
      });
      return { child, kill, gone };
    } catch (error) {
      kill();
      await cleaned;
      throw error;
    }
  }

  #read(chunk: Buffer): void {
    try {
      this.#buffer.append(chunk);
    } catch {
      this.ending ??= `it sent a message of more than ${messageLimitMb} MB`;
      void this.close();
    }
    for (;;) {
      try {
        const message = this.#buffer.readMessage();
        if (message === null) return;
        this.onmessage?.(message);
      } catch (error) {
        // A line of the server's log that happens to be JSON.
        this.onerror?.(error as Error);
      }
    }
  }
}
