import { oneLine } from "../../base/text.ts";
import type { Definition, Step } from "../definition.ts";

/**
 * Everything that Mermaid, Markdown or HTML could act on becomes a character code. Mermaid 11 takes any line with
 * `direction TB` in it for a statement, even within quotes, and no version allows an empty label.
 */
const escaped = (text: string) =>
  oneLine(text, 80).replace(/[^\p{L}\p{N} .,?=…-]|(?<=direction) /gu, (character) => `#${character.codePointAt(0)};`) ||
  "#32;";

const label = (...lines: string[]) => `"${lines.map(escaped).join("<br>")}"`;

function captionOf(step: Step): string {
  if (step.type === "agent" && step.agent) return `agent ${step.agent}`;
  if (step.type === "check") return step.run;
  if (step.type === "workflow") return `workflow ${step.workflow}`;
  if (step.type !== "parallel") return step.type;
  return "each" in step ? `each ${step.each}` : `${step.require} of ${step.branches.map(({ id }) => id).join(", ")}`;
}

/** Ids get a prefix because Mermaid reserves words such as `end`. */
const nameOf = (id: string) => `step_${id}`;

function nodeOf(step: Step): string {
  const text = label(step.id, captionOf(step));
  if (step.type === "decision") return `{${label(step.id)}}`;
  if (step.type === "done" || step.type === "fail") return `([${text}])`;
  if (step.type === "approval") return `[/${text}/]`;
  return step.type === "parallel" || step.type === "workflow" ? `[[${text}]]` : `[${text}]`;
}

function arrowsOf(step: Step): string[] {
  if (step.type === "done" || step.type === "fail") return [];
  if (step.type === "decision")
    return step.decide.map(({ when, next }) => `-->|${label(when ?? "otherwise")}| ${nameOf(next)}`);
  if (step.failure === undefined) return [`--> ${nameOf(step.success)}`];
  return [`-->|"success"| ${nameOf(step.success)}`, `-.->|"failure"| ${nameOf(step.failure)}`];
}

/** A flowchart of the steps and their transitions. */
export function mermaidOf({ start, steps }: Definition): string {
  const lines = [
    `start(("start")) --> ${nameOf(start)}`,
    ...steps.map((step) => nameOf(step.id) + nodeOf(step)),
    ...steps.flatMap((step) => arrowsOf(step).map((arrow) => `${nameOf(step.id)} ${arrow}`)),
  ];
  return ["flowchart TD", ...lines].join("\n  ");
}
