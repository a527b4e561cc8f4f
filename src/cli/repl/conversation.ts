import { homedir } from "node:os";
import { messageOf, UsageError } from "../../base/errors.ts";
import { cost } from "../../base/figures.ts";
import { similar } from "../../base/spelling.ts";
import { plural } from "../../base/text.ts";
import type { HandOver } from "../../sdk/chat/hand-over.ts";
import type { ChimeraRun } from "../../sdk/chimeras/types.ts";
import { questionsOf } from "../../sdk/run-summary.ts";
import { confines } from "../../workspace/confinement.ts";
import { continueDetached } from "../background.ts";
import { nextSteps, question } from "../closing.ts";
import { commandLine } from "../invocation.ts";
import { hanging } from "../layout.ts";
import { brief, cross, tick, warning } from "../story.ts";
import { paint, safe } from "../terminal.ts";
import { budgetOf, type Context, commands, type Outcome } from "./commands.ts";
import { commandIn } from "./input.ts";

/** The course of a conversation, the same on every surface. */

const failure = (text: string) => hanging(`${cross} `, safe(text));

export async function banner({ chat }: Context): Promise<string> {
  const { agent, model, posture, sandbox, root, warnings } = await chat.conditions();
  const open = posture === "full_access";
  const confinement = open || sandbox.kind === "unavailable" ? "none" : sandbox.kind;
  const facts = [agent && `agent ${agent}`, model, `posture ${posture}`, `sandbox ${confinement}`].filter(Boolean);
  const folder = `${root}/`.startsWith(`${homedir()}/`) ? `~${root.slice(homedir().length)}` : root;
  const unconfined = !open && !confines(sandbox) && sandbox.kind !== "off";
  return [
    hanging(`${paint("bold", "Vera")} `, safe(`· ${facts.join(" · ")}`)),
    paint("dim", safe(`${folder} · /help lists the commands`)),
    ...(unconfined ? [warning(`With no sandbox, commands need approval. ${sandbox.detail}`)] : []),
    ...warnings.map(warning),
  ].join("\n");
}

/** For a background run that has ended or parked. */
export function announcement(run: ChimeraRun): string {
  const { runId, title, status, reason, message } = run;
  const mark = status === "completed" ? tick : status === "failed" ? cross : paint("yellow", "!");
  const state = { completed: "has completed", failed: "has failed", cancelled: "was cancelled" }[status as string];
  const lines = [
    `\n${mark} ${brief(title, 40)} ${state ?? `is ${status}`}${reason ? ` (${safe(reason)})` : ""} ${paint("dim", `· /chimeras ${safe(runId)}`)}`,
    ...(message ? [hanging("  ", brief(message, 400))] : []),
    ...questionsOf(run).map(question),
  ];
  const steps = state ? [] : nextSteps(run);
  return [...lines, ...(steps.length > 0 ? ["In another terminal:", ...steps] : [])].join("\n");
}

async function turn({ chat, surface }: Context, text: string): Promise<Outcome> {
  const error = await surface.working((signal, show) => chat.send(text, signal, show));
  if (!error) return "done";
  if (error.kind === "aborted") surface.note(paint("dim", "\nStopped."));
  else if (error.kind !== "budget") surface.note(`\n${failure(error.message)}`);
  else {
    const again = commandLine(`repl${chat.isStored ? ` --resume ${chat.runId}` : ""}`);
    const text = `The budget of this conversation is used up, or too small for the next model call. ${budgetOf(chat)}`;
    surface.note(`\n${failure(`${text} To go on with a new one, leave and run:`)}\n  ${again}`);
  }
  return "failed";
}

async function handle(context: Context, text: string): Promise<Outcome> {
  const names = [...commands.keys()];
  const { name, args } = commandIn(text, names) ?? {};
  if (name === undefined) return turn(context, text);
  const command = commands.get(name);
  if (!command) {
    const [closest] = [...names.filter((known) => known.startsWith(name)), ...similar(name, names)];
    const hint = closest ? `Did you mean ${closest}?` : "/help lists them.";
    throw new UsageError("bad_input", `There is no command ${name}. ${hint}`);
  }
  if (args && !command.args) throw new UsageError("bad_input", `${name} takes no arguments.`);
  return command.run(context, args ?? "");
}

/** Goes on until the input ends. It says whether every message and command succeeded. */
export async function converse(context: Context): Promise<boolean> {
  const { surface } = context;
  let succeeded = true;
  for (let text = await surface.read(); text !== undefined; text = await surface.read()) {
    if (text.trim() === "") continue;
    const outcome = await handle(context, text).catch((error) => {
      surface.note(failure(messageOf(error)));
      return "failed";
    });
    if (outcome === "leave") break;
    succeeded &&= outcome === "done";
  }
  return succeeded;
}

async function detach({ chat, surface }: Context, { run, budget }: HandOver): Promise<boolean> {
  const name = brief(run.title, 40);
  if (!budget) {
    surface.note(`${hanging("", `${name} stays stopped until you resume it.`)}\n${nextSteps(run).join("\n")}`);
    return true;
  }
  try {
    await continueDetached(run.runId, chat.settings, { budget });
    const cutOff = run.steps.some(({ status }) => status === "stopped")
      ? " Its step was cut off, so it may ask before it repeats that."
      : "";
    surface.note(
      `${hanging("", `${name} goes on in the background, in a process of its own.${cutOff}`)}\n${nextSteps({ ...run, status: "running" }).join("\n")}`,
    );
    return true;
  } catch (error) {
    surface.note(`${failure(`${name} could not go on by itself. ${messageOf(error)}`)}\n${nextSteps(run).join("\n")}`);
    return false;
  }
}

/** Hands the background runs to processes of their own. It says whether that worked. */
export async function leave(context: Context): Promise<boolean> {
  const { chat, surface } = context;
  const { length: going } = chat.desk.going();
  if (going > 0)
    surface.note(
      paint("dim", `\nHanding over ${plural(going, "background run")}. Ctrl-C does not wait for the current step.`),
    );
  const stopped = await surface.lend((hurry) => chat.close(hurry));
  const handed: boolean[] = [];
  for (const run of stopped) handed.push(await detach(context, run));
  if (chat.isStored)
    surface.note(
      paint(
        "dim",
        `\nUsage:    ${cost(chat.allowance.usage)}\nResume:   ${commandLine(`repl --resume ${chat.runId}`)}`,
      ),
    );
  return handed.every(Boolean);
}
