import { join } from "node:path";
import { tryTrace } from "../../workspace/paths.ts";
import { LessonFolder, stepOf } from "./folder.ts";
import { type Item, usefulness } from "./lesson-file.ts";

export interface LessonListing {
  /** `file` is relative to the project. The most useful lessons come first. */
  steps: {
    step: string;
    file: string;
    lessons: Pick<Item, "text" | "evidence" | "tasks" | "count" | "day" | "personal">[];
  }[];
  /** The files that could not be read, and why. */
  warnings: string[];
}

const lessonsPath = join(".flow", "challenger", "lessons");

/** Every lesson of a project, for a person to read. */
export function listLessons(project: string): LessonListing {
  const warnings: string[] = [];
  const folder = new LessonFolder(join(project, lessonsPath), tryTrace(project).real, (text) => warnings.push(text));
  const steps = folder.names().map((name) => ({
    step: stepOf(name),
    file: join(lessonsPath, name),
    lessons: (folder.read(name)?.items ?? [])
      .toSorted((a, b) => usefulness(b) - usefulness(a))
      .map(({ text, evidence, tasks, count, day, personal }) => ({ text, evidence, tasks, count, day, personal })),
  }));
  return { steps: steps.filter(({ lessons }) => lessons.length > 0), warnings };
}
