import { oneLine } from "../base/text.ts";
import { type Field, plainKey, type Remark, yamlOf } from "./front-matter.ts";

/** What Claude Code, pi, Gemini CLI, Copilot and Cursor call Vera's tools, as `plainKey` spells them. */
const aliases = {
  read: ["readfile", "readmanyfiles", "view"],
  list: ["glob", "ls", "find", "listdir", "listdirectory", "listfiles", "filesearch"],
  grep: ["grepsearch", "textsearch", "searchfilecontent"],
  write: ["writefile", "createfile"],
  edit: ["multiedit", "editfile", "editfiles", "replace", "strreplace"],
  bash: ["shell", "runshellcommand", "runcommands", "runinterminal", "runterminalcmd"],
  skill: [],
  subagent: ["task", "agent", "runsubagent"],
  chimera: [],
  chimera_status: ["chimerastatus"],
  chimera_cancel: ["chimeracancel"],
};
const ours = new Map(
  Object.entries(aliases).flatMap(([tool, others]) => [tool, ...others].map((alias) => [alias, tool] as const)),
);

/** Well-known tools with no counterpart. Forbidding one is understood, and needs nothing done. */
const lacking =
  /^(web(fetch|search)|todo(read|write)|notebook(read|edit)|bashoutput|kill(bash|shell)|(enter|exit)planmode|askuserquestion|slashcommand|task(create|get|list|update|output|stop)|lsp)$/;

interface Mention {
  written: string;
  /** Vera's name for it, if it has one. */
  tool?: string;
  /** It has a rule in brackets, as `Bash(git diff:*)` has. */
  restricted: boolean;
}

function mentionOf(written: string): Mention {
  const [name = ""] = written.split("(").map((part) => part.trim());
  const restricted = name !== written && !/^[^(]*\(\*\)$/.test(written);
  if (name === "*" || /^mcp__[\w.-]+__(\*|[\w.-]+)$/.test(name)) return { written, tool: name, restricted };
  return { written, tool: /^mcp__[\w.-]+$/.test(name) ? `${name}__*` : ours.get(plainKey(name)), restricted };
}

const isKnown = ({ written, tool }: Mention) =>
  tool !== undefined || lacking.test(plainKey(written.replace(/\(.*/s, "")));

/** Splits at the separators that are outside brackets. Undefined where brackets do not pair up. */
function split(text: string, separator: RegExp): string[] | undefined {
  const parts = [""];
  let depth = 0;
  for (const character of text) {
    if (character === "(") depth++;
    if (character === ")" && --depth < 0) return undefined;
    if (depth === 0 && separator.test(character)) parts.push("");
    else parts[parts.length - 1] += character;
  }
  return depth === 0 ? parts.map((part) => part.trim()).filter(Boolean) : undefined;
}

/** Undefined where the field is anything but a list of names. */
function mentionsOf(field: Field): Mention[] | undefined {
  const value = field.lines.join("").trim() === "*" ? "*" : yamlOf(field);
  const items: unknown[] = [value].flat();
  if (!items.every((item) => typeof item === "string")) return undefined;
  // Joined first, because YAML also cuts `[Bash(a, b)]` at its comma.
  const text = items
    .join(",")
    .replace(/^(null|none|~)$/i, "")
    .replace(/\s\(/g, "(");
  const phrases = split(text, /[,;，、\n]/)?.map((phrase) => (split(phrase, /\s/) ?? []).map(mentionOf));
  // Spaces separate only names that are all known: "everything except Bash" must not grant bash.
  return phrases?.every((words) => words.length === 1 || words.every(isKnown)) ? phrases.flat() : undefined;
}

const unique = (names: (string | undefined)[]) => [...new Set(names.filter((name) => name !== undefined))];
const shown = (mentions: Mention[]) => oneLine(unique(mentions.map(({ written }) => written)).join(", "), 300);

const notAList = ({ label, line }: Field): Remark => ({
  line,
  message: `"${label}" must be a list of tool names, such as "read, grep"`,
  fatal: true,
});

/** The tools that a field grants, which are all of them for `*`, and the names in it that Vera does not know. */
export function grantedTools(field: Field, remarks: Remark[]): { tools?: string[]; otherTools: string[] } {
  const note = (message: string) => remarks.push({ line: field.line, message, fatal: false });
  const mentions = mentionsOf(field);
  if (!mentions) {
    remarks.push(notAList(field));
    return { tools: [], otherTools: [] };
  }
  const whole = mentions.filter(({ restricted }) => !restricted);
  const restricted = mentions.filter((mention) => mention.restricted);
  const unknown = whole.filter(({ tool }) => tool === undefined);
  if (unknown.length > 0) note(`tools that Vera lacks are left out: ${shown(unknown)}`);
  if (restricted.length > 0) note(`Vera cannot grant part of a tool, so these are left out: ${shown(restricted)}`);
  if (mentions.length === 0 && !field.lines.join("").includes("["))
    note(`"${field.label}" is empty, which means no tools; write [] if that is meant, or remove the line`);
  const tools = unique(whole.map(({ tool }) => tool));
  if (mentions.length === 1 && tools[0] === "*") return { otherTools: [] };
  if (tools.includes("*")) note('"*" is left out, since it stands for every tool only when it is alone');
  return { tools: tools.filter((tool) => tool !== "*"), otherTools: unique(unknown.map(({ written }) => written)) };
}

/**
 * The tools that a field forbids. An unknown name may be an application's tool or a slip for one of Vera's, so it is
 * fatal unless the file also lists what it allows.
 */
export function forbiddenTools(field: Field, hasToolList: boolean, remarks: Remark[]): string[] {
  const { line, label } = field;
  const mentions = mentionsOf(field);
  if (!mentions) {
    remarks.push(notAList(field));
    return [];
  }
  const unknown = mentions.filter((mention) => !isKnown(mention));
  const restricted = mentions.filter((mention) => mention.restricted && mention.tool);
  if (unknown.length > 0) {
    const message = `"${label}" has names that Vera does not know: ${shown(unknown)}; correct them, or list only what is allowed under "tools"`;
    remarks.push({ line, message, fatal: !hasToolList });
  }
  if (restricted.length > 0) {
    const message = `Vera cannot forbid part of a tool, so these forbid all of it: ${shown(restricted)}`;
    remarks.push({ line, message, fatal: false });
  }
  return unique(mentions.map(({ tool, written }) => tool ?? (written.replace(/\(.*/s, "").trim() || written)));
}
