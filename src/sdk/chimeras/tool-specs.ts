import { bullets, paragraphs, section } from "../../base/prompt-text.ts";
import { oneLine } from "../../base/text.ts";
import type { JsonSchema, ToolSpec } from "../../models/types.ts";
import type { Entry } from "../../workflow/library.ts";

/** What a model is told about workflows, in every host. */

const text = (description: string) => ({ type: "string", description });

export const chimeraTools: readonly ToolSpec[] = [
  {
    name: "chimera",
    description:
      "Run one of the workflows listed in <chimeras>, or go on with an earlier run of one. It waits for the run to end " +
      "and gives its output, unless you put it in the background.",
    inputSchema: {
      type: "object",
      properties: {
        name: text("The workflow to start."),
        inputs: { type: "object", description: "Its inputs, by name.", additionalProperties: true },
        background: { type: "boolean", description: "Return at once with the run's id, for chimera_status." },
        resumeRunId: text(
          "In place of name and inputs: a stopped or failed run to go on with. Finished steps are kept.",
        ),
      },
    },
  },
  {
    name: "chimera_status",
    description:
      "Show the queued, running and recent workflow runs of this conversation, or the steps and output of one.",
    inputSchema: { type: "object", properties: { runId: text("Leave out for all runs.") } },
  },
  {
    name: "chimera_cancel",
    description:
      "End a workflow run of this conversation for good, and its commands with it. Its changes to files stay.",
    inputSchema: {
      type: "object",
      properties: { runId: text('A run\'s id, or "all" for every unfinished background run.') },
      required: ["runId"],
    },
  },
];

/** In characters. A long catalog shortens its descriptions, and leaves no workflow out. */
const catalogSize = 16_000;

function describeInput([name, { description, ...schema }]: [string, JsonSchema]): string {
  const plain = Object.keys(schema).every((key) => key === "type" || key === "default");
  const { default: fallback, ...shape } = schema;
  const need = "default" in schema ? `default ${oneLine(JSON.stringify(fallback), 60)}` : "required";
  const kind = plain ? String(schema.type ?? "any") : JSON.stringify(shape);
  return `\n  input ${name} (${kind}, ${need})${description ? `: ${oneLine(String(description), 200)}` : ""}`;
}

/** The section for a system prompt. Hidden and broken workflows are not in it. */
export function catalogOf(entries: readonly Entry[]): string | undefined {
  const offered = entries.filter(({ visible, compiled }) => visible && compiled);
  if (offered.length === 0) return undefined;
  const each = Math.max(Math.min(400, Math.floor(catalogSize / offered.length)), 40);
  const lines = offered.map(
    ({ name, description, inputs }) =>
      `${name}${description ? `: ${oneLine(description, each)}` : ""}${Object.entries(inputs).map(describeInput).join("")}`,
  );
  const opening =
    "These workflows are processes that the people here wrote down. Where one fits the task, run it with the chimera tool.";
  return paragraphs(section("chimeras", `${opening}\n${bullets(lines)}`));
}
