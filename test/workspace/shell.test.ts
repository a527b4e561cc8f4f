import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { UsageError } from "../../src/base/errors.ts";
import { Transcript } from "../../src/workspace/transcript.ts";
import { openWorkspace } from "../../src/workspace/workspace.ts";
import { scratch } from "../support/scratch.ts";
import { shellIn } from "./commands.ts";
import { shellConformance } from "./shell-conformance.ts";

shellConformance("direct");

test("a signal gives 128 plus its number, and a command cannot end its watcher", async () => {
  expect(await shellIn(scratch(), "direct")("echo last; kill -9 0")).toMatchObject({ exitCode: 137, output: "last\n" });
});

test("a long output keeps its head and tail", async () => {
  const { output } = await shellIn(scratch(), "direct")("echo first; yes é | head -n 5000000; echo last");
  expect(output).toMatch(/^first\n[é\n]+\[… 9970011 characters left out …\][é\n]+last\n$/);
  expect(output.length).toBeLessThan(30_100);
});

test("no part of a key survives the cut, wherever it falls", () => {
  const key = "KEY-0123456789-KEY";
  const leaksNothing = (before, after, size) => {
    const text = `${".".repeat(before)}${key}${".".repeat(40_000)}${key}${".".repeat(after)}`;
    const transcript = new Transcript([key]);
    for (let at = 0; at < text.length; at += size) transcript.add(text.slice(at, at + size));
    expect(transcript.text()).not.toMatch(/[KEY-]/);
  };
  const nearCut = fc.integer({ min: 14_960, max: 15_040 });
  return fc.assert(fc.property(nearCut, nearCut, fc.integer({ min: 500, max: 90_000 }), leaksNothing), { seed: 1 });
});

test("with the sandbox off, a command runs directly and a view is refused", async () => {
  const root = scratch();
  const run = shellIn(root, "sandbox", { sandbox: "off", env: { MINE: "kept" } });
  expect((await run("pwd; echo $MINE")).output).toBe(`${root}\nkept\n`);
  await expect(run("touch x", { placement: "view" })).rejects.toThrow(/A view needs a sandbox/);
  await expect(run("touch x", { signal: AbortSignal.abort(new Error("early")) })).rejects.toThrow("early");
  expect(readdirSync(root)).toEqual([]);
});

test.skipIf(process.platform !== "linux")("with no working sandbox, the status says why", async () => {
  const [root, bin] = [scratch(), scratch()];
  const open = () => openWorkspace({ root, env: { PATH: bin } }).shell;
  expect(await open().sandbox()).toEqual({ kind: "unavailable", detail: expect.stringContaining("apt install") });
  writeFileSync(join(bin, "bwrap"), "#!/bin/sh\necho no namespaces >&2; exit 1", { mode: 0o755 });
  expect((await open().sandbox()).detail).toMatch(/no namespaces.*--sandbox off/);
  const command = { line: "echo $0", timeoutMs: 60_000 };
  expect((await open().run({ ...command, placement: "sandbox" })).output).toBe("/bin/sh\n");
  await expect(open().run({ ...command, placement: "view" })).rejects.toThrow(/no namespaces/);
});

test("bad input is refused with a reason", async () => {
  const root = scratch();
  const run = shellIn(root, "direct");
  await expect(run("echo \0")).rejects.toThrow(UsageError);
  await expect(run("true", { env: { "A=B": "" } })).rejects.toThrow(/name of a variable/);
  await expect(run("true", { env: { BIG: "x".repeat(200_000) } })).rejects.toThrow(/standard input/);
  await expect(run("true", { timeoutMs: Number.NaN })).rejects.toThrow(/time-out/);
  expect((await run("sleep 0.02", { timeoutMs: Number.POSITIVE_INFINITY })).timedOut).toBe(false);
  expect((await run("--version")).exitCode).toBe(127);
  rmSync(root, { recursive: true });
  await expect(run("true")).rejects.toThrow(`could not start in ${root}`);
});
