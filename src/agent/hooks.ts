import { messageOf } from "../base/errors.ts";
import { isText, oneLine } from "../base/text.ts";
import type { Scope } from "../journal/scope.ts";
import { type Effort, efforts, type Route } from "../models/types.ts";
import type { Agent, RunContext } from "./agent.ts";

interface Shown {
  /** The row that a client shows for this, in place of the default text. It is folded to one line of 200 characters. */
  display?: string | undefined;
}

export interface TurnStart {
  prompt: string;
  agent: string;
  tools: string[];
  /** `provider/id`. */
  model: string;
  effort: Effort | undefined;
}

export type StartDecision = Shown &
  (
    | { power: "observe" }
    | { power: "block"; reason: string }
    | {
        power: "mutate";
        /** Some of the turn's own tools. */
        tools?: readonly string[] | undefined;
        model?: string | undefined;
        effort?: Effort | undefined;
        /** A message of its own, right after the prompt. */
        context?: string | undefined;
      }
  );

export interface TurnEnd {
  prompt: string;
  reply: string;
  /** A turn gets one. After that, `continue` is ignored. */
  continuations: number;
}

export type EndDecision = Shown & ({ power: "observe" } | { power: "continue"; context: string });

// biome-ignore lint/suspicious/noConfusingVoidType: a hook that only looks need not return anything
type Hook<Given, Decision> = (turn: Given) => Decision | void | Promise<Decision | void>;

export interface Hooks {
  /** Runs once, after the prompt is saved and before the first model call. */
  prepareTurn?: Hook<TurnStart, StartDecision> | undefined;
  /** Runs on each reply that has no tool calls. */
  beforeTurnEnds?: Hook<TurnEnd, EndDecision> | undefined;
}

/** The result of a `hook` effect. A hook that throws, or gives what it may not, has `failed`. */
export type HookOutcome = { hook: keyof Hooks } & Shown &
  (StartDecision | EndDecision | { power: "failed"; reason: string });

const optionalText = (value: unknown) => value === undefined || typeof value === "string";

type Checks = Record<string, (value: unknown) => boolean>;

/** For each power of each hook, what its other fields must be. */
const powers = (offered: readonly string[]): Record<keyof Hooks, Record<string, Checks>> => ({
  prepareTurn: {
    observe: {},
    block: { reason: isText },
    mutate: {
      tools: (tools) => tools === undefined || (Array.isArray(tools) && tools.every((tool) => offered.includes(tool))),
      model: (model) => model === undefined || isText(model),
      effort: (effort) => effort === undefined || efforts.includes(effort as Effort),
      context: optionalText,
    },
  },
  beforeTurnEnds: { observe: {}, continue: { context: isText } },
});

function problemWith(
  hook: keyof Hooks,
  { power, ...fields }: Record<string, unknown>,
  offered: readonly string[],
): string | undefined {
  const known = powers(offered)[hook];
  if (typeof power !== "string" || !Object.hasOwn(known, power))
    return `its power must be one of ${Object.keys(known).join(", ")}`;
  const checks: Checks = { ...known[power], display: optionalText };
  const stray = Object.keys(fields).find((field) => fields[field] !== undefined && !Object.hasOwn(checks, field));
  if (stray) return `"${power}" cannot set ${stray}`;
  const [wrong] = Object.entries(checks).find(([field, holds]) => !holds(fields[field])) ?? [];
  if (wrong === "tools") return `it may name only tools that the turn offers: ${offered.join(", ") || "none"}`;
  return wrong && `its ${wrong} is missing or not valid`;
}

/** Calls a hook inside an effect, so that replay gets the same decision. */
export function consult(
  scope: Scope,
  key: string,
  { workspace: { redact } }: RunContext,
  hook: keyof Hooks,
  offered: readonly string[],
  call: () => unknown,
): Promise<HookOutcome> {
  return scope.effect(key, "hook", async (): Promise<HookOutcome> => {
    try {
      const decision = ((await call()) ?? { power: "observe" }) as Record<string, unknown>;
      const problem = problemWith(hook, decision, offered);
      if (problem) return { hook, power: "failed", reason: `${hook} gave a result that cannot be used: ${problem}.` };
      const { power, context, display, reason } = decision as Record<string, string | undefined>;
      return {
        ...decision,
        hook,
        power,
        context: context && redact(context),
        reason: reason && redact(reason),
        display: display && oneLine(redact(display), 200),
      } as HookOutcome;
    } catch (error) {
      return { hook, power: "failed", reason: `${hook} threw: ${redact(messageOf(error))}` };
    }
  });
}

/** Finds the route of a pool name, or the present one, at an effort. */
export type Reroute = (model: string | undefined, effort: Effort | undefined) => Promise<Route>;

/** The agent as a `mutate` leaves it, for this turn alone. */
export async function mutated(
  scope: Scope,
  agent: Agent,
  { tools, model, effort }: Extract<StartDecision, { power: "mutate" }>,
  reroute: Reroute,
): Promise<Agent> {
  const route = model || effort ? await scope.load(() => reroute(model, effort)) : agent.route;
  return { ...agent, route, tools: agent.tools.filter(({ name }) => tools?.includes(name) ?? true) };
}
