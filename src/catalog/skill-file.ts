import { oneLine } from "../base/text.ts";
import {
  type Field,
  fieldOf,
  isOn,
  plainKey,
  proseOf,
  type Remark,
  readFrontMatter,
  scalarOf,
  yamlOf,
} from "./front-matter.ts";
import { type Domain, domains, type Skill, type Trigger } from "./skill-resolver.ts";
import { grantedTools } from "./tool-names.ts";

const maxNameLength = 100;

/** Undefined where it is not understood. A switch that is off is understood, and gives no trigger. */
function triggerOf(label: string, value: unknown): Trigger[] | undefined {
  const key = plainKey(label);
  const text = [value]
    .flat()
    .map((part) => (typeof part === "string" ? part : "?"))
    .join(",")
    .trim()
    .toLowerCase();
  if (key === "always" || key === "needstools") {
    if (/^(true|yes|on|)$/.test(text)) return [{ type: key === "always" ? key : "needs_tools" }];
    return /^(false|no|off)$/.test(text) ? [] : undefined;
  }
  if (key === "level" || key === "minlevel")
    return /^(>= ?)?[0-3]\+?$/.test(text) ? [{ type: "level", minLevel: Number(text.replace(/\D/g, "")) }] : undefined;
  const named = text.split(/[\s,|[\]]+/).filter(Boolean) as Domain[];
  if (/^domains?$/.test(key) && named.length > 0 && named.every((name) => domains.includes(name)))
    return [{ type: "domain", domains: named }];
  return key === "explicit" ? [] : undefined;
}

/** Each trigger that a value holds, as a label and what follows it. */
function pairsOf(value: unknown): [string, unknown][] {
  if (Array.isArray(value)) return value.flatMap(pairsOf);
  if (typeof value === "string") {
    const parts = value.split(/,(?= ?(?:always|needs|domain|level|min))/i).filter((part) => part.trim() !== "");
    return parts.map((part) => [part.replace(/[:=：].*/s, "").trim(), part.replace(/^[^:=：]*.?/s, "").trim()]);
  }
  const { type, ...rest } = Object(value) as Record<string, unknown>;
  return typeof type === "string" ? [[type, Object.values(rest).flat()]] : Object.entries(rest);
}

function triggersOf(field: Field, remarks: Remark[]): Trigger[] {
  // `triggers: domain: code` is not YAML, but its meaning is plain.
  return pairsOf(yamlOf(field) ?? proseOf(field)).flatMap(([label, value]) => {
    const triggers = triggerOf(label, value);
    if (triggers) return triggers;
    const written = oneLine(value === "" ? label : `${label}: ${JSON.stringify(value)}`, 80);
    const message = `ignored the trigger ${written}; use always, domain (${domains.join(", ")}), level (0 to 3) or needs_tools`;
    remarks.push({ line: field.line, message, fatal: false });
    return [];
  });
}

/** Reads a skill. `value` is absent after a fatal remark. */
export function readSkillFile(text: string, fileName: string): { name: string; value?: Skill; remarks: Remark[] } {
  const matter = readFrontMatter(text);
  const { body, remarks } = matter;
  const [named, described] = [fieldOf(matter, "name"), fieldOf(matter, "description")];
  const name = (named && scalarOf(named)) || fileName;
  if (name.length > maxNameLength || name.includes("\n"))
    remarks.push({
      line: named?.line,
      message: `the name must be one line of up to ${maxNameLength} characters`,
      fatal: true,
    });

  let description = described ? proseOf(described) : "";
  if (body === "" && description === "") remarks.push({ line: 1, message: "has no instructions", fatal: true });
  else if (description === "") {
    description = oneLine(body.replace(/\n.*/s, "").replace(/^#+/, ""), 200);
    const message = 'has no "description" in front matter at the top of the file, so its first line stands in';
    remarks.push({ line: 1, message, fatal: false });
  }

  // A skill grants no tools, so a list that cannot be read does no harm.
  const toolRemarks: Remark[] = [];
  const toolField = matter.fields?.find(({ key }) => key === "allowedtools" || key === "tools");
  const tools = toolField && grantedTools(toolField, toolRemarks).tools;
  remarks.push(...toolRemarks.map((remark) => ({ ...remark, fatal: false })));

  const triggerField = fieldOf(matter, "triggers", "trigger");
  const triggers = triggerField ? triggersOf(triggerField, remarks) : [];
  const disableModelInvocation = isOn(fieldOf(matter, "disablemodelinvocation"));
  if (remarks.some(({ fatal }) => fatal)) return { name, remarks };
  return {
    name,
    value: { name, description, triggers, body, disableModelInvocation, ...(tools && { tools }) },
    remarks,
  };
}
