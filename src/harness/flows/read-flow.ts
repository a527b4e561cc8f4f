import { paragraphs } from "../../base/prompt-text.ts";
import type { AgentDefinition } from "../../catalog/agent-definition.ts";
import { locate, tryTrace, within } from "../../workspace/paths.ts";
import type { FlowStep, MarkdownFlow } from "../flow-definition.ts";
import { type Brief, readBrief } from "./brief.ts";
import { type FoundFlow, findFlow } from "./find-flow.ts";
import { readAgents, withoutChallenger } from "./flow-agents.ts";
import { readGoal } from "./goal-text.ts";
import { looksLikeStep, readNumberedSteps } from "./numbered-steps.ts";
import type { ListedStep } from "./outline.ts";
import { type Page, plainTitle } from "./page.ts";
import { readPage } from "./read-page.ts";
import { Reading } from "./reading.ts";
import { readSettings } from "./settings.ts";
import { readStageList } from "./stage-list.ts";
import { orderSteps } from "./step-order.ts";
import { titles } from "./titles.ts";

const mostSteps = 200;
const fulfilled = "The step's brief is fulfilled.";

const layouts = {
  steps: { read: readNumberedSteps, matters: looksLikeStep },
  stages: { read: readStageList, matters: (title: string) => titles.stages.test(plainTitle(title)) },
};

/** Agents read the flow's folder and Vera writes in it, so links must not turn it into some other place. */
function findStrayLinks(reading: Reading, { project, folder, file }: FoundFlow, steps: readonly ListedStep[]): void {
  const { real } = tryTrace(folder);
  if (real !== folder && (!within(project, real) || locate(project, [], real).secret))
    reading.mistake({ file, line: 1 }, `${folder} leads to ${real}; copy the flow into the project`);
  for (const step of steps) {
    const { real: target } = tryTrace(step.summaryFile);
    if (target !== real + step.summaryFile.slice(folder.length))
      reading.mistake(step, `a link leads this step's hand-over, ${step.summaryFile}, to ${target}; remove the link`);
  }
}

function stepOf(reading: Reading, listed: ListedStep, brief: Brief | undefined, agents: string[]): FlowStep {
  const criteria = [...new Set([...(brief?.criteria ?? []), ...listed.criteria])];
  if (brief && criteria.length === 0)
    reading.warn(
      { file: listed.briefFile, line: 1 },
      'has no "## Exit Criteria", so the step is judged on its brief as a whole',
    );
  return {
    id: listed.id,
    brief: paragraphs(listed.title || brief?.title, listed.notes, brief?.text),
    agents,
    criteria: (criteria.length > 0 ? criteria : [fulfilled]).map((text, at) => ({ id: `c${at + 1}`, text })),
    checks: [...new Set(brief?.checks)],
    dependsOn: [...new Set(listed.dependsOn.map(({ name }) => name))],
    ...(brief?.minimumScore !== undefined && { minimumScore: brief.minimumScore }),
    summaryFile: listed.summaryFile,
  };
}

function assemble(reading: Reading, found: FoundFlow, page: Page, catalog: readonly AgentDefinition[]): MarkdownFlow {
  const { name, file, folder } = found;
  const { workspace, maxRetries } = readSettings(reading, page, folder);
  const outline = layouts[found.layout].read(reading, page, folder);
  const goal = readGoal(reading, page, folder, outline.used);
  const surplus = outline.steps[mostSteps];
  if (surplus) reading.mistake(surplus, `a flow may have ${mostSteps} steps; split this one up`);
  const listed = orderSteps(reading, surplus ? [] : outline.steps);
  findStrayLinks(reading, found, listed);

  const cast = listed.map((step) => {
    const brief = readBrief(reading, step.briefFile, step);
    return { step, brief, mentions: withoutChallenger(reading, step.agents ?? brief?.agents ?? []) };
  });
  const agents = readAgents(
    reading,
    folder,
    cast.flatMap(({ mentions }) => mentions),
    catalog,
  );
  const steps = cast.map(({ step, brief, mentions }) =>
    stepOf(
      reading,
      step,
      brief,
      mentions.map(({ name }) => name),
    ),
  );
  return { name, file, folder, workspace, goal, ...(maxRetries !== undefined && { maxRetries }), steps, agents };
}

/**
 * Reads a flow of the project at or above `dir`, in either layout, and writes nothing. `agents` serves the names that
 * the flow does not define. It throws `bad_flow` with every mistake, each as `file:line: message`.
 */
export async function readFlow(options: {
  dir: string;
  env: NodeJS.ProcessEnv;
  name?: string | undefined;
  agents: readonly AgentDefinition[];
}): Promise<{ flow: MarkdownFlow; project: string; warnings: string[] }> {
  const found = findFlow(options.dir, options.env, options.name);
  const { project, file, name } = found;
  const reading = new Reading(project);
  const text = reading.text(file, { file, line: 1 }, "this file");
  const page = text === undefined ? undefined : readPage(reading, file, text, layouts[found.layout].matters);
  const flow = page && assemble(reading, found, page, options.agents);
  // There is a mistake wherever there is no flow.
  const warnings = reading.finish(name);
  return { flow: flow as MarkdownFlow, project, warnings };
}
