import { UsageError } from "../../base/errors.ts";
import { cost, count, dollars, duration } from "../../base/figures.ts";
import type { Chat } from "../../sdk/chat/chat.ts";
import { exitCodes } from "../exit-codes.ts";
import type { Invocation } from "../invocation.ts";
import { hanging } from "../layout.ts";
import { paint, safe } from "../terminal.ts";
import { goalFlags, goalIn } from "./input.ts";
import type { Surface } from "./surface.ts";

export interface Context {
  chat: Chat;
  surface: Surface;
  call: Invocation;
}

/** What became of a message or command. */
export type Outcome = "done" | "failed" | "leave";

interface Command {
  /** Absent for one that takes no arguments. */
  args?: string;
  does: string;
  run(context: Context, args: string): Promise<Outcome> | Outcome;
  /** What Tab can make of `word`, after the arguments `before` it. */
  offers?(chat: Chat, before: readonly string[], word: string): readonly string[];
}

function said({ surface }: Context, text: string): Outcome {
  surface.say(text);
  return "done";
}

/** One of Vera's own commands, shown as it is in a shell. */
const asInShell = (load: () => Promise<(call: Invocation) => Promise<number>>) => async (context: Context) => {
  await context.surface.lend(async () => (await load())(context.call));
  return "done" as const;
};

async function run({ chat, surface, call }: Context, args: string): Promise<Outcome> {
  const { goal, ...request } = goalIn(args);
  const { drive } = await import("../drive.ts");
  const { approver } = chat;
  let reason: string | null = null;
  const code = await surface.lend((stop) =>
    drive(
      { ...call, options: { ...chat.settings, unattended: !approver } },
      async (options, { signal }) => {
        const asking = { ...options, onApproval: approver && options.onApproval };
        const run = await chat.pursue(goal, asking, { ...request, signal: AbortSignal.any([signal, stop]) });
        reason = run.reason;
        return run;
      },
      approver,
    ),
  );
  if (reason === "budget") surface.note(`\nThe run shared this conversation's budget. ${budgetOf(chat)}`);
  return code === exitCodes.completed ? "done" : "failed";
}

async function chimeras(context: Context, args: string): Promise<Outcome> {
  const { text, isError } = await context.chat.desk.command(args);
  if (isError) throw new UsageError("bad_input", text);
  return said(context, safe(text));
}

async function model(context: Context, name: string): Promise<Outcome> {
  const { chat } = context;
  if (name) await chat.useModel(name);
  const { current, named } = chat.models;
  const others = named.length > 0 ? `, or one of ${named.join(", ")}` : "";
  const text = name ? `The model is now ${current}.` : `The model is ${current}. /model takes provider/id${others}.`;
  return said(context, hanging("", safe(text)));
}

export function budgetOf({ allowance: { spent, limits, usage } }: Chat): string {
  const unpriced = usage.usd === null && usage.inputTokens > 0;
  const parts = [
    !unpriced && `${dollars(spent.usd)} of ${dollars(limits.usd)}`,
    `${count(spent.tokens)} of ${count(limits.tokens)} tokens${usage.cacheReadTokens > 0 ? " without the cached ones" : ""}`,
    `${duration(spent.minutes * 60_000)} of ${duration(limits.minutes * 60_000)}`,
  ];
  return `Spent: ${parts.filter(Boolean).join(", ")}.`;
}

const keys = {
  Enter: "send; while the agent works, send next",
  "Ctrl-J, Alt-Enter, \\ Enter": "begin a new line",
  "Tab, ↑, ↓": "complete; go through the history",
  "Ctrl-C": "stop the turn, or clear the line",
  "Ctrl-D": "leave",
};

function help(context: Context): Outcome {
  const row = ([name, does]: [string, string]) => hanging(`  ${paint("bold", name.padEnd(31))}`, does);
  const rows = [...commands].map(([name, { args = "", does }]) => row([`${name} ${args}`, does]));
  return said(context, [...rows, ...(context.surface.ask ? ["", ...Object.entries(keys).map(row)] : [])].join("\n"));
}

export const commands: ReadonlyMap<string, Command> = new Map<string, Command>(
  Object.entries({
    "/run": {
      args: "<goal> [--check CMD]…",
      does: "plan, act and verify a goal, as vera run does",
      run,
      offers: (_chat, _before, word) => (word.startsWith("-") ? goalFlags : []),
    },
    "/chimeras": {
      args: "[cancel <id|all>]",
      does: "list workflows and their runs, or cancel some",
      run: chimeras,
      offers: ({ desk }, [verb]) => [verb === "cancel" ? "all" : "cancel", ...desk.unfinished()],
    },
    "/runs": {
      does: "list the runs of this workspace",
      run: asInShell(async () => (await import("../commands/inspect.ts")).runs),
    },
    "/model": {
      args: "[name]",
      does: "show the model, or change it",
      run: model,
      offers: ({ models }) => [...models.named, models.current],
    },
    "/agents": {
      does: "list the agents",
      run: asInShell(async () => (await import("../commands/catalog.ts")).agents),
    },
    "/skills": {
      does: "list the skills",
      run: asInShell(async () => (await import("../commands/catalog.ts")).skills),
    },
    "/cost": {
      does: "show the cost so far, and the budget",
      run: (context) => said(context, `Usage: ${cost(context.chat.allowance.usage)}\n${budgetOf(context.chat)}`),
    },
    "/help": { does: "show this", run: help },
    "/exit": { does: "leave; background runs go on", run: () => "leave" },
  } satisfies Record<string, Command>),
);
