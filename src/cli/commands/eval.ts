import { accessSync, constants, mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { messageOf, UsageError } from "../../base/errors.ts";
import { cost, count, dollars, duration } from "../../base/figures.ts";
import { plural } from "../../base/text.ts";
import type { EvalReport, SubjectReport, Tally, Trial } from "../../evals/report.ts";
import { evaluate, toJUnit } from "../../sdk/evals/evaluate.ts";
import type { EvalEvent, EvalSubject } from "../../sdk/evals/options.ts";
import { exitCodes } from "../exit-codes.ts";
import type { Invocation } from "../invocation.ts";
import { brief, cross, tick, warning } from "../story.ts";
import { interruptible, paint, progress, result, resultAsJson, safe } from "../terminal.ts";

export async function run(call: Invocation, file: string): Promise<number> {
  const { flags, here } = call;
  const { unattended, host, ...options } = call.options;
  const { repeat, concurrency, judge, case: only } = flags;
  const junit = flags.junit === undefined ? undefined : writable(resolve(here, flags.junit));
  const report = await interruptible(({ signal }) =>
    evaluate(file === "starter" ? file : resolve(here, file), {
      ...options,
      ...{ subjects: subjectsOf(call), repeat, concurrency, judge, only },
      signal,
      onEvent: teller(repeat ?? 1),
    }),
  );
  if (flags.json) resultAsJson(report);
  else result(`\n${describe(report)}`);
  if (junit) writeFileSync(junit, await toJUnit(report));
  if (report.stopped === "interrupted") return exitCodes.interrupted;
  return report.ok ? exitCodes.completed : exitCodes.failed;
}

function subjectsOf({ flags, here }: Invocation): EvalSubject[] | undefined {
  const named = [
    ...(flags.subject ?? []),
    ...(flags.agent === undefined ? [] : [`agent:${flags.agent}`]),
    ...(flags.workflow ?? []).map((name) => `workflow:${name}`),
  ];
  // A path is the person's, so it starts from where they are, whatever `--dir` says.
  const placed = (subject: string) =>
    flags.dir !== undefined && /^workflow:.*(\/|\.ya?ml$)/i.test(subject)
      ? `workflow:${resolve(here, subject.slice("workflow:".length))}`
      : subject;
  return named.length > 0 ? (named.map(placed) as EvalSubject[]) : undefined;
}

/** Found out now, and not after the money is spent. */
function writable(file: string): string {
  try {
    mkdirSync(dirname(file), { recursive: true });
    const present = statSync(file, { throwIfNoEntry: false });
    if (present?.isDirectory()) throw new Error("it is a folder");
    accessSync(present ? file : dirname(file), constants.W_OK);
    return file;
  } catch (cause) {
    throw new UsageError("bad_option", `--junit: ${file} cannot be written (${messageOf(cause)}).`, { cause });
  }
}

const marks: Record<Trial["status"], string> = {
  passed: tick,
  failed: cross,
  error: paint("yellow", "! error:"),
  not_run: paint("dim", "- not run:"),
};

function teller(repeats: number): (event: EvalEvent) => void {
  let [ended, total] = [0, 0];
  return (event) => {
    if (event.type === "warning") return progress(warning(event.text));
    if (event.type === "start") {
      total = event.trials;
      return progress(`${plural(total, "trial")} of ${brief(event.subjects.join(", "))}`);
    }
    const { subject, case: id, repeat, status, reason, falseClaim, usage, ms } = event;
    const title = brief(`${subject} · ${id}${repeats > 1 ? ` #${repeat}` : ""}`);
    const figures = paint("dim", `${duration(ms)} · ${cost(usage)}`);
    progress(`${paint("dim", `${++ended}/${total}`)} ${marks[status]} ${title}  ${figures}`);
    // A check's output follows its first line, and is in the transcript.
    const [why = ""] = falseClaim ? `False claim. ${reason}`.split("\n") : [reason];
    if (status !== "passed") progress(`    ${brief(why, 300)}`);
  };
}

const percent = (rate: number) => `${Math.round(rate * 100)}%`;

function cell({ passed, failed, errors, notRun, falseClaims }: Tally): string {
  return [
    passed + failed > 0 && `${passed}/${passed + failed}`,
    passed > 0 && failed > 0 && "flaky",
    falseClaims > 0 && plural(falseClaims, "false claim"),
    errors > 0 && plural(errors, "error"),
    notRun > 0 && `${notRun} not run`,
  ]
    .filter(Boolean)
    .join(", ");
}

function spread({ byRepeat }: SubjectReport): string {
  const rates = byRepeat.filter((rate) => rate !== null).sort((a, b) => a - b);
  return rates.length > 0 ? `${percent(rates[0] ?? 0)} to ${percent(rates.at(-1) ?? 0)}` : "none";
}

/** Each row's label, and its value for one subject. `repeats` marks those that mean nothing for a single round. */
const figures: [label: string, figure: (subject: SubjectReport) => string | number, repeats?: true][] = [
  ["Pass rate", ({ passRate }) => (passRate === null ? "none" : percent(passRate))],
  ["95% interval", ({ interval }) => (interval ? `${percent(interval.low)} to ${percent(interval.high)}` : "none")],
  ["Over repeats", spread, true],
  ["Passed", ({ passed }) => passed],
  ["Failed", ({ failed }) => failed],
  ["False claims", ({ falseClaims }) => falseClaims],
  ["Flaky cases", ({ flaky }) => flaky.length, true],
  ["Errors", ({ errors }) => errors],
  ["Not run", ({ notRun }) => notRun],
  ["Tokens", ({ usage }) => count(usage.inputTokens + usage.outputTokens)],
  ["Cost", ({ usage }) => (usage.usd === null ? "unknown" : dollars(usage.usd))],
  ["Time in trials", ({ ms }) => duration(ms)],
];

function describe({ subjects, repeat, stopped, ms }: EvalReport): string {
  const row = (label: string, figure: (subject: SubjectReport) => string | number) =>
    [label, ...subjects.map(figure)].map((text) => brief(String(text), 60));
  const rows = [
    row("", ({ name }) => name),
    ...(subjects[0]?.cases ?? []).map(({ id }, index) => row(id, ({ cases }) => cell(cases[index] as Tally))),
    [],
    ...figures.filter(([, , repeats]) => !repeats || repeat > 1).map(([label, figure]) => row(label, figure)),
  ];
  const widths = rows[0]?.map((_, column) => rows.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0));
  const kept = subjects.flatMap(({ trials }) => trials).find(({ keptIn }) => keptIn)?.keptIn;
  return [
    ...rows.map((row) =>
      row
        .map((text, column) => text.padEnd((widths?.[column] ?? 0) + 3))
        .join("")
        .trimEnd(),
    ),
    "",
    "The interval is Wilson's, over cases: repeats of a case are not independent, and do not narrow it.",
    "Errors and trials that did not run count in no rate.",
    ...(stopped === "budget" ? ["The budget ran out. It bounds the whole eval; --budget-* flags raise it."] : []),
    ...(stopped === "interrupted" ? ["The eval was interrupted."] : []),
    ...(kept ? [`Transcripts of what did not pass: ${safe(dirname(dirname(kept)))}`] : []),
    `Took ${duration(ms)}.`,
  ].join("\n");
}
