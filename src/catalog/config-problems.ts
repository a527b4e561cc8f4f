import { UsageError } from "../base/errors.ts";
import { oneLine, plural } from "../base/text.ts";

export type KeyPath = readonly PropertyKey[];

/** One thing wrong with a config. The message never quotes a value, since that might be a secret. */
export interface Problem {
  path: KeyPath;
  message: string;
  at?: { line: number; column: number } | undefined;
}

export const problemsShown = 30;

/** JSON in which control and invisible characters are spelled out, so that a terminal shows what is there. */
export const visibleJson = (value: unknown): string =>
  JSON.stringify(value, null, 2).replace(/(?!\n)[\p{C}\p{Zl}\p{Zp}]/gu, (character) =>
    character
      .split("")
      .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)
      .join(""),
  );

/** Such as `sandbox.read[0]` or `prices["local/qwen"].input`. */
const showPath = (path: KeyPath): string =>
  path
    .map((key, depth) => {
      if (typeof key === "string" && /^[\w$-]+$/.test(key)) return depth === 0 ? key : `.${key}`;
      return `[${visibleJson(key)}]`;
    })
    .join("");

/** An error with a line for each problem, in the `file:line:column` form that editors link to. */
export function configError(source: string, problems: readonly Problem[]): UsageError {
  const lines = problems.slice(0, problemsShown).map(({ path, message, at }) => {
    const place = at ? `${source}:${at.line}:${at.column}` : source;
    return [place, oneLine(showPath(path), 120), message].filter(Boolean).join(": ");
  });
  const rest = problems.length - lines.length;
  if (rest > 0) lines.push(`${source}: and ${plural(rest, "more problem")}`);
  return new UsageError("bad_config", lines.join("\n"));
}
