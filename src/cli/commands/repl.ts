import { codeOf, messageOf, UsageError } from "../../base/errors.ts";
import { plural } from "../../base/text.ts";
import { Chat } from "../../sdk/chat/chat.ts";
import { exitCodes } from "../exit-codes.ts";
import { commandLine, type Invocation } from "../invocation.ts";
import { columns } from "../layout.ts";
import type { Context } from "../repl/commands.ts";
import { complete } from "../repl/completion.ts";
import { announcement, banner, converse, leave } from "../repl/conversation.ts";
import { echo } from "../repl/echo.ts";
import { addToHistory, historyFile, readHistory } from "../repl/history.ts";
import { InteractiveSurface } from "../repl/interactive.ts";
import { pipedSurface } from "../repl/piped.ts";
import { renderReply } from "../repl/reply-stream.ts";
import type { Surface } from "../repl/surface.ts";
import { warning } from "../story.ts";
import { canAsk, interruptible, paint } from "../terminal.ts";
import { offerTrust } from "./trust.ts";

const recalledExchanges = 3;

function open({ flags, options }: Invocation, surface: Surface): Promise<Chat> {
  return Chat.open(options, {
    agent: flags.agent,
    resume: flags.resume,
    ask: surface.ask,
    onSettled: (run) => surface.note(announcement(run)),
    onWarning: (text) => surface.note(warning(text)),
  }).catch((error) => {
    if (codeOf(error) === "no_model")
      error.message += `\n${commandLine("doctor")} checks the setup, and ${commandLine("demo")} needs no key.`;
    throw error;
  });
}

function recall({ chat: { earlier, runId }, surface }: Context): void {
  const recent = earlier.slice(-recalledExchanges);
  const part =
    recent.length < earlier.length ? `, the last ${recent.length} of ${plural(earlier.length, "exchange")}` : "";
  surface.say(paint("dim", `Resumed ${runId}${part}`));
  for (const { prompt, reply } of recent) surface.say([echo(prompt), ...renderReply(reply, columns())].join("\n"));
}

function takeTerminal(terminal: InteractiveSurface, chat: Chat): void {
  const file = historyFile(chat.settings.env);
  let broken = false;
  /** A conversation can do without its history. */
  const keeping = <T>(action: () => T): T | undefined => {
    try {
      return broken ? undefined : action();
    } catch (error) {
      broken = true;
      terminal.note(warning(`The history is not kept: ${messageOf(error)}`));
      return undefined;
    }
  };
  terminal.open({
    history: keeping(() => readHistory(file)) ?? [],
    remember: (entry) => keeping(() => addToHistory(file, chat.redact(entry))),
    complete: (before) => complete(chat, before),
    status: () => chat.desk.status(),
  });
}

export async function repl(call: Invocation): Promise<number> {
  const { flags } = call;
  if (flags.json) throw new UsageError("bad_option", "repl has no --json. For a reply as JSON, use ask.");
  const onTerminal = canAsk && process.stdout.isTTY === true;
  if (onTerminal && !flags.unattended && !(await offerTrust(call))) return exitCodes.interrupted;

  return interruptible(async ({ signal: ending }) => {
    const terminal = onTerminal ? new InteractiveSurface(ending) : undefined;
    const surface = terminal ?? pipedSurface(ending);
    try {
      const chat = await open(call, surface);
      const context = { chat, surface, call };
      surface.note(await banner(context));
      if (terminal && flags.resume !== undefined) recall(context);
      if (terminal) takeTerminal(terminal, chat);

      const succeeded = await converse(context);
      const handedOver = await leave(context);
      if (ending.aborted) return exitCodes.interrupted;
      return handedOver && (succeeded || onTerminal) ? exitCodes.completed : exitCodes.failed;
    } finally {
      surface.close();
    }
  });
}
