import { fileNameOf, type LessonFolder } from "./folder.ts";
import {
  emptyFile,
  type LessonFile,
  type Sighting,
  usefulness,
  withItem,
  without,
  withSighting,
} from "./lesson-file.ts";
import { saysTheSame } from "./sameness.ts";

/** What a person wrote or changed counts against neither bound, and is never dropped. */
const mostItems = 20;
const mostFiles = 50;

/** Adds one review's findings to its step's file. Doing so again changes nothing. */
export async function learn(folder: LessonFolder, step: string, sightings: readonly Sighting[]): Promise<void> {
  const names = folder.names();
  const name = fileNameOf(step, names);
  const stored = names.includes(name) ? folder.read(name) : undefined;
  if (names.includes(name) && !stored) return;

  const latest = sightings.slice(0, mostItems);
  const file = latest.reduce(merge, stored ?? emptyFile(step));
  if (file !== stored) await folder.write(name, trimmed(file, latest), stored?.stats);
  const others = names.filter((other) => other !== name);
  if (others.length >= mostFiles) dropFiles(folder, others);
}

/** The seal finds an item that a person has reworded since. */
const itemsLike = ({ items }: LessonFile, { seal, text }: Sighting) =>
  items.filter((item) => item.seal === seal || saysTheSame(item.text, text));

function merge(file: LessonFile, sighting: Sighting): LessonFile {
  const same = itemsLike(file, sighting);
  if (same.some(({ runs }) => runs.includes(sighting.run))) return file;
  return same[0] ? withSighting(file, same[0], sighting) : withItem(file, sighting);
}

/** What has just been found stays, or a full file could never learn anything new. */
function trimmed(file: LessonFile, latest: readonly Sighting[]): LessonFile {
  const learned = file.items.filter(({ personal }) => !personal);
  if (learned.length <= mostItems) return file;
  const fresh = new Set(latest.flatMap((sighting) => itemsLike(file, sighting)));
  const leastUsefulFirst = learned
    .filter((item) => !fresh.has(item))
    .sort((a, b) => usefulness(a) - usefulness(b) || a.day.localeCompare(b.day));
  return without(file, leastUsefulFirst.slice(0, learned.length - mostItems));
}

function dropFiles(folder: LessonFolder, others: readonly string[]): void {
  const mostUsefulFirst = others
    .flatMap((name) => folder.read(name) ?? [])
    .filter(({ personal }) => !personal)
    .map(({ name, items, stats }) => ({ name, worth: Math.max(0, ...items.map(usefulness)), at: stats.mtimeMs }))
    .sort((a, b) => b.worth - a.worth || b.at - a.at);
  for (const { name } of mostUsefulFirst.slice(mostFiles - 1)) folder.remove(name);
}
