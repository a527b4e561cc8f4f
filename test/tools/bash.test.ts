import { expect, test } from "vitest";
import { bashTool } from "../../src/tools/bash.ts";
import { openWorkspace } from "../../src/workspace/workspace.ts";
import { scratch } from "../support/scratch.ts";
import { context, toolsIn } from "./calls.ts";

test("shows output and exit code, with input closed", async () => {
  const { call } = toolsIn(scratch({ a: "text\n" }));
  expect(await call("bash", { command: "cat; cat a" })).toEqual({
    text: "text\n[Exit code 0]",
    isError: false,
    details: { exitCode: 0 },
  });
  expect(await call("bash", { command: "exit 3" })).toMatchObject({ text: "[Exit code 3]", isError: true });
});

test("says that a command timed out", async () => {
  const result = await toolsIn(scratch()).call("bash", { command: "sleep 60", timeoutSeconds: 0.05 });
  expect(result).toMatchObject({ text: expect.stringMatching(/Timed out after 0.05 s/), isError: true });
});

test("keeps the head and tail of long output, and does not wait for a grandchild", async () => {
  const text = await toolsIn(scratch()).text("bash", { command: "sleep 600 & seq 200000" });
  expect(text).toMatch(/^1\n2\n.*left out.*\n200000\n\[Exit code 0\]$/s);
  expect(text.length).toBeLessThan(31_000);
});

test("hands placement and network to the shell, and shows its denial", async () => {
  const commands = [];
  const run = async (command) => {
    commands.push(command);
    return { exitCode: 1, timedOut: false, output: "no\n", denial: "Add it to sandbox.write." };
  };
  const tool = bashTool({ ...openWorkspace({ root: scratch() }), shell: { run } });
  const action = tool.open({ command: "one\ntwo", network: true }).prepare();
  expect(action.preview()).toBe("# With network access\none\ntwo");
  expect((await action.run({ ...context, placement: "view" })).text).toBe(
    "no\n[Exit code 1]\nAdd it to sandbox.write.",
  );
  expect(commands).toEqual([
    { line: "one\ntwo", placement: "view", network: true, timeoutMs: 120_000, signal: context.signal },
  ]);
});
