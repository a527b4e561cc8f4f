import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { readAgentFile } from "../../src/catalog/agent-file.ts";
import { yamlOf } from "../../src/catalog/front-matter.ts";
import { readSkillFile } from "../../src/catalog/skill-file.ts";
import { markdown } from "./definitions.ts";

const read = (head) => readAgentFile(markdown(head), "helper");
const definitionOf = (head) => read(head).value?.definition;

describe("settings", () => {
  test.each([
    ["", {}],
    ["name: other # a note", { name: "other" }],
    ["name: Code Reviewer", { name: "Code-Reviewer" }],
    ["name: 007", { name: "007" }],
    ["model: inherit\ncolor: red", {}],
    ["model: sonnet", { model: "sonnet" }],
    ["default_pair: luna", { defaultPair: { name: "luna" } }],
    ["default_pair:\n  name: luna\n  effort: high", { defaultPair: { name: "luna", effort: "high" } }],
    ["maxTurns: 12", { maxModelCalls: 12 }],
    ["max_turns: '12'", { maxModelCalls: 12 }],
    ["Posture: read-only", { posture: "readonly" }],
    ["readonly: true", { posture: "readonly" }],
    ["readonly: false", {}],
    ["posture: auto\npermissionMode: plan", { posture: "readonly" }],
    ["permissionMode: bypassPermissions", {}],
    ["  model: opus\n  tools:\n  - Read", { model: "opus", tools: ["read"] }],
    ["disallowedTools: Write, Bash(rm:*), WebFetch", { disallowedTools: ["write", "bash", "WebFetch"] }],
    ["disallowed-tools: mcp__docs", { disallowedTools: ["mcp__docs__*"] }],
    ["tools: '*'", {}],
    ["tools: *", {}],
  ])("%j", (head, settings) => {
    expect(definitionOf(head)).toStrictEqual({ name: "helper", instructions: "Do the work.", ...settings });
  });
});

describe("tools", () => {
  test.each([
    ["tools: Read, Glob, LS, Grep", ["read", "list", "grep"]],
    ["tools: [read_file, find, run_shell_command]", ["read", "list", "bash"]],
    ["tools:\n- MultiEdit\n# - Bash\n- Task", ["edit", "subagent"]],
    ["tools:\n\t- Read\n\t- Skill", ["read", "skill"]],
    ['tools: [\n  "Read",\n  "Write"\n]', ["read", "write"]],
    ["tools: Read # , Bash", ["read"]],
    ["allowed-tools: Read Grep WebFetch", ["read", "grep"]],
    ["description: Text\nTools: Read", ["read"]],
    ["description: Text\nAllowed Tools: Read", ["read"]],
    ["description: Text\ntools:Read", ["read"]],
    ["description: Text\ntools：Read，Grep", ["read", "grep"]],
    ['description: "Never closed\ntools: Read', ["read"]],
    ["description: <example>Never closed\ntools: Read", ["read"]],
    ["tools: mcp__docs, mcp__git__log, mcp__db__*", ["mcp__docs__*", "mcp__git__log", "mcp__db__*"]],
    ["tools: Read, Write\ndisallowedTools: write_file", ["read"]],
    ["disallowedTools: '*'", []],
    ["tools: []", []],
  ])("%j", (head, tools) => expect(definitionOf(head).tools).toEqual(tools));

  test.each([
    ["tools: Read, WebFetch, constructor", ["read"], "Vera lacks are left out: WebFetch, constructor"],
    ["tools: Read, Bash(git diff:*)", ["read"], "left out: Bash(git diff:*)"],
    ["tools: Bash (git only)", [], "part of a tool"],
    ["tools: [Task(a, Write, b), Read]", ["read"], "part of a tool"],
    ["tools: Read, *", ["read"], "only when it is alone"],
    ["tools:", [], "is empty"],
    ["tools: null", [], "is empty"],
    ["tools: ''", [], "is empty"],
    ["tools: Read\ndisallowedTools: Wirte", ["read"], "does not know: Wirte"],
    ["tools: Read\ntoolBudget: 3", ["read"], "does not apply"],
    ["tools: Read\nhooks:\n  PreToolUse: []", ["read"], "hooks"],
  ])("%j loads with a remark", (head, tools, message) => {
    const { value, remarks } = read(head);
    expect(value.definition.tools).toEqual(tools);
    expect(remarks).toEqual([{ line: expect.any(Number), message: expect.stringContaining(message), fatal: false }]);
  });
});

