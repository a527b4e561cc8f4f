import pMap from "p-map";
import { messageOf } from "../base/errors.ts";
import type { Case } from "./case.ts";
import type { SubjectReport, Trial } from "./report.ts";
import { summarize } from "./statistics.ts";
import type { Subject } from "./subject.ts";
import { type Bench, type Entry, notRun, OutOfBudget, runTrial } from "./trial.ts";

interface Schedule {
  cases: readonly Case[];
  subjects: readonly Subject[];
  repeat: number;
  concurrency: number;
  onTrial(subject: string, trial: Trial): void;
}

/**
 * Runs every case with every subject. Subjects take turns, and every case is tried before any is repeated, so that an
 * eval that ends early still compares like with like. Once the budget has refused one trial, no other starts.
 */
export async function runTrials(
  { cases, subjects, repeat: repeats, concurrency, onTrial }: Schedule,
  shared: Omit<Bench, "onOutOfBudget">,
): Promise<{ subjects: SubjectReport[]; outOfBudget: boolean }> {
  const rounds = Array.from({ length: repeats }, (_, index) => index + 1);
  const entries = rounds.flatMap((repeat) =>
    cases.flatMap((one, place) => subjects.map((subject) => ({ subject, case: one, repeat, place }))),
  );
  let outOfBudget = false;
  const onOutOfBudget = () => {
    outOfBudget = true;
  };

  async function attempt(entry: Entry): Promise<Trial> {
    const { aborted, reason } = shared.signal;
    if (aborted || outOfBudget) return notRun(entry, messageOf(aborted ? reason : new OutOfBudget()));
    const trial = await runTrial(entry, { ...shared, onOutOfBudget }).catch(
      (error): Trial => ({ ...notRun(entry, messageOf(error)), status: "error" }),
    );
    onTrial(entry.subject.name, trial);
    return trial;
  }

  const done = await pMap(entries, async (entry) => ({ ...entry, trial: await attempt(entry) }), { concurrency });
  done.sort((a, b) => a.place - b.place);
  const trialsOf = (subject: Subject) => done.flatMap((entry) => (entry.subject === subject ? entry.trial : []));
  return { subjects: subjects.map((subject) => summarize(subject.name, trialsOf(subject))), outOfBudget };
}
