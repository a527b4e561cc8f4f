import type { ModelOutcome } from "../../agent/model-call.ts";
import type { SubjectResult } from "../../evals/subject.ts";
import type { JournalRecord } from "../../journal/records.ts";
import { eventOf, type RunEvent } from "../events.ts";

/** What a run's journal shows of a trial. */

function entryOf(event: RunEvent): string | undefined {
  switch (event.type) {
    case "prompt":
      return `[to ${event.agent}]\n${event.text}`;
    case "model_reply":
      return event.text && `[${event.agent}]\n${event.text}`;
    case "model_error":
      return `[${event.model} failed] ${event.error.message}`;
    case "tool_result":
      return `[${event.summary}]\n${event.details?.diff ?? event.text}`;
    case "check":
      return `[check ${event.status}] ${event.command}\n${event.output}`;
    case "ruling": {
      const findings = event.criteria.map(({ id, met, evidence }) => `${id} is ${met ? "" : "not "}met: ${evidence}`);
      return [`[review of the ${event.subject}: ${event.decision}]`, ...findings].join("\n");
    }
    case "wait":
      return `[waiting] ${event.wait.summary}`;
    default:
      return undefined;
  }
}

export function witness(records: readonly JournalRecord[]): Pick<SubjectResult, "tools" | "transcript"> {
  const events = records.flatMap((record) => eventOf(record) ?? []);
  return {
    tools: events.flatMap((event) => (event.type === "tool_result" ? event.name : [])),
    transcript: events.flatMap((event) => entryOf(event)?.trimEnd() || []).join("\n\n"),
  };
}

/**
 * The message of a model call that a provider failed for good, even if the run went on by another route. To run out
 * of context, or into a workflow's own limit, is the subject's doing.
 */
export function providerFailure(records: readonly JournalRecord[]): string | undefined {
  for (const record of records) {
    const outcome = record.type === "end" && record.kind === "model" ? (record.value as ModelOutcome) : undefined;
    if (outcome && "error" in outcome && !["overflow", "limit"].includes(outcome.error.kind))
      return outcome.error.message;
  }
  return undefined;
}
