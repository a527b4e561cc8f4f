import { oneLine } from "../../base/text.ts";
import { fileNameOf, type LessonFolder, stepOf } from "./folder.ts";
import { type Item, longest, markOf, usefulness } from "./lesson-file.ts";
import { relevanceTo } from "./relevance.ts";
import { saysTheSame } from "./sameness.ts";
import type { Lesson, Query } from "./types.ts";

const mostLessons = 8;
/** About one word in six in common. */
const leastRelevance = 0.17;
/** While all lessons would fit in a prompt, this many are given even if they share no word with the task. */
const leastOfFew = 3;
/** How far down the ranking other steps' copies of a lesson are looked for. */
const compared = 4 * mostLessons;

interface Candidate extends Item {
  step: string;
  /** It is in the file of the step that is asked about. */
  here: boolean;
}

/** The lessons for one review, the most pertinent first. */
export function recollect(folders: readonly LessonFolder[], query: Query): Lesson[] {
  const run = markOf(query.runId);
  const candidates = folders
    .flatMap((folder) => candidatesIn(folder, query.step))
    .filter(({ personal, count, runs }) => personal || count > 1 || !runs.includes(run));
  const scores = relevanceTo(
    query.about,
    candidates.map(({ text, evidence, tasks, heading, step, personal }) => ({
      says: `${text} ${evidence}`,
      tasks: personal ? [...tasks, `${step} ${heading}`] : tasks,
    })),
  );
  const few = candidates.length <= mostLessons;
  const ranked = candidates
    .map((candidate, at) => {
      const relevance = scores[at] as number;
      const { here, personal } = candidate;
      // A step's own file comes first where its id is stable, and what a person put there comes first of all.
      const place = here ? Number(query.exact) + Number(personal) : 0;
      const score = (relevance + (place > 0 ? 1 : 0.01)) * (here ? 1.2 : 1) * Math.log(4 + usefulness(candidate));
      return {
        candidate,
        place,
        score,
        pertinent: place > 0 || relevance >= (few ? Number.MIN_VALUE : leastRelevance),
      };
    })
    .sort((a, b) => b.place - a.place || Number(b.pertinent) - Number(a.pertinent) || b.score - a.score)
    .filter(({ pertinent }, at) => pertinent || (few && !query.exact && at < leastOfFew));
  return distinct(ranked.slice(0, compared).map(({ candidate }) => candidate)).slice(0, mostLessons);
}

function candidatesIn(folder: LessonFolder, step: string): Candidate[] {
  const names = folder.names();
  const own = fileNameOf(step, names);
  return names.flatMap((name) => {
    const origin = { here: name === own, step: name === own ? step : stepOf(name) };
    // The newest are last in a file, and win a tie.
    const items = folder.read(name)?.items ?? [];
    const learned = items.filter(({ personal }) => !personal).reverse();
    return [...items.filter(({ personal }) => personal), ...learned].map((item) => ({ ...item, ...origin }));
  });
}

/** Steps with different ids may have learned the same. That is one lesson, found by the runs of all of them. */
function distinct(candidates: readonly Candidate[]): Lesson[] {
  const kept: Candidate[] = [];
  for (const candidate of candidates) {
    const text = oneLine(candidate.text, 2 * longest.text);
    const same = kept.find((other) => saysTheSame(other.text, text));
    if (same) {
      same.runs = [...new Set([...same.runs, ...candidate.runs])];
      same.count = Math.max(same.count, candidate.count, same.runs.length);
    } else if (kept.length < mostLessons) kept.push({ ...candidate, text });
  }
  return kept.map(({ step, text, evidence, count }) => ({
    step,
    text,
    evidence: oneLine(evidence, 2 * longest.evidence),
    count,
  }));
}
