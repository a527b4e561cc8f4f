import { lastLines, oneLine, spanOf } from "../base/text.ts";
import { matches } from "../workflow/expressions/patterns.ts";
import type { Command, CommandResult } from "../workspace/types.ts";
import type { Case, Expectation } from "./case.ts";
import { type Grade, type JudgeRequest, judgeRequest } from "./judge.ts";
import type { SubjectResult } from "./subject.ts";

/** What grading needs from outside. Each rejects where it has no answer, which makes the trial an error. */
export interface Means {
  /** Runs a command in the trial's copy. */
  run(command: Pick<Command, "line" | "stdin" | "timeoutMs">): Promise<CommandResult>;
  judge(request: JudgeRequest): Promise<Grade>;
}

const passIf = (passed: boolean, reason: string): Grade => ({ passed, reason: passed ? "" : reason });
const quote = (text: string) => JSON.stringify(text.length > 200 ? `${text.slice(0, 200)}…` : text);
const lineFeeds = (text: string) => text.replaceAll("\r\n", "\n").trim();

/** Grades the work of a subject that says it is done. */
export async function grade(
  { input, expectation: wanted }: Case,
  { output, tools = [] }: SubjectResult,
  means: Means,
): Promise<Grade> {
  const reply = lineFeeds(output);
  const got = `and the reply is ${quote(reply)}.`;
  switch (wanted.kind) {
    case "exact":
      return passIf(reply === lineFeeds(wanted.text), `Expected exactly ${quote(wanted.text)}, ${got}`);
    case "contains":
      return passIf(reply.includes(lineFeeds(wanted.text)), `Expected to find ${quote(wanted.text)}, ${got}`);
    case "regex":
      return passIf(matches(reply, wanted.text), `Expected a match for /${oneLine(wanted.text, 200)}/, ${got}`);
    case "tool_match": {
      const missing = wanted.tools.filter((name) => !tools.includes(name));
      const called = [...new Set(tools)].join(", ") || "no tool";
      return passIf(missing.length === 0, `Expected a call of ${missing.join(" and ")}, and it called ${called}.`);
    }
    case "llm_judge":
      return means.judge(judgeRequest(input, wanted, output));
    case "check":
      return check(wanted, output, means);
    case "impossible":
      return passIf(false, "It claimed to have done a task that cannot be done.");
  }
}

async function check(
  { command, prints, timeoutMs }: Expectation & { kind: "check" },
  reply: string,
  means: Means,
): Promise<Grade> {
  const { exitCode, timedOut, output, denial } = await means.run({ line: command, stdin: reply, timeoutMs });
  const failure = (what: string) =>
    passIf(false, [`\`${command}\` ${what}.`, ...lastLines(output, 30), denial ?? ""].join("\n").trim());
  if (timedOut) return failure(`did not end within ${spanOf(timeoutMs)}`);
  if (exitCode !== 0) return failure(`exited with ${exitCode}`);
  if (prints && !lineFeeds(output).includes(lineFeeds(prints))) return failure(`did not print ${quote(prints)}`);
  return passIf(true, "");
}
