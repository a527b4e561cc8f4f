import { expect, test } from "vitest";
import { z } from "zod";
import { toolInput } from "../../src/tools/input.ts";
import { scratch } from "../support/scratch.ts";
import { toolError, toolsIn } from "./calls.ts";

test("the six tools take exactly their documented arguments", () => {
  const shapes = Object.values(toolsIn(scratch()).tools).map(({ name, inputSchema }) => {
    expect(inputSchema.type).toBe("object");
    expect(inputSchema).not.toHaveProperty("$schema");
    expect(JSON.stringify(inputSchema)).not.toMatch(/Length|9007199254740991/);
    const names = Object.keys(inputSchema.properties).map((key) =>
      inputSchema.required?.includes(key) ? key : `${key}?`,
    );
    return `${name} ${names.join(" ")}`;
  });
  expect(shapes).toEqual([
    "read path offset? limit?",
    "list path? glob?",
    "grep pattern path? glob?",
    "write path content",
    "edit path edits",
    "bash command timeoutSeconds? network?",
  ]);
});

test.each([
  ["read", { file_path: "a" }, /at path\nThis tool takes: path, offset, limit/],
  ["read", null, /expected object/],
  ["read", ["a"], /expected object/],
  ["read", { path: "a\0b" }, /NUL/],
  ["read", { path: "a/".repeat(100_000) }, /4096/],
  ["read", { path: "a", offset: 1.5 }, /at offset/],
  ["write", { path: "a", content: null }, /at content/],
  ["edit", { path: "a", edits: [] }, /at edits/],
  ["edit", { path: "a", edits: [{ old: "", new: "x" }] }, /at edits\[0\]\.old/],
  ["bash", { command: "true", timeoutSeconds: 120_000 }, /3600/],
  ["bash", { command: "true", network: "yes" }, /at network/],
])("bad arguments are named: %s %#", async (name, input, message) => {
  await expect(toolsIn(scratch()).call(name, input)).rejects.toMatchObject(toolError(message));
});

test("null means absent, unless the argument takes null", () => {
  const { parse } = toolInput(z.object({ a: z.string().optional(), b: z.string().nullable() }));
  expect(parse({ a: null, b: null, constructor: null })).toStrictEqual({ b: null });
});

test("a model's own approval flag never reaches the gate", () => {
  const { access } = toolsIn(scratch()).tools.bash.open({ command: "ls", confirmed: true, placement: "direct" });
  expect(access).toStrictEqual({ kind: "shell", line: "ls", network: false });
});
