import { execFileSync } from "node:child_process";
import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { scratch, writeFiles } from "../support/scratch.ts";
import { context, toolError, toolsIn } from "./calls.ts";

test("numbers lines, without the byte-order mark or CR", async () => {
  const { text } = toolsIn(scratch({ a: "\uFEFFone\r\n\r\nthré", empty: "" }));
  expect(await text("read", { path: "a", offset: null })).toBe("1\tone\n2\t\n3\tthré");
  expect(await text("read", { path: "a", offset: 2, limit: 1 })).toBe(
    "2\t\n[The file goes on. Read on with offset 3.]",
  );
  expect(await text("read", { path: "empty" })).toBe("[empty is empty.]");
  await expect(text("read", { path: "a", offset: 4 })).rejects.toMatchObject(toolError(/a has 3 lines/));
});

test("is bounded in lines, line length and total", async () => {
  const files = {
    many: "x\n".repeat(5000),
    wide: `${"y".repeat(999)}\n`.repeat(500),
    long: `${"😀".repeat(1e6)}\nend`,
  };
  const { text } = toolsIn(scratch(files));
  expect(await text("read", { path: "many", limit: 1e6 })).toMatch(/\n2000\tx\n.*offset 2001\.\]$/);
  expect(await text("read", { path: "wide" })).toMatch(/offset 50\.\]$/);
  expect(await text("read", { path: "long" })).toMatch(/^1\t😀{1000}\[… line cut.*\]\n2\tend$/u);
});

test("a key is not cut in half at the end of a long line", async () => {
  const key = "sk-0123456789abcdefghijklmnop";
  const { text } = toolsIn(scratch({ a: `${"x".repeat(1985)}${key} and more` }), { secrets: [key] });
  expect(await text("read", { path: "a" })).not.toContain("sk-0123");
});

test("finds lines far into a file of many chunks", async () => {
  const content = Array.from({ length: 300_000 }, (_, index) => `é ${index + 1}\n`).join("");
  const { text } = toolsIn(scratch({ big: content }));
  expect(await text("read", { path: "big", offset: 299_999 })).toBe("299999\té 299999\n300000\té 300000");
});

test("following the offsets yields every line once", async () => {
  const root = scratch();
  const { text } = toolsIn(root);
  const lines = fc.array(fc.string({ unit: fc.constantFrom("a", "é", "😀", " ") }), { minLength: 1, maxLength: 12 });
  const property = fc.asyncProperty(lines, fc.integer({ min: 1, max: 5 }), async (expected, limit) => {
    writeFiles(root, { a: `${expected.join("\n")}\n` });
    const seen = [];
    for (let offset = 1; offset;) {
      const page = await text("read", { path: "a", offset, limit });
      seen.push(...[...page.matchAll(/^\d+\t(.*)$/gm)].map((match) => match[1]));
      offset = Number(/offset (\d+)/.exec(page)?.[1]);
    }
    expect(seen).toEqual(expected);
  });
  await fc.assert(property, { seed: 1, numRuns: 25 });
});

test.each([
  ["image", /image is a binary file of 4 bytes/],
  ["folder", /folder is a folder/],
  ["pipe", /named pipe/],
  ["/dev/null", /is a device/],
  ["missing", /missing does not exist/],
  ["image/below", /a file is in the place/],
  ["loop", /loop/],
])("names what it cannot show: %s", async (path, message) => {
  const root = scratch({ image: Buffer.from([137, 0, 1, 2]), "folder/a": "" });
  execFileSync("mkfifo", [join(root, "pipe")]);
  symlinkSync("loop", join(root, "loop"));
  await expect(toolsIn(root).text("read", { path })).rejects.toMatchObject(toolError(message));
});

test("refuses a path that became a link after the gate saw it", async () => {
  const root = scratch({ a: "inside" });
  const action = await toolsIn(root).prepare("read", { path: "a" });
  rmSync(join(root, "a"));
  symlinkSync(join(scratch({ b: "outside" }), "b"), join(root, "a"));
  await expect(action.run(context)).rejects.toMatchObject(toolError(/leads somewhere else/));
});
