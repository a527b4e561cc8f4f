import { setTimeout as sleep } from "node:timers/promises";
import { confirm, isCancel, multiselect, text } from "@clack/prompts";
import type { Answer } from "../journal/records.ts";

/** Questions for a person at a terminal. Each gives undefined when they press Ctrl-C, or `signal` aborts. */

const { stdin, stderr: output } = process;

/** How long the keyboard must be still before a question appears. */
const quietMs = 250;

/** Throws away what was typed before a question was shown, since a stray "y" would answer it. False means Ctrl-C. */
async function discardTypeahead(): Promise<boolean> {
  let typed = "";
  const note = (keys: Buffer) => (typed += keys);
  stdin.setRawMode(true).on("data", note).resume();
  for (let seen = -1; seen < typed.length && !typed.includes("\u0003"); await sleep(quietMs)) seen = typed.length;
  stdin.off("data", note).pause().setRawMode(false);
  return !typed.includes("\u0003");
}

/** `shown` is what the question is about. */
export async function askYesNo(shown: string, message: string, signal?: AbortSignal): Promise<boolean | undefined> {
  if (!(await discardTypeahead()) || signal?.aborted) return undefined;
  output.write(`${shown}\n`);
  const answer = await confirm({ message, initialValue: false, output, signal });
  if (!isCancel(answer)) return answer;
  output.write("No answer was given here.\n");
  return undefined;
}

export async function askApproval(shown: string, signal: AbortSignal): Promise<Answer | undefined> {
  const approved = await askYesNo(shown, "Approve?", signal);
  if (approved !== false) return approved && { approved };
  const reason = await text({ message: "Why not?", placeholder: "Enter to skip", output, signal });
  return isCancel(reason) ? undefined : { approved, reason: reason?.trim() || undefined };
}

/** Any number of `choices`, by name. */
export async function askWhich(
  message: string,
  choices: readonly { name: string; description: string }[],
): Promise<string[] | undefined> {
  if (!(await discardTypeahead())) return undefined;
  const options = choices.map(({ name, description }) => ({ value: name, hint: description }));
  const answer = await multiselect({ message, options, required: false, output });
  return isCancel(answer) ? undefined : answer;
}
