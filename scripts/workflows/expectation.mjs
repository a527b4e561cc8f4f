import { inspect } from "node:util";

const shown = (value) => inspect(value, { depth: 4, breakLength: 160, maxStringLength: 1500 });

/**
 * How `actual` differs from what is expected; empty if it does not. An expected map names only the keys that matter, a
 * list must match item for item, a string between slashes is a regular expression, `{ not }` is the opposite, and
 * `{ atLeast }` bounds a number.
 */
export function differences(actual, expected, path = "") {
  const unless = (holds) => (holds ? [] : [`${path || "it"} is ${shown(actual)}, and should be ${shown(expected)}`]);
  if (typeof expected === "string" && /^\/.+\/$/s.test(expected))
    return unless(typeof actual === "string" && new RegExp(expected.slice(1, -1), "s").test(actual));
  if (typeof expected !== "object" || expected === null) return unless(actual === expected);
  // What is absent would otherwise satisfy every `not`, and a misspelt key would pass.
  if ("not" in expected) return unless(actual !== undefined && differences(actual, expected.not).length > 0);
  if ("atLeast" in expected) return unless(actual >= expected.atLeast);
  if (typeof actual !== "object" || actual === null) return unless(false);
  if (Array.isArray(expected) && actual.length !== expected.length) return unless(false);
  return Object.entries(expected).flatMap(([key, part]) =>
    differences(actual[key], part, path ? `${path}.${key}` : key),
  );
}

export function expectThat(actual, expected) {
  const found = differences(actual, expected);
  if (found.length > 0) throw new Error(found.join("\n"));
}
