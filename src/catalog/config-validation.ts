import type { core } from "zod";
import type { KeyPath, Problem } from "./config-problems.ts";
import { type ConfigFile, configSchema } from "./config-schema.ts";

const kinds: Record<string, string> = {
  string: "a string",
  number: "a number",
  boolean: "true or false",
  array: "a list in [ ]",
  object: "an object in { }",
  record: "an object in { }",
};

const wording: core.$ZodErrorMap = (issue) => {
  if (issue.code === "invalid_value") return `must be one of ${issue.values.join(", ")}`;
  if (issue.code === "too_small") return `must be ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}`;
  if (issue.code !== "invalid_type") return undefined;
  const kind = kinds[issue.expected] ?? issue.expected;
  if (issue.input === undefined) return `is missing; it must be ${kind}`;
  const quoted = typeof issue.input === "string" && ["number", "boolean"].includes(issue.expected);
  return `must be ${kind}${quoted ? ", without quotes" : ""}`;
};

const isOtherForm = ({ path, code }: core.$ZodIssue) =>
  path.length === 0 && (code === "invalid_type" || code === "invalid_value");

function problemsOf(issue: core.$ZodIssue, parent: KeyPath): Problem[] {
  const path = [...parent, ...issue.path];
  const within = (issues: core.$ZodIssue[]) => issues.flatMap((inner) => problemsOf(inner, path));
  if (issue.code === "invalid_key") return within(issue.issues);
  if (issue.code === "unrecognized_keys") {
    const advice = issue.message.split("\n");
    return issue.keys.map((key, index) => ({ path: [...path, key], message: advice[index] ?? "unknown key" }));
  }
  if (issue.code === "invalid_union") {
    // The form with the fewest faults is the one that the writer meant.
    const forms = issue.errors.filter((issues) => !issues.some(isOtherForm)).map(within);
    const [meant] = forms.sort((a, b) => a.length - b.length);
    if (meant) return meant;
  }
  return [{ path, message: issue.message }];
}

/** Gives the settings, or else everything that is wrong with them. Importing this module loads zod. */
export function validateConfig(value: unknown): { settings?: ConfigFile; problems: Problem[] } {
  const result = configSchema.safeParse(value, { error: wording });
  if (result.success) return { settings: result.data, problems: [] };
  return { problems: result.error.issues.flatMap((issue) => problemsOf(issue, [])) };
}
