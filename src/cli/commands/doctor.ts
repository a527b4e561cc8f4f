import { diagnose } from "../../sdk/diagnosis.ts";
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
  return findings.some(({ level }) => level === "problem") ? 1 : 0;
}
