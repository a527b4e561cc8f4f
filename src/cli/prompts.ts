import { confirm, isCancel, text } from "@clack/prompts";
import type { Answer } from "../journal/records.ts";

/** Questions for a person at a terminal. Each gives undefined when they press Ctrl-C, or `signal` aborts. */

const output = process.stderr;

export async function askYesNo(message: string, signal?: AbortSignal): Promise<boolean | undefined> {
  const answer = await confirm({ message, initialValue: false, output, signal });
  return isCancel(answer) ? undefined : answer;
}

export async function askApproval(signal: AbortSignal): Promise<Answer | undefined> {
  const approved = await askYesNo("Approve?", signal);
  if (approved !== false) return approved && { approved };
  const reason = await text({ message: "Why not? The agent is told.", placeholder: "Enter to skip", output, signal });
  return isCancel(reason) ? undefined : { approved, reason: reason?.trim() || undefined };
}
