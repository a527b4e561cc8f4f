import { existsSync } from "node:fs";
import { UsageError } from "../../base/errors.ts";

/** Reads what a person typed. */

/** Undefined for a message. One that begins with a path is a message, unless that path is also a command's name. */
export function commandIn(text: string, known: readonly string[]): { name: string; args: string } | undefined {
  const [, name, args = ""] = /^(\/[a-z][\w-]*|\/(?=$))(?:\s+(.*))?$/is.exec(text.trim()) ?? [];
  if (name === "/") return { name: "/help", args };
  return name && (known.includes(name) || !existsSync(name)) ? { name, args } : undefined;
}

export const goalFlags = ["--check", "--unprotect", "--review-plan", "--worktree"];

const flag = `(?:${goalFlags.join("|")})(?![^\\s=])`;
/** Text in quotes, or else everything up to the next flag. No shell reads it, so an apostrophe needs no care. */
const value = new RegExp(
  `^(?:"([^"]*)"(?=\\s+${flag}|$)|'([^']*)'(?=\\s+${flag}|$)|(?=${flag})|(.*?)(?=\\s+${flag}|$))`,
  "s",
);

/** The arguments of `/run`: a goal, and then flags. */
export function goalIn(args: string) {
  let rest = args.trim();
  const takeValue = () => {
    const [whole = "", double, single, bare] = value.exec(rest) ?? [];
    rest = rest.slice(whole.length).trimStart();
    return (double ?? single ?? bare ?? "").trim();
  };
  const usage = (problem: string) =>
    new UsageError("bad_option", `${problem} For example: /run Fix the parser --check "npm test"`);
  const goal = takeValue();
  if (!goal) throw usage("Give a goal first.");
  const request = { checks: [] as string[], unprotect: [] as string[], reviewPlan: false, worktree: false };
  while (rest) {
    const name = goalFlags.find((name) => rest.startsWith(name)) ?? "";
    rest = rest.slice(name.length).replace(/^=?\s*/, "");
    const given = takeValue();
    const list = { "--check": request.checks, "--unprotect": request.unprotect }[name];
    if (list && !given) throw usage(`${name} needs a value.`);
    if (!list && given) throw usage(`${name} takes no value, and comes after the goal.`);
    if (list) list.push(given);
    else request[name === "--worktree" ? "worktree" : "reviewPlan"] = true;
  }
  return { goal, ...request };
}
