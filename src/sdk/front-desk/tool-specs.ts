import * as z from "zod";
import { paragraphs } from "../../base/prompt-text.ts";
import type { JsonSchema, ToolSpec } from "../../models/types.ts";
import { chimeraTools } from "../chimeras/tool-specs.ts";

/** What another program's model is told. No argument here sets a permission, a limit, a model or a folder. */

/** Clients give up on a call after about a minute. */
export const longestWaitSeconds = 45;

const text = z.string().trim().min(1);

export const goalInput = z.strictObject({
  goal: text.optional().describe("What is to be true afterwards, with all that someone new to the task needs to know."),
  checks: z
    .array(text.max(10_000))
    .max(20)
    .optional()
    .describe(
      "Shell commands that must pass at the end, besides the project's own. They may need a person's approval.",
    ),
  background: z.boolean().optional().describe("Return at once with the run's id."),
  resumeRunId: text.optional().describe("In place of goal and checks: a stopped or failed goal to go on with."),
});

export const followInput = z.strictObject({
  runId: text.describe("The id that goal or chimera gave."),
  waitSeconds: z
    .number()
    .min(0)
    .max(longestWaitSeconds)
    .default(longestWaitSeconds)
    .describe("How long to wait at most."),
});

function schemaOf(input: z.ZodType): JsonSchema {
  const { $schema, ...schema } = z.toJSONSchema(input, { io: "input" });
  return schema;
}

const bounded = `A call waits ${longestWaitSeconds} seconds at most. If the run is still going then, call follow.`;

const ownTools: ToolSpec[] = [
  {
    name: "goal",
    description:
      "Hand a task in this project to Vera, whose agents plan it and edit the files. It completes only once its checks " +
      `pass and an independent review accepts the work. Do not edit the files yourself meanwhile. ${bounded}`,
    inputSchema: schemaOf(goalInput),
  },
  {
    name: "follow",
    description:
      "Wait for a goal or workflow run to end or to need a person, and say how it stands. Call it again for as long as " +
      "the run is going, and after a person has answered its question.",
    inputSchema: schemaOf(followInput),
  },
];

/** `catalog` lists the visible workflows. Without any, there is no tool to run one. */
export function toolsWith(catalog: string | undefined): ToolSpec[] {
  const shared = chimeraTools
    .filter(({ name }) => catalog || name !== "chimera")
    .map(({ name, description, inputSchema }) => ({
      name,
      description:
        name === "chimera"
          ? paragraphs(`${description} ${bounded}`, catalog)
          : `${description} It covers goals too, and the runs of earlier connections.`,
      inputSchema: { ...inputSchema, additionalProperties: false },
    }));
  return [...ownTools, ...shared];
}
