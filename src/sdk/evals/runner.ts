import { setMaxListeners } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { UsageError } from "../../base/errors.ts";
import { didYouMean } from "../../base/spelling.ts";
import { sha256 } from "../../base/text.ts";
import type { Case, EvalCase, Suite } from "../../evals/case.ts";
import { remove } from "../../evals/copies.ts";
import { checkCases, readCases } from "../../evals/read-cases.ts";
import type { EvalReport } from "../../evals/report.ts";
import { runTrials } from "../../evals/run-trials.ts";
import { totalOf } from "../../evals/statistics.ts";
import type { Bench } from "../../evals/trial.ts";
import { longestTimerMs } from "../../journal/clock.ts";
import { newRunId } from "../../journal/journal.ts";
import { tryTrace } from "../../workspace/paths.ts";
import { Casting } from "../casting.ts";
import { shielded } from "../events.ts";
import type { Anchored } from "../goal-options.ts";
import { chosen, configuredPermissions } from "../permissions.ts";
import { setUp } from "../setup.ts";
import { openLab } from "./lab.ts";
import { exposure, meansOf } from "./means.ts";
import type { EvalOptions } from "./options.ts";
import { subjectsOf } from "./subjects.ts";

type Options = Anchored<EvalOptions>;

/** Far above any eval that a budget would cover. */
const mostTrials = 100_000;

export async function runEval(given: string | readonly EvalCase[], options: Options): Promise<EvalReport> {
  const { repeat = 1, concurrency = 4, subjects: wanted = ["agent"] } = options;
  for (const [name, value] of Object.entries({ repeat, concurrency })) {
    if (!(Number.isInteger(value) && value > 0))
      throw new UsageError("bad_option", `\`${name}\` must be a whole number above 0.`);
  }
  const setup = await setUp(options);
  const origin = new Casting(setup, chosen(configuredPermissions(setup, "auto"), options), options.tools);
  const suite = suiteOf(given, setup.dir);
  const cases = selected(suite, options.only);
  const trials = cases.length * repeat * wanted.length;
  if (trials > mostTrials)
    throw new UsageError("bad_option", `An eval can have ${mostTrials} trials, and this one would have ${trials}.`);

  const emit = shielded(options.onEvent);
  const warnings = new Set<string>();
  const warn = (text: string) => {
    if (!warnings.has(text)) emit({ type: "warning", text });
    warnings.add(text);
  };
  const started = performance.now();
  const scratch = mkdtempSync(join(realpathSync(tmpdir()), "vera-eval-"));
  const halt = new AbortController();
  const { signal } = halt;
  setMaxListeners(0, signal);
  const interrupt = () => halt.abort(new Error("The eval was interrupted."));
  options.signal?.addEventListener("abort", interrupt);
  if (options.signal?.aborted) interrupt();
  let timer: NodeJS.Timeout | undefined;
  try {
    const originals = [...new Set([...cases.map(({ workspace = setup.dir }) => workspace), ...suite.withheld])];
    const lab = await openLab(origin, join(scratch, "home"), originals, suite.withheld);
    const { ms, summary } = lab.budget.timeLimit;
    timer = setTimeout(() => halt.abort(new Error(summary)), Math.min(ms, longestTimerMs));
    const subjects = await subjectsOf(wanted, lab, cases);
    const meansFor = await meansOf(lab, cases, options.judge, signal);
    await origin.noteProblems();
    const exposed = await exposure(lab, cases, mkdtempSync(join(scratch, "probe-")));
    for (const text of [...setup.warnings, ...suite.warnings, ...exposed]) warn(text);

    emit({ type: "start", subjects: subjects.map(({ name }) => name), trials });
    const kept = options.keepIn ? [tryTrace(resolve(options.cwd, options.keepIn)).real] : [];
    const result = await runTrials(
      { cases, subjects, repeat, concurrency, onTrial: (subject, trial) => emit({ type: "trial", subject, ...trial }) },
      {
        workspace: setup.dir,
        scratch,
        withheld: [...suite.withheld, ...kept, scratch],
        signal,
        meansFor,
        folderFor: keeper(options),
        onStrayLink: (link) => warn(`${link} leads out of its folder, so copies leave it out.`),
      },
    );
    const ok = result.subjects.every(({ passed, trials }) => passed === trials.length);
    const early = options.signal?.aborted ? "interrupted" : signal.aborted || result.outOfBudget ? "budget" : null;
    return {
      name: suite.name,
      ok,
      stopped: ok ? null : early,
      repeat,
      subjects: result.subjects,
      usage: totalOf(result.subjects.map(({ usage }) => usage)),
      ms: Math.round(performance.now() - started),
      warnings: [...warnings],
    };
  } finally {
    clearTimeout(timer);
    options.signal?.removeEventListener("abort", interrupt);
    await remove(scratch);
  }
}

function suiteOf(given: string | readonly EvalCase[], dir: string): Suite {
  if (Array.isArray(given)) return checkCases(given, dir);
  if (typeof given !== "string") throw new UsageError("bad_cases", "Give a list of cases, or the path of a file.");
  if (given !== "starter") return readCases(resolve(dir, given), dir);
  const root = dirname(createRequire(import.meta.url).resolve("vera/package.json"));
  return { ...readCases(join(root, "evals", "starter", "cases.yaml"), dir), name: "starter" };
}

function selected({ cases }: Suite, only: readonly string[] = []): Case[] {
  const ids = cases.map(({ id }) => id);
  const unknown = only.find((id) => !ids.includes(id));
  if (unknown !== undefined)
    throw new UsageError("bad_option", `There is no case "${unknown}". ${didYouMean(unknown, ids, "cases")}`);
  return only.length > 0 ? cases.filter(({ id }) => only.includes(id)) : cases;
}

/** A name that is no safe folder name on every system gets a hash, so that two never share a folder. */
const folderName = (name: string) =>
  /^[a-z0-9][a-z0-9_-]{0,63}$/.test(name)
    ? name
    : `${name.replace(/[^\w-]+/g, "-").slice(0, 40)}.${sha256(name).slice(0, 6)}`;

function keeper({ cwd, keepIn }: Options): Bench["folderFor"] {
  const evalId = newRunId(Date.now());
  return ({ subject, case: { id }, repeat }) => {
    if (keepIn === false) return undefined;
    const ignoreFile = join(cwd, ".chimera", ".gitignore");
    if (keepIn === undefined && !existsSync(ignoreFile)) {
      mkdirSync(dirname(ignoreFile), { recursive: true });
      writeFileSync(ignoreFile, "*\n");
    }
    return resolve(cwd, keepIn ?? ".chimera/evals", evalId, folderName(subject.name), `${folderName(id)}.${repeat}`);
  };
}
