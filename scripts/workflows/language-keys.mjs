// The keys of the workflow language, read from its JSON Schema.
import { parse } from "yaml";
import { workflowJsonSchema } from "../../src/workflow/language/schema.ts";

const schema = workflowJsonSchema();

/** The schema of each kind of step, by its `type`. */
export const stepKinds = new Map(
  schema.properties.steps.additionalProperties.anyOf.map((kind) => [kind.properties.type.const, kind]),
);

/** An object's keys, with those of its fixed parts as `on.success`. */
function keysOf({ properties = {}, required = [] }, prefix = "") {
  return Object.entries(properties).flatMap(([key, schema]) => [
    { name: prefix + key, schema, required: required.includes(key) },
    ...keysOf(schema.items ?? schema, `${prefix}${key}.`),
  ]);
}

function stepKeys() {
  const alike = new Map();
  for (const [kind, kindSchema] of stepKinds) {
    for (const key of keysOf(kindSchema)) {
      const likeness = JSON.stringify(key);
      alike.set(likeness, { ...key, kinds: [...(alike.get(likeness)?.kinds ?? []), kind] });
    }
  }
  return Array.from(alike.values(), (key) => ({
    ...key,
    id: `${key.kinds.length > 1 ? "step" : key.kinds[0]}.${key.name}`,
  }));
}

/** Ids are like `limits.usd` and `agent.prompt`. A key that several kinds share is listed once, like `step.retries`. */
export const languageKeys = [...keysOf(schema).map((key) => ({ ...key, id: key.name, kinds: [] })), ...stepKeys()];

const holds = (value, [key, ...rest]) =>
  key === undefined || [value].flat().some((part) => Object.hasOwn(Object(part), key) && holds(part[key], rest));

const withBranches = (step) => [step, ...Object.values(step.branches ?? {}), ...(step.branch ? [step.branch] : [])];

/** The ids of the keys that a workflow's text uses. */
export function keysUsedIn(text) {
  const workflow = parse(text, { merge: true });
  const steps = Object.values(workflow.steps).flatMap(withBranches);
  const placesOf = ({ kinds }) => (kinds.length > 0 ? steps.filter(({ type }) => kinds.includes(type)) : workflow);
  return languageKeys.filter((key) => holds(placesOf(key), key.name.split("."))).map(({ id }) => id);
}
