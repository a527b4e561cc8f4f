import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { homeWith } from "./definitions.ts";

const folder = process.env.VERA_TEST_DATA && join(process.env.VERA_TEST_DATA, "catalog");

/** Each file's tools, and then those that it must be told are left out. A file that is not here lists none. */
const expectedTools = {
  "arm-cortex-expert": [""],
  "assumption-mapping": ["read write edit list grep", "WebFetch, WebSearch"],
  "codebase-analyst": ["read grep list", "codebase, usages"],
  "conversation-analyzer": ["read grep"],
  "gallery-researcher": ["mcp__meigen__search_gallery mcp__meigen__get_inspiration"],
  "powershell-5.1-expert": ["read write edit bash list grep"],
  "research-brief-generator": ["read write edit"],
  reviewer: ["read grep list"],
  scout: ["read grep list bash"],
  "triage-agent": ["bash read list grep"],
  "unused-code-cleaner": ["read write edit bash grep list"],
  "visual-asset-generator": ["read write bash mcp__prompt-to-asset__*"],
  "claude-md-improver": ["read list grep bash edit"],
  "example-command": ["read list grep bash"],
  "planning-with-files": ["read write edit bash list grep", "WebFetch, WebSearch"],
  triage: ["read list grep", "Bash(gh *)"],
};

/** The strict parser is the judge where it can be. In each file that it rejects, the description is one line. */
function expected(text) {
  const [, head, body] = /^---\n(.*?)\n---\n(.*)$/s.exec(text);
  const line = (key) => new RegExp(`^${key}: (.*)$`, "m").exec(head)[1];
  try {
    return { name: line("name"), description: parse(head).description.trim(), body: body.trim() };
  } catch {
    return { name: line("name"), description: line("description").trim(), body: body.trim() };
  }
}

describe.skipIf(!folder)("public agent and skill files", () => {
  test.each([
    ["as saved", (text) => text],
    ["with a byte-order mark", (text) => `\ufeff${text}`],
    ["with CRLF", (text) => text.replace(/\r?\n/g, "\r\n")],
    ["with both", (text) => `\ufeff${text.replace(/\r?\n/g, "\r\n")}`],
  ])("%s", async (_, save) => {
    const paths = readdirSync(folder, { recursive: true }).filter((path) => /^(agents|skills)\/.*\.md$/.test(path));
    const textOf = (path) => readFileSync(join(folder, path), "utf8");
    const files = Object.fromEntries(paths.map((path) => [`project/.claude/${path}`, save(textOf(path))]));
    const { agents, skills, problems } = await homeWith(files).load();
    const loaded = [
      ...skills,
      ...agents.map(({ definition, file }) => ({ ...definition, body: definition.instructions, file })),
    ];

    expect(loaded).toHaveLength(32);
    for (const path of paths) {
      const found = loaded.find(({ file }) => file.endsWith(path));
      expect(found).toMatchObject(expected(textOf(path).replaceAll("\r\n", "\n")));
      const [tools, leftOut] = expectedTools[found.name] ?? [];
      expect(found.tools?.join(" "), path).toBe(tools);
      const reports = problems.filter(({ file, message }) => file === found.file && !message.includes("hooks"));
      expect(reports.map(({ message }) => message.split("left out: ")[1])).toEqual(leftOut ? [leftOut] : []);
    }
  });
});
