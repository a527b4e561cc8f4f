/** Spans as plain data, `{ name, id, parent, traceId, attributes, ... }`, and their tree as text. */

const ms = ([seconds, nanoseconds]) => seconds * 1000 + nanoseconds / 1e6;

export const plain = (span) => ({
  name: span.name,
  kind: span.kind,
  id: span.spanContext().spanId,
  traceId: span.spanContext().traceId,
  parent: span.parentSpanContext?.spanId,
  attributes: span.attributes,
  events: span.events,
  status: span.status,
  start: ms(span.startTime),
  end: ms(span.endTime),
});

/** One line for each span, with any status but `completed`. Siblings are in the order given, or else `sorted`. */
export function outline(spans, { sorted = false } = {}) {
  const ids = new Set(spans.map(({ id }) => id));
  function draw(siblings, indent) {
    const drawn = siblings.map(({ id, name, attributes }) => {
      const notes = [attributes["vera.status"], attributes["error.type"]].filter(
        (note) => note && note !== "completed",
      );
      const children = spans.filter(({ parent }) => parent === id);
      return `\n${indent}${name}${notes.length > 0 ? ` (${notes.join(": ")})` : ""}${draw(children, `${indent}  `)}`;
    });
    return (sorted ? drawn.sort() : drawn).join("");
  }
  const roots = spans.filter(({ parent }) => !ids.has(parent));
  return draw(roots, "");
}

export const named = (spans, name) => spans.filter((span) => span.name === name);

/** The tree of the goal in goal.ts. `model` gives the id of each role's model. */
export const goalTree = (model = (role) => role) => `
invoke_workflow goal
  intake
    check (failed)
  plan
    invoke_agent planner
      chat ${model("planner")}
    invoke_agent challenger
      chat ${model("challenger")}
  step 1 (accepted)
    invoke_agent worker
      chat ${model("worker")}
      execute_tool write
      chat ${model("worker")}
    check (passed)
    invoke_agent challenger
      chat ${model("challenger")}
  last_review
    invoke_agent challenger
      chat ${model("challenger")}`;
