import { readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import * as z from "zod";
import { messageOf } from "../base/errors.ts";
import { oneLine, plural } from "../base/text.ts";
import { systemText, toolInput } from "../tools/input.ts";
import { type Tool, ToolError } from "../tools/tool.ts";
import { maxPathLength } from "../workspace/paths.ts";
import { ignoredFolders, isSecretPath } from "../workspace/secret-files.ts";
import { readDefinitionText } from "./definition-text.ts";
import type { Skill } from "./skill-resolver.ts";

/** Characters of the list of skills, which is sent with every request. */
const listRoom = 8000;
/** Descriptions are cut to the first of these lengths at which every skill fits. */
const descriptionLengths = [listRoom, 1024, 500, 250, 120, 60];
const maxMatches = 20;
const maxListedFiles = 100;
const pageLength = 50_000;

const input = toolInput(
  z.object({
    name: z.string().max(200).optional().describe("The skill to load"),
    file: systemText.max(maxPathLength).optional().describe("One of that skill's own files, to read instead"),
    offset: z.int().min(0).optional().describe("Where to go on in a long text"),
    search: z.string().max(200).optional().describe("Instead of a name: words to look for among all skills"),
  }),
);

const entry = ({ name, description }: Skill, length: number) => `- ${name}: ${oneLine(description, length)}`;

function listing(skills: readonly Skill[]): string {
  let lines: string[] = [];
  for (const length of descriptionLengths) {
    let room = listRoom;
    lines = [];
    for (const skill of skills) {
      const line = entry(skill, length);
      room -= line.length + 1;
      if (room < 0) break;
      lines.push(line);
    }
    if (lines.length === skills.length) return lines.join("\n");
  }
  return `${lines.join("\n")}\n[${plural(skills.length - lines.length, "more skill")} not listed. Find them with "search".]`;
}

function search(skills: readonly Skill[], query: string): string {
  const words = query.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const hits = (text: string) => words.filter((word) => text.includes(word)).length;
  const matches = skills
    .map((skill) => ({ skill, score: 2 * hits(skill.name.toLowerCase()) + hits(skill.description.toLowerCase()) }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score);
  const lines = matches.slice(0, maxMatches).map(({ skill }) => entry(skill, 300));
  if (matches.length > maxMatches) lines.push(`[${matches.length - maxMatches} more match. Use rarer words.]`);
  return lines.join("\n") || "No skill matches those words.";
}

/** Shallow files first. Links to folders are not followed. */
function filesIn(folder: string): string[] {
  const files: string[] = [];
  const folders = [""];
  for (const parent of folders) {
    if (files.length > maxListedFiles) break;
    try {
      for (const child of readdirSync(join(folder, parent), { withFileTypes: true })) {
        const path = join(parent, child.name);
        if (path === "SKILL.md" || ignoredFolders.includes(child.name) || isSecretPath(path)) continue;
        (child.isDirectory() ? folders : files).push(path);
      }
    } catch {
      files.push(`${parent}/ (cannot be listed)`);
    }
  }
  return files;
}

function instructions({ body, description, folder }: Skill): string {
  const files = folder === undefined ? [] : filesIn(folder);
  if (files.length === 0) return body || description;
  const shown = files.slice(0, maxListedFiles).sort().join(", ") + (files.length > maxListedFiles ? ", and more" : "");
  return `${body}\n\n[This skill's own files are in ${folder}. To read one, call skill with its name and "file": ${shown}]`;
}

function ownFile({ name, folder }: Skill, file: string): string {
  if (folder === undefined) throw new ToolError(`The skill "${name}" has no files of its own.`);
  try {
    return readDefinitionText(resolve(folder, file), folder) || `[${file} is empty.]`;
  } catch (cause) {
    throw new ToolError(`${file} ${messageOf(cause)}.`, { cause });
  }
}

function page(text: string, offset: number): string {
  if (offset > 0 && offset >= text.length) throw new ToolError(`Offset ${offset} is past the end, at ${text.length}.`);
  const end = offset + pageLength;
  const more = end < text.length ? `\n[The text goes on. Read on with offset ${end}.]` : "";
  return text.slice(offset, end).toWellFormed() + more;
}

/**
 * Loads a skill on demand. It also reads a skill's own files, since a home skill's lie outside the workspace, where
 * `read` does not reach. `active` skills are in the prompt already: they are not listed, but their files can be read.
 */
export function skillTool(skills: readonly Skill[], active: readonly Skill[] = []): Tool {
  const offered = skills.filter((skill) => !skill.disableModelInvocation);

  function answer({ name, file, offset = 0, search: query }: ReturnType<typeof input.parse>): string {
    if (!name) return search(offered, query ?? "");
    const skill = [...offered, ...active].find((candidate) => candidate.name === name);
    if (!skill)
      throw new ToolError(`There is no skill named "${name}". A search for it gives:\n${search(offered, name)}`);
    return page(file ? ownFile(skill, file) : instructions(skill), offset);
  }

  return {
    name: "skill",
    description: `Load a skill: instructions for one kind of work. If one fits the task, load it before you start.\n${listing(offered)}`,
    inputSchema: input.inputSchema,
    access: "read",
    open(raw) {
      const request = input.parse(raw);
      if (!request.name && !request.search)
        throw new ToolError('Give the "name" of a skill, or words to "search" for.');
      return {
        summary: oneLine(`skill ${request.name || `search ${request.search}`} ${request.file ?? ""}`, 200),
        access: { kind: "read" },
        prepare: () => ({ run: async () => ({ text: answer(request) }) }),
      };
    },
  };
}
