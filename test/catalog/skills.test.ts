import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { readSkillFile } from "../../src/catalog/skill-file.ts";
import { classifyIntent, SkillResolver } from "../../src/catalog/skill-resolver.ts";
import { skillTool } from "../../src/catalog/skill-tool.ts";
import { homeWith, markdown } from "./definitions.ts";

const read = (head, name = "style") => readSkillFile(markdown(`description: Helps\n${head}`), name);
const always = { type: "always" };
const code = { type: "domain", domains: ["code"] };
const level = { type: "level", minLevel: 2 };
const needsTools = { type: "needs_tools" };

describe("skill files", () => {
  test.each([
    ["always", [always]],
    ["[always, needs_tools]", [always, needsTools]],
    ["\n  - domain: code\n  - level: 2\n  - needs_tools: true", [code, level, needsTools]],
    ['["domain: code", "level:2"]', [code, level]],
    ["\n  domain: [code, Chat]\n  needsTools: false", [{ type: "domain", domains: ["code", "chat"] }]],
    ["\n- type: domain\n  domains: [code]\n- type: level\n  minLevel: 2\n- type: always", [code, level, always]],
    ["domain: code, level: 2", [code, level]],
    ["", []],
  ])("triggers: %j", (written, triggers) => {
    expect(read(`triggers: ${written}`)).toMatchObject({ value: { triggers }, remarks: [] });
  });

  test.each(["domain: cooking", "level: 7", "deploy", "always: maybe", "type: level"])(
    "the trigger %j is reported, and the others stay",
    (written) => {
      expect(read(`triggers:\n  - ${written}\n  - level: 2`)).toMatchObject({
        value: { triggers: [level] },
        remarks: [{ line: 3, fatal: false }],
      });
    },
  );

  test("plain Markdown is described by its first line, and an empty file is refused", () => {
    expect(readSkillFile("# Release notes\nBe brief.", "notes").value.description).toBe("Release notes");
    expect(readSkillFile("", "notes")).toMatchObject({ remarks: [{ fatal: true }] });
  });
});

describe("SkillResolver", () => {
  const heads = {
    always: "triggers: always",
    code: "triggers: [domain: code]",
    either: "triggers: [level: 2, needs_tools]",
    plain: "",
    manual: "disable-model-invocation: true",
  };
  const resolver = () => new SkillResolver(Object.entries(heads).map(([name, head]) => read(head, name).value));
  const names = (skills) => skills.map(({ name }) => name).join(" ");

  test.each([
    [{ domain: "chat", level: 1, needsTools: false }, "always", "code either plain"],
    [{ domain: "code", level: 2, needsTools: false }, "always code either", "plain"],
    [{ domain: "other", level: 0, needs_tools: true }, "always either", "code plain"],
  ])("%j", (intent, active, offered) => {
    const resolved = resolver().resolve(intent);
    expect([names(resolved.active), names(resolved.offered)]).toEqual([active, offered]);
  });

  test("a skill replaces an earlier one of its name", () => {
    const skills = resolver();
    skills.register({ name: "always", description: "", triggers: [], body: "" });
    expect(skills.resolve(classifyIntent("Hello")).active).toEqual([]);
  });

  test.each([
    ["Hello there", "chat", 0, false],
    ["What is the capital of Peru?", "other", 0, false],
    ["Write a poem about rain", "writing", 1, false],
    ["Write a function that sorts dates", "code", 1, true],
    ["Find where we set the timeout", "search", 1, true],
    ["Compare these two offers", "analysis", 1, false],
    ["Refactor the authentication module and add unit tests", "code", 2, true],
    ["Migrate the entire codebase to TypeScript", "code", 3, true],
  ])("the intent of %j", (prompt, domain, level, needsTools) => {
    expect(classifyIntent(prompt)).toEqual({ domain, level, needsTools });
  });

  test("only the ends of a huge prompt are read", () => {
    const filler = ". ".repeat(1_000_000);
    expect(classifyIntent(`${filler}fix the bug ${filler}Proofread this`).domain).toBe("writing");
  });
});

describe("the skill tool", () => {
  const call = async (tool, input) => (await (await (await tool.open(input)).prepare()).run({})).text;

  test("gives a home skill's body and its own files, and no other file", async () => {
    const { load, home } = homeWith({
      ".vera/skills/pdf/SKILL.md": markdown("description: Fills forms", "See the guide."),
      ".vera/skills/pdf/docs/guide.md": `${"a".repeat(50_000)}The end`,
      ".vera/skills/pdf/.env": "KEY=1",
      ".vera/skills/manual.md": markdown("description: Deploys\ndisable-model-invocation: true"),
      ".vera/config.json": "{}",
    });
    const { skills } = await load();
    const tool = skillTool(skills);
    expect(tool.description).toMatch(/\n- pdf: Fills forms$/);
    expect(await call(tool, { name: "pdf" })).toMatch(/^See the guide\.\n\n.*skills\/pdf\. .*: docs\/guide\.md\]$/);
    expect(await call(tool, { name: "pdf", file: "docs/guide.md" })).toContain("Read on with offset 50000");
    expect(await call(tool, { name: "pdf", file: "docs/guide.md", offset: 50_000 })).toBe("The end");
    expect(await call(skillTool([], skills), { name: "pdf", file: null })).toContain("See the guide.");

    symlinkSync("../../config.json", join(home, ".vera/skills/pdf/link.md"));
    for (const file of ["../../config.json", join(home, ".vera/config.json"), "link.md"])
      await expect(call(tool, { name: "pdf", file })).rejects.toThrow("leads outside");
    await expect(call(tool, { name: "pdf", file: ".env" })).rejects.toThrow("secrets");
    await expect(call(tool, { name: "manual" })).rejects.toThrow("no skill named");
    await expect(call(tool, { name: "forms" })).rejects.toThrow("- pdf: Fills forms");
    await expect(call(tool, {})).rejects.toThrow('Give the "name"');
  });

  test("stays small with very many skills, and the model can still find each", async () => {
    const skill = (_, n) => ({ name: `s${n}`, description: `${"Words ".repeat(99)}topic${n}`, body: `Body ${n}` });
    const tool = skillTool(Array.from({ length: 1000 }, skill));
    expect(tool.description.length).toBeLessThan(8200);
    expect(tool.description).toMatch(/\d+ more skills not listed/);
    expect(await call(tool, { search: "words topic987" })).toMatch(/^- s987: .*980 more match/s);
    expect(await call(tool, { name: "s987" })).toBe("Body 987");
  });
});
