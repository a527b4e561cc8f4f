import { type Finding, rank } from "./schemas.ts";

export interface Sighting {
  lens: string;
  finding: Finding;
}

/** Lenses often cite neighbouring lines for one defect. */
const nearLines = 3;
const fillers = new Set("a an and are as at be by can for from in is it of on or that the to when with".split(" "));

const wordsOf = ({ summary }: Finding) =>
  new Set((summary.toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? [summary]).filter((word) => !fillers.has(word)));

/** The share of two summaries' words that both use, from 0 to 1. */
function likeness(a: Finding, b: Finding): number {
  const [ours, theirs] = [wordsOf(a), wordsOf(b)];
  const all = new Set([...ours, ...theirs]);
  return (ours.size + theirs.size - all.size) / all.size;
}

function isDuplicate({ lens, finding: a }: Sighting, { lens: other, finding: b }: Sighting): boolean {
  if (a.file !== b.file) return false;
  const distance = a.line && b.line ? Math.abs(a.line - b.line) : 0;
  if (distance === 0 && a.summary === b.summary) return true;
  // A lens that reports two things means two things.
  if (lens === other || distance > nearLines) return false;
  return likeness(a, b) >= (a.line && a.line === b.line ? 0.4 : 0.7);
}

/** Groups the sightings of each defect. The gravest group comes first, and so does each group's gravest sighting. */
export function merge<Item extends Sighting>(sightings: readonly Item[]): [Item, ...Item[]][] {
  const groups: [Item, ...Item[]][] = [];
  const ordered = sightings.toSorted(
    ({ finding: a }, { finding: b }) =>
      rank(a.severity) - rank(b.severity) ||
      (a.file ?? "").localeCompare(b.file ?? "") ||
      (a.line ?? 0) - (b.line ?? 0),
  );
  for (const sighting of ordered) {
    const fitting = groups.filter((group) => group.every((member) => isDuplicate(member, sighting)));
    const closeness = ([first]: [Item, ...Item[]]) =>
      likeness(first.finding, sighting.finding) + Number(first.finding.line === sighting.finding.line);
    const group = fitting.toSorted((a, b) => closeness(b) - closeness(a))[0];
    if (group) group.push(sighting);
    else groups.push([sighting]);
  }
  return groups;
}
