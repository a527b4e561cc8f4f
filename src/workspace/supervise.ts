import { type ChildProcess, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { closeSync, mkdtempSync, openSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { lstat, readdir, rm } from "node:fs/promises";
import { constants, tmpdir } from "node:os";
import { join } from "node:path";
import { longestTimerMs } from "../journal/clock.ts";
import { Transcript } from "./transcript.ts";
import type { Command, CommandResult } from "./types.ts";
import { type Chores, startWatcher } from "./watcher.ts";

export interface Launch {
  argv: readonly [string, ...string[]];
  cwd: string;
  env: Record<string, string>;
  /** Readable on descriptor 3. */
  extraInput?: string;
}

export interface Preparation {
  /** A private folder that goes when the command ends. */
  scratch: string;
  /** Runs a preparing step under the same watch as the command, and rejects if it fails. */
  run(step: Launch): Promise<void>;
}

export interface Job extends Chores {
  prepare(preparation: Preparation): Launch | Promise<Launch>;
}

const scratchPrefix = "vera-command-";
const abandonedMs = 7 * 24 * 60 * 60 * 1000;
/** How long output may trail the command's end. Only a process that escaped the watcher holds a pipe for longer. */
const drainMs = 1000;
const killed = 128 + constants.signals.SIGKILL;

function start({ argv: [file, ...args], cwd, env, extraInput }: Launch, scratch: string, stdin?: string): ChildProcess {
  const opened: number[] = [];
  const open = (name: string, flags: string) => {
    opened.push(openSync(join(scratch, name), flags));
    return opened.at(-1);
  };
  const input = (name: string, text: string | undefined) => {
    if (text === undefined) return "ignore";
    writeFileSync(join(scratch, name), text);
    return open(name, "r");
  };
  try {
    const stdio = [input("in", stdin), open("out", "w"), open("err", "w"), input("extra", extraInput)] as const;
    // Detached, it leads a new session: one group to end, and no terminal to read or to type into.
    return spawn(file, args, { cwd, env, stdio: [...stdio], detached: true });
  } finally {
    for (const descriptor of opened) closeSync(descriptor);
  }
}

function killGroup({ pid }: ChildProcess): void {
  try {
    if (pid !== undefined) process.kill(-pid, "SIGKILL");
  } catch {
    // It has ended already.
  }
}

/** Removes the scratch folders whose watcher died too, as in a power cut. */
export async function sweepScratch(): Promise<void> {
  for (const name of await readdir(tmpdir())) {
    if (!name.startsWith(scratchPrefix)) continue;
    const folder = join(tmpdir(), name);
    const stat = await lstat(folder).catch(() => undefined);
    const abandoned = stat && stat.uid === process.getuid?.() && Date.now() - stat.mtimeMs > abandonedMs;
    if (abandoned) await rm(folder, { recursive: true, force: true });
  }
}

/** Runs a job to its end, its time-out or its cancellation, and returns once none of its processes is left. */
export async function supervise(
  job: Job,
  {
    timeoutMs,
    stdin,
    signal,
    wholeUpTo,
    onOutput,
  }: Pick<Command, "timeoutMs" | "stdin" | "signal" | "wholeUpTo" | "onOutput">,
  secrets: readonly string[],
): Promise<CommandResult> {
  signal?.throwIfAborted();
  const scratch = mkdtempSync(join(realpathSync(tmpdir()), scratchPrefix));
  const mark = `VERA_COMMAND_${randomBytes(8).toString("hex")}`;
  const watcher = await startWatcher(scratch, mark, job).catch((error) => {
    rmSync(scratch, { recursive: true, force: true });
    throw error;
  });
  const [cleaned, drained] = [once(watcher, "exit"), once(watcher, "close")];

  const texts = {
    output: new Transcript(secrets),
    stdout: new Transcript(secrets, wholeUpTo),
    stderr: new Transcript(secrets, wholeUpTo),
  };
  for (const name of ["stdout", "stderr"] as const) {
    watcher[name].setEncoding("utf8").resume();
    watcher[name].on("data", (text: string) => {
      texts[name].add(text);
      texts.output.add(text);
      onOutput?.(name, text);
    });
  }

  let child: ChildProcess | undefined;
  let timer: NodeJS.Timeout | undefined;
  let timedOut = false;
  const stop = () => child && killGroup(child);
  const execute = async (launch: Launch, input?: string): Promise<number> => {
    signal?.throwIfAborted();
    child = start({ ...launch, env: { ...launch.env, [mark]: "1" } }, scratch, input);
    watcher.stdin.write(`${child.pid ?? ""}\n`);
    const [code, ending] = (await once(child, "exit")) as [number, null] | [null, NodeJS.Signals];
    child = undefined;
    return code ?? 128 + constants.signals[ending];
  };

  let exitCode = killed;
  signal?.addEventListener("abort", stop);
  try {
    const run = async (step: Launch) => {
      if ((await execute(step)) !== 0) throw new Error(texts.stderr.text().trim());
    };
    const launch = await job.prepare({ scratch, run });
    const expire = () => {
      timedOut = true;
      stop();
    };
    timer = setTimeout(expire, Math.min(timeoutMs, longestTimerMs));
    exitCode = await execute(launch, stdin);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", stop);
    watcher.stdin.end();
    await cleaned;
    timer = setTimeout(() => killGroup(watcher), drainMs);
    await drained;
    clearTimeout(timer);
    signal?.throwIfAborted();
  }
  const { output, stdout, stderr } = texts;
  const cut = (["stdout", "stderr"] as const).filter((name) => texts[name].isCut);
  return {
    exitCode,
    timedOut,
    output: output.text(),
    stdout: stdout.text(),
    stderr: stderr.text(),
    ...(cut.length > 0 && { cut }),
  };
}
