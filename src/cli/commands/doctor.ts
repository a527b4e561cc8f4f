import { diagnose } from "../../sdk/diagnosis.ts";
import { exitCodes } from "../exit-codes.ts";
import type { Invocation } from "../invocation.ts";
import { cross, tick } from "../story.ts";
import { paint, quoted, result, resultAsJson } from "../terminal.ts";

export async function doctor({ flags, options }: Invocation): Promise<number> {
  const findings = await diagnose(options);
  const marks = { ok: tick, warning: paint("yellow", "!"), problem: cross };
  if (flags.json) resultAsJson(findings);
  else
    for (const { name, level, detail } of findings)
      result(`${marks[level]} ${name.padEnd(11)}${quoted(detail, " ".repeat(13)).trimStart()}`);
  const problems = findings.filter(({ level }) => level === "problem");
  return problems.some(({ name }) => name === "config") ? exitCodes.usage : Math.min(problems.length, 1);
}
