import { didYouMean } from "../../base/spelling.ts";
import type { ListedStep } from "./outline.ts";
import { quote, type Reading } from "./reading.ts";

/** The steps as they are listed, except that each is preceded by those that it depends on. */
export function orderSteps(reading: Reading, listed: readonly ListedStep[]): ListedStep[] {
  const byId = new Map<string, ListedStep>();
  for (const step of listed) {
    // Ids name files, and some file systems ignore letter case.
    const earlier = [...byId.values()].find(({ id }) => id.toLowerCase() === step.id.toLowerCase());
    if (earlier)
      reading.mistake(step, `the step ${quote(step.id)} is on line ${earlier.line} too; give each its own id`);
    else byId.set(step.id, step);
  }

  const ordered = new Set<ListedStep>();
  function visit(step: ListedStep, path: readonly string[]): void {
    if (ordered.has(step)) return;
    for (const mention of step.dependsOn) {
      const { name } = mention;
      const needed = byId.get(name);
      if (!needed) {
        reading.mistake(
          mention,
          `there is no step ${quote(name)} to depend on. ${didYouMean(name, byId.keys(), "steps")}`,
        );
      } else if (path.includes(name)) {
        const circle = [...path.slice(path.indexOf(name)), name].join(" -> ");
        reading.mistake(mention, `the dependencies form a cycle, ${circle}; remove one of them`);
      } else visit(needed, [...path, name]);
    }
    ordered.add(step);
  }
  for (const step of byId.values()) visit(step, [step.id]);
  return [...ordered];
}
