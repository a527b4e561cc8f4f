import XmlBuilder from "fast-xml-builder";
import { clip, oneLine, printable } from "../base/text.ts";
import type { EvalReport, SubjectReport, Trial } from "./report.ts";

/** XML has no way at all to write most controls, half a surrogate pair, U+FFFE or U+FFFF. */
const legal = (text: string) => printable(text.toWellFormed()).replace(/[\ufffe\uffff]/g, "\ufffd");
const line = (text: string) => legal(oneLine(text, 500));
const seconds = (ms: number) => (ms / 1000).toFixed(3);

const elementFor = { failed: "failure", error: "error", not_run: "skipped" } as const;

function countsOf(subjects: readonly SubjectReport[]) {
  const sum = (of: (subject: SubjectReport) => number) => subjects.reduce((total, one) => total + of(one), 0);
  return {
    "@tests": sum(({ trials }) => trials.length),
    "@failures": sum(({ failed }) => failed),
    "@errors": sum(({ errors }) => errors),
    "@skipped": sum(({ notRun }) => notRun),
  };
}

/** One suite for each subject, and one test for each trial. */
export function junitOf({ name, subjects, repeat: repeats, ms }: EvalReport): string {
  const testOf = (subject: string, { case: id, repeat, status, reason, output, keptIn, ms }: Trial) => ({
    "@name": line(repeats > 1 ? `${id} #${repeat}` : id),
    "@classname": line(subject),
    "@time": seconds(ms),
    ...(status !== "passed" && {
      [elementFor[status]]: {
        "@message": line(reason),
        "#text": legal(keptIn ? `${reason}\nKept in ${keptIn}` : reason),
      },
    }),
    ...(output && { "system-out": legal(clip(output, 20_000)) }),
  });
  const testsuite = subjects.map((subject) => ({
    "@name": line(subject.name),
    ...countsOf([subject]),
    "@time": seconds(subject.ms),
    testcase: subject.trials.map((trial) => testOf(subject.name, trial)),
  }));
  const builder = new XmlBuilder({
    ignoreAttributes: false,
    attributeNamePrefix: "@",
    suppressBooleanAttributes: false,
    format: true,
  });
  return builder.build({
    "?xml": { "@version": "1.0", "@encoding": "UTF-8" },
    testsuites: { "@name": line(name), ...countsOf(subjects), "@time": seconds(ms), testsuite },
  });
}
