import { type Posture, postures, stricter } from "../agent/policy.ts";
import { messageOf } from "../base/errors.ts";
import { oneLine } from "../base/text.ts";
import { type Effort, efforts } from "../models/types.ts";
import { type AgentDefinition, defineAgent } from "./agent-definition.ts";
import {
  type Field,
  type FrontMatter,
  fieldOf,
  isOn,
  plainKey,
  proseOf,
  type Remark,
  readFrontMatter,
  scalarOf,
  yamlOf,
} from "./front-matter.ts";
import { limitKeys, missedLimits } from "./missed-limits.ts";
import { forbiddenTools, grantedTools } from "./tool-names.ts";

interface AgentFile {
  name: string;
  /** Absent after a fatal remark. */
  value?: { definition: AgentDefinition; otherTools: string[] };
  remarks: Remark[];
}

/** Claude Code's modes. Those that forbid nothing get the runtime's posture, which a file cannot widen. */
const permissionModes = new Map<string, Posture | undefined>([
  ["plan", "readonly"],
  ["dontAsk", "readonly"],
  ["default", undefined],
  ["acceptEdits", undefined],
  ["auto", undefined],
  ["bypassPermissions", undefined],
]);

function refuse({ remarks }: FrontMatter, { label, line }: Field, wanted: string): undefined {
  remarks.push({ line, message: `"${label}" must be ${wanted}`, fatal: true });
}

function choice<T>(matter: FrontMatter, keys: string[], choices: Map<string, T>): T | undefined {
  const field = fieldOf(matter, ...keys);
  if (!field) return undefined;
  const match = [...choices].find(([name]) => plainKey(name) === plainKey(scalarOf(field)));
  return match ? match[1] : refuse(matter, field, `one of ${[...choices.keys()].join(", ")}`);
}

function postureOf(matter: FrontMatter): Posture | undefined {
  const wishes = [
    choice(matter, limitKeys.posture, new Map(postures.map((posture) => [posture, posture]))),
    choice(matter, limitKeys.permissionMode, permissionModes),
    isOn(fieldOf(matter, ...limitKeys.readonly)) ? ("readonly" as const) : undefined,
  ].filter((posture) => posture !== undefined);
  return wishes.length > 0 ? wishes.reduce(stricter) : undefined;
}

function toolsOf(matter: FrontMatter) {
  const [allowed, denied] = [fieldOf(matter, ...limitKeys.tools), fieldOf(matter, ...limitKeys.disallowedTools)];
  const { tools, otherTools = [] } = allowed ? grantedTools(allowed, matter.remarks) : {};
  const disallowedTools = denied && forbiddenTools(denied, tools !== undefined, matter.remarks);
  if (disallowedTools?.includes("*")) return { tools: [], otherTools: [] };
  const isAllowed = (tool: string) => !disallowedTools?.includes(tool);
  return { tools: tools?.filter(isAllowed), disallowedTools, otherTools: otherTools.filter(isAllowed) };
}

function defaultPairOf(matter: FrontMatter): AgentDefinition["defaultPair"] {
  const field = fieldOf(matter, "defaultpair");
  if (!field) return undefined;
  const value = yamlOf(field);
  const { name, effort, ...others } = (typeof value === "string" ? { name: value } : Object(value)) as Record<
    string,
    unknown
  >;
  const isEffort = effort === undefined || efforts.includes(effort as Effort);
  if (typeof name === "string" && name.trim() && isEffort && Object.keys(others).length === 0)
    return effort === undefined ? { name } : { name, effort: effort as Effort };
  return refuse(matter, field, `a model's name, or { name, effort } with an effort of ${efforts.join(", ")}`);
}

function maxModelCallsOf(matter: FrontMatter): number | undefined {
  const field = fieldOf(matter, ...limitKeys.maxTurns);
  const count = field && Number(scalarOf(field));
  if (!field || (Number.isSafeInteger(count) && Number(count) > 0)) return count;
  return refuse(matter, field, "a whole number above 0");
}

/** Other programs allow a title, such as `Code Reviewer`, where Vera needs a word that can be typed. */
function nameOf(matter: FrontMatter, fileName: string): string {
  const field = fieldOf(matter, "name");
  const written = (field && scalarOf(field)) || fileName;
  const name = written.replace(/\s+/g, "-");
  if (name !== written)
    matter.remarks.push({ line: field?.line, message: `its name is read as "${oneLine(name, 64)}"`, fatal: false });
  return name;
}

/** Reads an agent in Vera's dialect or another program's. */
export function readAgentFile(text: string, fileName: string): AgentFile {
  const matter = readFrontMatter(text);
  const { remarks, body } = matter;
  const name = nameOf(matter, fileName);
  const fail = (message: string, line = 1) => ({ name, remarks: [...remarks, { line, message, fatal: true }] });
  if (!matter.fields) return fail('has no front matter; start the file with its settings between two lines of "---"');

  const [description, model, hooks] = ["description", "model", "hooks"].map((key) => fieldOf(matter, key));
  const { otherTools, ...tools } = toolsOf(matter);
  const settings = {
    name,
    description: description && proseOf(description),
    instructions: body,
    ...tools,
    posture: postureOf(matter),
    defaultPair: defaultPairOf(matter),
    model: (model && scalarOf(model).replace(/^inherit$/i, "")) || undefined,
    maxModelCalls: maxModelCallsOf(matter),
  };
  if (hooks) remarks.push({ line: hooks.line, message: 'Vera does not run "hooks"', fatal: false });
  remarks.push(...missedLimits(matter));
  if (remarks.some(({ fatal }) => fatal)) return { name, remarks };
  if (body === "")
    return fail("has no instructions; write them below the front matter", text.trimEnd().split("\n").length);
  try {
    const given = Object.entries(settings).filter(([, value]) => value !== undefined);
    const definition = defineAgent({ name, instructions: body, ...Object.fromEntries(given) });
    return { name, value: { definition, otherTools }, remarks };
  } catch (error) {
    return fail(oneLine(messageOf(error), 300).replace(/\.$/, ""), fieldOf(matter, "name")?.line);
  }
}
