import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, relative, resolve } from "node:path";
import { bullets, paragraphs } from "../base/prompt-text.ts";
import type { MarkdownFlow } from "../harness/flow-definition.ts";
import type { Goal } from "../harness/harness.ts";
import type { AcceptedStep } from "../harness/progress.ts";
import { storageFailure } from "../journal/durable-files.ts";
import { trace, within } from "../workspace/paths.ts";

/** What a Markdown flow makes of a goal. Paths are pinned relative to the project, which may move. */
export function withFlow(goal: Goal, flow: MarkdownFlow, project: string): Goal {
  const own = new Set(flow.agents.map(({ name }) => name));
  const { maxRetries = goal.limits.reworks } = flow;
  return {
    ...goal,
    agents: [...flow.agents, ...goal.agents.filter(({ name }) => !own.has(name))],
    limits: { ...goal.limits, reworks: maxRetries, replans: maxRetries },
    flow: {
      name: flow.name,
      folder: relative(project, flow.folder),
      steps: flow.steps.map(({ brief, agents, summaryFile, ...step }) => ({ ...step, action: brief, team: agents })),
      summaries: Object.fromEntries(flow.steps.map(({ id, summaryFile }) => [id, relative(project, summaryFile)])),
    },
  };
}

export function writeHandOver({ flow }: Goal, project: string, { step, reply, changes }: AcceptedStep): void {
  if (!flow || !Object.hasOwn(flow.summaries, step.id)) return;
  const file = trace(resolve(project, flow.summaries[step.id] as string)).real;
  const files =
    changes.length > 0 && `## Changed files\n\n${bullets(changes.map(({ path, status }) => `${path} (${status})`))}`;
  try {
    if (!within(trace(resolve(project, flow.folder)).real, file))
      throw new Error("a link leads out of the flow's folder");
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, `${paragraphs(`# ${step.id}`, reply, files)}\n`);
  } catch (error) {
    throw storageFailure(file, error);
  }
}
