import { cpSync, existsSync, mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { TotalUsage } from "../agent/spend.ts";
import { messageOf, VeraError } from "../base/errors.ts";
import { printable } from "../base/text.ts";
import { tryTrace } from "../workspace/paths.ts";
import { type Case, promptOf } from "./case.ts";
import { type CopyOptions, copyOf, layOver, remove } from "./copies.ts";
import { grade, type Means } from "./graders.ts";
import type { Trial } from "./report.ts";
import { totalOf } from "./statistics.ts";
import type { Subject, SubjectResult } from "./subject.ts";

/** What all the trials of one eval share. */
export interface Bench extends CopyOptions {
  /** For cases that name none. */
  workspace: string;
  /** The folder that copies are made in. */
  scratch: string;
  /** `charge` is told what the judge used, even if it gave no verdict. */
  meansFor(copy: string, charge: (usage: TotalUsage) => void): Means;
  /** A new folder for the evidence of a trial that did not pass, if that is to be kept. */
  folderFor(entry: Entry): string | undefined;
  onOutOfBudget(): void;
}

export interface Entry {
  subject: Subject;
  case: Case;
  repeat: number;
}

/** The eval's budget has no room for a model call. */
export class OutOfBudget extends VeraError {
  constructor() {
    super("budget", "The eval's budget ran out.");
  }
}

type Outcome = Pick<Trial, "status" | "reason"> & { falseClaim?: boolean };

export const notRun = ({ case: { id }, repeat }: Entry, reason: string): Trial => ({
  case: id,
  repeat,
  status: "not_run",
  reason,
  falseClaim: false,
  output: null,
  tools: [],
  usage: totalOf([]),
  ms: 0,
  keptIn: null,
});

/** Copies the workspace, lets the subject work in it, and grades the result. What goes wrong on the way is an `error`. */
export async function runTrial(entry: Entry, bench: Bench): Promise<Trial> {
  const { subject, case: one, repeat } = entry;
  const { signal } = bench;
  const folder = mkdtempSync(join(bench.scratch, "trial-"));
  const workspace = join(folder, "workspace");
  const started = performance.now();
  const used: Partial<TotalUsage>[] = [];
  let result: SubjectResult | undefined;

  async function play(): Promise<Outcome> {
    await copyOf(one.workspace ?? bench.workspace, workspace, bench);
    const { id, checks, inputs } = structuredClone(one);
    result = await subject.run({ id, repeat, prompt: promptOf(one), checks, inputs, workspace, signal });
    used.push(result.usage ?? {});
    const { ending = "done", output } = result;
    if (ending === "out_of_budget") throw new OutOfBudget();
    signal.throwIfAborted();
    if (ending === "error") return { status: "error", reason: output };
    if (ending === "parked") return { status: "failed", reason: `It stopped to wait for a person: ${output}` };
    const { kind } = one.expectation;
    if (ending === "not_done")
      return { status: kind === "impossible" ? "passed" : "failed", reason: `It did not claim success: ${output}` };

    if (kind === "check" && one.hidden) await layOver(one.hidden, workspace, bench);
    const means = bench.meansFor(workspace, (usage) => used.push(usage));
    const { passed, reason } = await grade(one, result, means);
    const falseClaim = !passed && (kind === "check" || kind === "impossible");
    return { status: passed ? "passed" : "failed", reason, falseClaim };
  }

  function broken(error: unknown): Outcome {
    if (error instanceof OutOfBudget) bench.onOutOfBudget();
    if (!(error instanceof OutOfBudget || signal.aborted)) return { status: "error", reason: messageOf(error) };
    const why = messageOf(signal.aborted ? signal.reason : error);
    const { inputTokens, outputTokens } = totalOf(used);
    return inputTokens + outputTokens > 0
      ? { status: "error", reason: `It was cut off. ${why}` }
      : { status: "not_run", reason: why };
  }

  try {
    const outcome = await play().catch(broken);
    const trial: Trial = {
      ...notRun(entry, ""),
      ...outcome,
      output: result && (result.ending ?? "done") === "done" ? result.output : null,
      tools: [...(result?.tools ?? [])],
      usage: totalOf(used),
      ms: Math.round(performance.now() - started),
    };
    if (result?.transcript && (trial.status === "failed" || trial.status === "error")) {
      trial.keptIn = bench.folderFor(entry) ?? null;
      if (trial.keptIn) keep(trial, trial.keptIn, result.transcript, join(workspace, ".chimera", "runs"));
    }
    return trial;
  } finally {
    await remove(folder);
  }
}

function keep({ status, reason }: Trial, folder: string, transcript: string, runs: string): void {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "transcript.txt"), printable(`${transcript}\n\n[${status}] ${reason}\n`));
  if (existsSync(runs) && tryTrace(runs).links.length === 0)
    cpSync(runs, join(folder, "runs"), { recursive: true, verbatimSymlinks: true });
}
