import { type Posture, postures } from "../agent/policy.ts";
import { UsageError } from "../base/errors.ts";
import { isText } from "../base/text.ts";
import { type Effort, efforts } from "../models/types.ts";

/** A role, the same whether it is written in code or in a Markdown file. */
export interface AgentDefinition {
  /** Up to 64 letters, digits, `.`, `_` and `-`. */
  readonly name: string;
  /** When to use it. The Planner and other agents choose by this. */
  readonly description?: string;
  readonly instructions: string;
  /** Exactly the tools to offer; every available one if this is left out. `mcp__docs__*` stands for a server's tools. */
  readonly tools?: readonly string[];
  /** Never offered, whatever `tools` says. */
  readonly disallowedTools?: readonly string[];
  /** It may be stricter than the runtime's, and never wider. */
  readonly posture?: Posture;
  /** An entry of the model pool, or `provider/id`. One that does not exist is an error. */
  readonly defaultPair?: { readonly name: string; readonly effort?: Effort };
  /** A wish, such as `sonnet` in a file written for another program. Where it cannot be met, the default model runs. */
  readonly model?: string;
  readonly maxModelCalls?: number;
}

const isNames = (value: unknown) => Array.isArray(value) && value.every(isText);
const isPair = (pair: AgentDefinition["defaultPair"]) =>
  isText(pair?.name) && (pair.effort === undefined || efforts.includes(pair.effort));

/** Written out, because every application pays for what this module loads. */
const rules: { [Key in keyof AgentDefinition]-?: [(value: AgentDefinition[Key]) => boolean, string] } = {
  name: [
    (name) => isText(name) && /^[A-Za-z0-9][\w.-]{0,63}$/.test(name),
    "up to 64 letters, digits, dots, underscores and hyphens, starting with a letter or digit",
  ],
  instructions: [isText, "text that is not empty"],
  description: [(text) => typeof text === "string", "text"],
  tools: [isNames, "a list of tool names"],
  disallowedTools: [isNames, "a list of tool names"],
  posture: [(posture) => postures.includes(posture as Posture), `one of ${postures.join(", ")}`],
  defaultPair: [isPair, `{ name, effort? }, where effort is one of ${efforts.join(", ")}`],
  model: [isText, "a model's name"],
  maxModelCalls: [(count) => Number.isInteger(count) && Number(count) > 0, "a whole number above 0"],
};

/** Checks a definition at once, so that a mistake shows while its module loads. The result cannot be changed. */
export function defineAgent(definition: AgentDefinition): AgentDefinition {
  const given: Record<string, unknown> = { ...definition };
  const problems = Object.keys(given)
    .filter((key) => !Object.hasOwn(rules, key))
    .map((key) => `there is no setting "${key}"`);
  for (const [key, [holds, wanted]] of Object.entries(rules)) {
    const optional = given[key] === undefined && key !== "name" && key !== "instructions";
    if (!optional && !holds(given[key] as never)) problems.push(`${key} must be ${wanted}`);
  }
  if (problems.length > 0)
    throw new UsageError("bad_agent", `Agent ${JSON.stringify(given.name)}: ${problems.join("; ")}.`);
  const copy = structuredClone(definition);
  for (const value of Object.values(copy)) Object.freeze(value);
  return Object.freeze(copy);
}
