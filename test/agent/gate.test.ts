import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { judge } from "../../src/agent/gate.ts";
import { postures } from "../../src/agent/policy.ts";
import { openWorkspace } from "../../src/workspace/workspace.ts";
import { scratch } from "../support/scratch.ts";

test.each([
  ["read", "src/a.ts", "run run run run"],
  ["read", undefined, "run run run run"],
  ["read", ".git/HEAD", "run run run run"],
  ["read", ".flow/flow.md", "run run run run"],
  ["read", ".vera/skills/a.md", "run run run run"],
  ["read", ".env.example", "run run run run"],
  ["read", ".env", "refuse ask ask run"],
  ["read", "alias", "refuse ask ask run"],
  ["read", "../a", "refuse ask ask run"],
  ["read", "out/a", "refuse ask ask run"],
  ["read", ".chimera/runs/r/journal.jsonl", "refuse ask ask run"],
  ["read", "home/key", "refuse ask ask run"],
  ["read", ".vera/key", "refuse ask ask run"],
  ["write", "src/new/a.ts", "refuse ask run run"],
  ["write", undefined, "refuse ask run run"],
  ["write", ".env", "refuse ask ask run"],
  ["write", "src/../../a", "refuse ask ask run"],
  ["write", "out/not/yet/there", "refuse ask ask run"],
  ["write", ".git/hooks/pre-commit", "refuse refuse refuse run"],
  ["write", ".chimera/runs/r/journal.jsonl", "refuse refuse refuse run"],
  ["write", ".vera/config.json", "refuse refuse refuse run"],
  ["write", ".flow/challenger/lessons/a.md", "refuse refuse refuse run"],
  ["write", "home/key", "refuse refuse refuse run"],
  ["external", undefined, "refuse ask ask run"],
])("%s %s, from readonly to full_access: %s", async (kind, path, expected) => {
  const root = scratch({ ".env": "" });
  symlinkSync(scratch(), join(root, "out"));
  symlinkSync(".env", join(root, "alias"));
  const workspace = openWorkspace({ root, guarded: [join(root, "home")] });
  const access = { kind, location: path && workspace.locate(path) };
  const decisions = await Promise.all(
    postures.map((posture) => judge(access, { posture, allow: ["*"], deny: [] }, workspace)),
  );
  expect(decisions.map(({ answer }) => answer).join(" ")).toBe(expected);
});

test.each([
  ["external", "mcp__docs__find", { allow: ["mcp__docs__*"] }, "refuse run run run"],
  ["external", "mcp__docs2__find", { allow: ["mcp__docs__*"] }, "refuse ask ask run"],
  ["external", "deploy", { allow: ["deploy"] }, "refuse run run run"],
  ["external", "deploy", { allow: ["*", "de*", "deploy *"] }, "refuse ask ask run"],
  ["external", "deploy", { allow: ["deploy"], deny: ["de*"] }, "refuse refuse refuse refuse"],
  ["read", "mcp__docs__find", { deny: ["mcp__docs__*"] }, "refuse refuse refuse refuse"],
  ["read", "git", { deny: ["git push *"] }, "run run run run"],
  ["write", "save", { allow: ["save"] }, "refuse run run run"],
  ["write", "save", { deny: ["save"] }, "refuse refuse refuse refuse"],
])("%s tool %s with %j: %s", async (kind, name, rules, expected) => {
  const workspace = openWorkspace({ root: scratch() });
  const answerUnder = async (posture) =>
    (await judge({ kind, name }, { posture, allow: [], deny: [], ...rules }, workspace)).answer;
  expect((await Promise.all(postures.map(answerUnder))).join(" ")).toBe(expected);
});

test("a rule about MCP tools casts no doubt on a shell line", async () => {
  const policy = { posture: "full_access", allow: [], deny: ["mcp__docs__*"] };
  const access = { kind: "shell", line: "$tool run", network: false };
  expect((await judge(access, policy, openWorkspace({ root: scratch() }))).answer).toBe("run");
});
