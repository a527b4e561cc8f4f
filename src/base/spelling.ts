import { diffChars } from "diff";
import { oneLine } from "./text.ts";

const maxDistance = 4;

/** How many characters must be added or removed to turn one spelling into the other. */
function distance(typed: string, known: string): number {
  if (Math.abs(typed.length - known.length) > maxDistance) return Infinity;
  const maxEditLength = Math.min(maxDistance, known.length - 1);
  const changes = diffChars(typed, known, { ignoreCase: true, maxEditLength });
  return changes?.reduce((sum, { added, removed, count }) => sum + (added || removed ? count : 0), 0) ?? Infinity;
}

/** The names that `typed` may be a slip for, the likeliest first. */
export const similar = (typed: string, known: Iterable<string>): string[] =>
  Array.from(known, (name) => ({ name, distance: distance(typed, name) }))
    .filter(({ distance }) => distance < Infinity)
    .sort((a, b) => a.distance - b.distance)
    .map(({ name }) => name);

/** A sentence that offers the likeliest name, or else all of them. `kind` is a plural, such as "steps". */
export function didYouMean(typed: string, known: Iterable<string>, kind: string): string {
  const names = [...known];
  const [closest] = similar(typed, names);
  if (closest !== undefined) return `Did you mean "${closest}"?`;
  return names.length > 0 ? `The ${kind} are: ${oneLine(names.join(", "), 300)}.` : `There are no ${kind}.`;
}
