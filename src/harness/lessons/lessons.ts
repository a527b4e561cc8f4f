import { resolve } from "node:path";
import { isText } from "../../base/text.ts";
import { tryTrace } from "../../workspace/paths.ts";
import { LessonFolder } from "./folder.ts";
import { sightingOf } from "./lesson-file.ts";
import type { Lessons } from "./types.ts";

export type { Finding, Lesson, Lessons } from "./types.ts";

interface LessonsOptions {
  /** `<project>/.flow/challenger/lessons`. It is created with the first lesson. */
  folder: string;
  /** A second such folder, which is only read. No link is followed out of its own project. */
  alsoRead?: string | undefined;
  /** The project's real path. No link is followed out of it. */
  boundary: string;
  /** Told once of each file that is left alone, and why. */
  warn?: ((message: string) => void) | undefined;
}

const projectOf = (folder: string) => tryTrace(resolve(folder, "../../..")).real;

/** What the Challenger has found in earlier runs. The code that compares words loads only once there is a lesson. */
export function openLessons({ folder, alsoRead, boundary, warn }: LessonsOptions): Lessons {
  const warned = new Set<string>();
  const warnOnce = (message: string) => {
    if (!warned.has(message)) warn?.(message);
    warned.add(message);
  };
  const own = new LessonFolder(folder, boundary, warnOnce);
  const all = alsoRead === undefined ? [own] : [own, new LessonFolder(alsoRead, projectOf(alsoRead), warnOnce)];
  return {
    async recall(query) {
      if (all.every((each) => each.names().length === 0)) return [];
      return (await import("./recollection.ts")).recollect(all, query);
    },
    async record({ runId, step, about, findings }) {
      const sightings = findings.filter(({ text }) => isText(text)).map((found) => sightingOf(found, about, runId));
      if (sightings.length === 0) return;
      const { learn } = await import("./learning.ts");
      await own.exclusively(() => learn(own, step, sightings));
    },
  };
}