describe("a file that is not understood is refused, with its line", () => {
  test.each([
    ["tool: Read", 2, 'did you mean "tools"'],
    ["description: Text\ntoosl: Read", 3, 'did you mean "tools"'],
    ["description: Text\nToosl: Read", 3, '"tools"'],
    ["description: Text\nPostur: readonly", 3, '"posture"'],
    ["description: Text\nPermissions: read", 3, "Permissions"],
    ["disalowedTools: Bash", 2, 'did you mean "disallowedTools"'],
    ["postrue: readonly", 2, 'did you mean "posture"'],
    ["available_tools: Read", 2, "does not apply"],
    ["permission:\n  edit: deny", 2, "does not apply"],
    ["tools: Read\ntools: Bash", 3, "repeats"],
    ["tools: Bash\nallowed-tools: Read", 3, "repeats"],
    ["description: Text\n  tools: Read", 3, 'part of "description"'],
    ["description: Text\ntools = Read", 3, 'part of "description"'],
    ["description: Text\ntools Read, Grep", 3, 'part of "description"'],
    ["description: <example>\ntools: Read\n</example>", 3, 'part of "description"'],
    ["description: Text\n\u200btools: Read", 3, 'part of "description"'],
    ["\u200btools: Read", 2, "invisible character"],
    ["metadata:\n  tools: Read", 3, 'part of "metadata"'],
    ["metadata: { tools: Read }", 2, 'part of "metadata"'],
    ['{ "tools": ["Read"] }', 2, "key: value"],
    ["name: a\n---\ntools: Read", undefined, "part of the instructions"],
    ["tools: everything except Write, Bash", 2, "list of tool names"],
    ["tools: [Read, Grep", 2, "list of tool names"],
    ["tools: Bash(git, Write", 2, "list of tool names"],
    ["tools:\n  bash: false", 2, "list of tool names"],
    ["tools: !Bash", 2, "list of tool names"],
    ["disallowedTools: Wirte", 2, "does not know: Wirte"],
    ["disallowedTools: { Bash: true }", 2, "list of tool names"],
    ["posture: safe", 2, "one of readonly"],
    ["posture:", 2, "one of readonly"],
    ["permissionMode: careful", 2, "one of plan"],
    ["maxTurns: 0", 2, "above 0"],
    ["default_pair: { name: luna, effort: huge }", 2, "effort of"],
    ["name: ../up", 2, "name must be"],
    [`description: ${"x".repeat(40_000)}`, 1, "32 KB"],
  ])("%#", (head, line, message) => {
    const { value, remarks } = read(head);
    expect(value).toBeUndefined();
    expect(remarks).toContainEqual({ line, message: expect.stringContaining(message), fatal: true });
  });

  test.each([
    [`# Title\n${markdown("tools: Read")}`, "no front matter"],
    ["---\ntools: Read\nDo the work.\n", "never ends"],
    [markdown("tools: Read", ""), "no instructions"],
  ])("%j", (text, message) => {
    const { value, remarks } = readAgentFile(text, "helper");
    expect(value).toBeUndefined();
    expect(remarks[0].message).toContain(message);
  });
});

describe("the whole description survives", () => {
  test.each([
    "Use it when: a test fails",
    "Reviews PR #12 and C# code",
    "[beta] *Fast* & {cheap}",
    '"Quoted" words come first',
    "Keeps\\na backslash",
    'Examples:\n\n<example>\nContext: A bug\nuser: "Fix it"\nnote: quickly\n</example>',
    'Valid YAML, too\nContext: A bug\nuser: "Fix it"\nassistant: "Done"',
    "Uses\n# Heading\n- one\n- two",
  ])("%j", (description) => {
    expect(definitionOf(`description: ${description}\n\n# A comment\ntools: Read`)).toMatchObject({
      description,
      tools: ["read"],
    });
  });

  test.each([
    ["One\n  two: #3\n\n  four", "One two: #3\nfour"],
    [">-\n  One\n  two", "One two"],
    ["|\n  One\n  ---\n    tools: two", "One\n---\n  tools: two"],
    ["|\nOne\nTwo", "One\nTwo"],
    ['"One\\ttwo" # a note', "One\ttwo"],
    ["'It's here'", "It's here"],
  ])("%j", (written, description) => expect(definitionOf(`description: ${written}`).description).toBe(description));
});

describe("properties", () => {
  const settings = { seed: 7, numRuns: 400 };
  const piece = fc.constantFrom(
    ..."\n\n \t:#\"'[]{}|>*&!,-()\\é".split(""),
    "---",
    "<example>",
    "</example>",
    "user",
    "Word",
  );
  const noise = fc.array(piece, { maxLength: 20 }).map((pieces) => pieces.join(""));

  test("a description that a YAML library writes is read back", async () => {
    await fc.assert(
      fc.property(noise, fc.constantFrom("PLAIN", "QUOTE_DOUBLE", "BLOCK_LITERAL"), (text, defaultStringType) => {
        const description = `A${text}z`;
        const head = stringify({ description, tools: ["Read"] }, { defaultStringType });
        expect(definitionOf(head)).toMatchObject({ description, tools: ["read"] });
      }),
      settings,
    );
  });

  test("a value on one line means what it does to the YAML parser", async () => {
    const line = fc.string({ unit: fc.constantFrom(..."ab1_./-, []#:"), maxLength: 8 });
    const value = fc.oneof(
      line,
      line.map((text) => `[a${text}]`),
      line.map((text) => ` a${text}`),
    );
    // A second, empty line leaves the value as it is, and takes it to the parser.
    const agrees = (text) => void expect(yamlOf({ lines: [text] })).toEqual(yamlOf({ lines: [text, ""] }));
    await fc.assert(fc.property(value, agrees), { seed: 1, numRuns: 1000 });
  });

  test("no text around a tool list widens it, or makes a reader throw", async () => {
    const key = fc.constantFrom("description", "name", "triggers", "model", "default_pair", "disallowedTools", "x");
    await fc.assert(
      fc.property(key, noise, noise, (label, before, after) => {
        const text = markdown(`${label}: ${before.replaceAll("---", "")}\ntools: Read${after}`);
        const { value, remarks } = readAgentFile(text, "helper");
        if (value) expect([[], ["read"]]).toContainEqual(value.definition.tools);
        else expect(remarks.some(({ fatal }) => fatal)).toBe(true);
        expect(readSkillFile(text, "helper").name).not.toBe("");
      }),
      settings,
    );
  });
});
