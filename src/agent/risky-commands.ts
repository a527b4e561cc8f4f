import { existsSync } from "node:fs";
import { isPrivate } from "../tools/file-access.ts";
import { maxPathLength } from "../workspace/paths.ts";
import type { Location, Workspace } from "../workspace/types.ts";
import { filesNamed, filesWritten } from "./command-files.ts";
import { gitSubcommand, hasOption, operandsOf, programOf, type Word } from "./command-words.ts";
import { pathOf, type ShellCommand } from "./shell-line.ts";

const privileged = new Set(["sudo", "doas", "su", "pkexec"]);
const networkPrograms = /^(curl|wget|ssh|scp|sftp|ftp|telnet|nc|ncat|netcat|socat|ping|dig|nslookup|gh)$/;
const packageManagers = /^(npm|pnpm|yarn|bun|pip[\d.x]*|uv|poetry|cargo|go|gem|bundle|apt|apt-get|brew|docker)$/;
const fetchingVerbs = /^(install|i|ci|add|get|update|upgrade|download|fetch|sync|pull|push|publish|login|dlx)$/;

/** Why a command is high-risk, if it is. What a sandbox would stop counts only where the command is not `confined`. */
export function riskOf(command: ShellCommand, workspace: Workspace, confined: boolean): string | undefined {
  const destructive = destructiveAct(command);
  if (destructive) return destructive;
  const named = locateAll(filesNamed(command), command, workspace).find((file) => isSecret(file) || isPrivate(file));
  if (named) return `${named.shown} is ${named.secret ? "a secret file" : "part of Vera's own records"}`;
  if (confined) return undefined;
  if (usesNetwork(command)) return "it uses the network";
  const outside = locateAll(filesWritten(command), command, workspace).find(({ inside }) => !inside);
  return outside && `it writes to ${outside.shown}, outside the workspace`;
}

/** The first guarded place that one of the commands plainly writes to. */
export const guardedWrite = (commands: readonly ShellCommand[], workspace: Workspace): Location | undefined =>
  commands.flatMap((command) => locateAll(filesWritten(command), command, workspace)).find(({ guarded }) => guarded);

/** Code such as `process.env` or `item.key` looks like the name of a secret file, so such a file must also exist. */
const isSecret = ({ secret, real }: Location) => secret && (!/\w\.(env|key)$/.test(real) || existsSync(real));

function destructiveAct({ words, wrapper }: ShellCommand): string | undefined {
  const program = programOf(words);
  const args = words.slice(1);
  if (privileged.has(program)) return `it uses ${program}`;
  if (program === "git") return destructiveGitAct(gitSubcommand(args));
  if (program === "rm")
    return wrapper && programOf(wrapper.words) === "find" ? "it deletes recursively" : removal(args);
  const deletes = args.some(({ text }) => (program === "find" ? text === "-delete" : text.startsWith("--delete")));
  return (program === "find" || program === "rsync") && deletes ? "it deletes recursively" : undefined;
}

function destructiveGitAct([subcommand, ...args]: Word[]): string | undefined {
  switch (subcommand?.text) {
    case "push":
      return "it pushes to a remote";
    case "reset":
      return hasOption(args, "", "--hard") ? "it discards uncommitted changes" : undefined;
    case "clean":
      return "it deletes untracked files";
    case "rm":
      return hasOption(args, "", "--cached") ? undefined : removal(args);
    default:
      return undefined;
  }
}

function removal(args: Word[]): string | undefined {
  if (hasOption(args, "rR", "--recursive")) return "it deletes recursively";
  return hasOption(args, "f", "--force") ? "it deletes by force" : undefined;
}

function usesNetwork({ words, reads, writes }: ShellCommand): boolean {
  const program = programOf(words);
  const args = words.slice(1);
  if ([...reads, ...writes].some(({ text }) => /^\/dev\/(tcp|udp)\//.test(text))) return true;
  if (program === "git") return /^(clone|fetch|pull|ls-remote)$/.test(gitSubcommand(args)[0]?.text ?? "");
  if (program === "rsync") return operandsOf(args).some(({ text }) => /^[^/]+:/.test(text));
  const [verb, ...rest] = operandsOf(args).map(({ text }) => text);
  if (verb === "pip" && /^(python[\d.]*|uv)$/.test(program)) return fetchingVerbs.test(rest[0] ?? "");
  return networkPrograms.test(program) || (packageManagers.test(program) && fetchingVerbs.test(verb ?? ""));
}

/** A wildcard is taken to match nothing, so that `.env*` is `.env`. */
function locateAll(files: Word[], { folder }: ShellCommand, workspace: Workspace): Location[] {
  return files.flatMap(({ text, wild }) => {
    if (text === "" || text.length > maxPathLength) return [];
    try {
      return workspace.locate(pathOf({ text: wild ? text.replaceAll("*", "") : text }, folder));
    } catch {
      // The command could not open such a path either.
      return [];
    }
  });
}
