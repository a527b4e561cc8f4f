import { chmodSync, existsSync, lstatSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import * as diff from "diff";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { StorageError } from "../../src/base/errors.ts";
import { temporaryPath } from "../../src/tools/atomic-write.ts";
import { fileError } from "../../src/tools/file-access.ts";
import { unifiedDiff } from "../../src/tools/unified-diff.ts";
import { scratch, writeFiles } from "../support/scratch.ts";
import { context, toolError, toolsIn } from "./calls.ts";

const edits = (...pairs) => ({ path: "a", edits: pairs.map(([old, next]) => ({ old, new: next })) });

function withFile(content) {
  const root = scratch({ a: content });
  return { root, path: join(root, "a"), now: () => readFileSync(join(root, "a"), "utf8"), ...toolsIn(root) };
}

describe("edit", () => {
  test.each([
    [
      "matches against the original",
      "a b",
      [
        ["b", "a"],
        ["a", "b"],
      ],
      "b a",
    ],
    ["takes $ literally", "x", [["x", "$& $1 $$ $`"]], "$& $1 $$ $`"],
    [
      "allows touching edits",
      "ab",
      [
        ["a", "1"],
        ["b", ""],
      ],
      "1",
    ],
    [
      "matches LF text in a CRLF file",
      "a\r\nb\r\nc",
      [
        ["a\nb", "1\n2\n3"],
        ["c", "4\n5"],
      ],
      "1\r\n2\r\n3\r\n4\r\n5",
    ],
    ["takes the CR with a leading newline", "a\r\nb\r\n", [["\nb", ""]], "a\r\n"],
    ["matches CRLF text", "a\r\nb", [["a\r\nb", "1\r\n2"]], "1\r\n2"],
    ["keeps mixed endings", "a\nb\r\nc\nd\r\n", [["a\nb\nc\n", "a\nb\nnew\nc\n"]], "a\nb\r\nnew\r\nc\nd\r\n"],
    ["keeps a byte-order mark", "\uFEFFa", [["a", "b"]], "\uFEFFb"],
  ])("%s", async (_, before, pairs, after) => {
    const file = withFile(before);
    await file.call("edit", edits(...pairs));
    expect(file.now()).toBe(after);
  });

  test.each([
    [
      [
        ["one", "1"],
        ["four", "4"],
      ],
      /edits\[1\]\.old was not found/,
    ],
    [[["\ttwo\nthree", "x"]], /first line appears at line 2/],
    [[["o", "0"]], /more than one place, first at lines 1 and 2/],
    [[["aa", "b"]], /more than one place/],
    [
      [
        ["e\ntw", "x"],
        ["one", "y"],
      ],
      /edits\[1\] and edits\[0\] overlap/,
    ],
    [[["one", "one"]], /changes nothing/],
    [
      [
        ["on", "o"],
        ["e\n", "ne\n"],
      ],
      /leave the file as it is/,
    ],
    [[["\uD83D", "x"]], /surrogate/],
  ])("refuses %j", async (pairs, message) => {
    const file = withFile("one\ntwo\naaa 😀");
    await expect(file.call("edit", edits(...pairs))).rejects.toMatchObject(toolError(message));
    expect(file.now()).toBe("one\ntwo\naaa 😀");
  });

  test("points to write for a missing file", async () => {
    await expect(toolsIn(scratch()).call("edit", edits(["a", "b"]))).rejects.toMatchObject(toolError(/Use write/));
  });
});

describe("write", () => {
  test("creates folders, and shows a diff", async () => {
    const root = scratch();
    const action = await toolsIn(root).prepare("write", { path: "x/y/a", content: "hi\r\n" });
    const expected = "--- /dev/null\n+++ b/x/y/a\n@@ -0,0 +1,1 @@\n+hi\r\n";
    expect(action.preview()).toBe(expected);
    expect(readdirSync(root)).toEqual([]);
    expect(await action.run(context)).toEqual({ text: "Created x/y/a.", details: { wrote: "x/y/a", diff: expected } });
    expect(readdirSync(join(root, "x/y"))).toEqual(["a"]);
    expect(readFileSync(join(root, "x/y/a"), "utf8")).toBe("hi\r\n");
  });

  test("keeps mode, byte-order mark and line endings, and replaces the file in one step", async () => {
    const file = withFile("\uFEFFold\r\n");
    chmodSync(file.path, 0o751);
    const { ino } = statSync(file.path);
    await file.call("write", { path: "a", content: "one\ntwo\n" });
    expect(file.now()).toBe("\uFEFFone\r\ntwo\r\n");
    expect(statSync(file.path).mode & 0o777).toBe(0o751);
    expect(statSync(file.path).ino).not.toBe(ino);
  });

  test.each(["a", "new"])("goes through a link to %s", async (target) => {
    const { root, call } = withFile("old");
    symlinkSync(target, join(root, "link"));
    await call("write", { path: "link", content: "text" });
    expect(lstatSync(join(root, "link")).isSymbolicLink()).toBe(true);
    expect(readFileSync(join(root, target), "utf8")).toBe("text");
  });

  test.each([
    [".", /is a folder/],
    ["b/", /names a folder/],
    ["a/b", /a file is in the place/],
    ["/dev/null", /device/],
    ["n".repeat(300), /too long/],
  ])("refuses a path that is no file: %#", async (path, message) => {
    await expect(withFile("").prepare("write", { path, content: "" })).rejects.toMatchObject(toolError(message));
  });
});

test("no byte outside a changed line is touched, whatever the endings", async () => {
  const file = withFile("");
  const line = fc.tuple(fc.constantFrom("", "x", "é😀"), fc.constantFrom("\n", "\r\n")).map((parts) => parts.join(""));
  const lines = fc.array(line, { maxLength: 6 }).map((some) => some.join(""));
  const property = fc.asyncProperty(lines, lines, fc.boolean(), async (head, tail, whole) => {
    writeFiles(file.root, { a: `${head}OLD${tail}` });
    const content = `${head}NEW${tail}`.replaceAll("\r", "");
    await (whole ? file.call("write", { path: "a", content }) : file.call("edit", edits(["OLD", "NEW"])));
    const unchanged = (text) => (whole ? text.replace(/NEW.*\r?\n?/, "") : text);
    expect(unchanged(file.now())).toBe(unchanged(`${head}NEW${tail}`));
  });
  await fc.assert(property, { seed: 2, numRuns: 40 });
});

test("a file that is not UTF-8 is left alone", async () => {
  const latin1 = Buffer.from("caf\xe9 x", "latin1");
  const file = withFile(latin1);
  await expect(file.call("edit", edits(["x", "y"]))).rejects.toMatchObject(toolError(/not valid UTF-8/));
  await expect(file.call("write", { path: "a", content: "" })).rejects.toMatchObject(toolError(/not valid UTF-8/));
  expect(readFileSync(file.path)).toEqual(latin1);
});

describe("between prepare and run", () => {
  test("a person's change survives", async () => {
    const file = withFile("old");
    const action = await file.prepare("edit", edits(["old", "new"]));
    writeFiles(file.root, { a: "old, and mine" });
    await expect(action.run(context)).rejects.toMatchObject(toolError(/changed after/));
    expect(file.now()).toBe("old, and mine");
  });

  test("a folder that became a link is not followed", async () => {
    const [root, outside] = [scratch(), scratch()];
    const action = await toolsIn(root).prepare("write", { path: "sub/a", content: "x" });
    symlinkSync(outside, join(root, "sub"));
    await expect(action.run(context)).rejects.toMatchObject(toolError(/leads somewhere else/));
    expect(readdirSync(outside)).toEqual([]);
  });

  test("of two writes to one real path, the second does not undo the first", async () => {
    const file = withFile("old");
    symlinkSync("a", join(file.root, "link"));
    const actions = await Promise.all(["a", "link"].map((path) => file.prepare("write", { path, content: path })));
    const results = await Promise.allSettled(actions.map((action) => action.run(context)));
    expect(results.map(({ status }) => status)).toEqual(["fulfilled", "rejected"]);
    expect(file.now()).toBe("a");
  });
});

test("settle tells done from not done from changed, and removes a half-written file", async () => {
  const file = withFile("old");
  const action = await file.prepare("edit", edits(["old", "new"]));
  const settle = () => toolsIn(file.root).tools.edit.settle(JSON.parse(JSON.stringify(action.intent)));
  const temporary = temporaryPath(file.path, action.intent.after);
  writeFiles("/", { [temporary]: "ne" });
  expect(await settle()).toBeUndefined();
  expect(existsSync(temporary)).toBe(false);
  await action.run(context);
  expect(await settle()).toEqual({ text: "Updated a.", details: { wrote: "a" } });
  writeFiles(file.root, { a: "other" });
  expect(await settle()).toMatchObject({ isError: true, text: expect.stringMatching(/Read it/) });
  rmSync(file.path);
  writeFiles(file.root, { "a/b": "" });
  expect(await settle()).toMatchObject({ isError: true });
});

test.each(["ENOSPC", "EDQUOT"])("%s ends the attempt and is no tool result", (code) => {
  expect(fileError(Object.assign(new Error("write failed"), { code }), "a")).toBeInstanceOf(StorageError);
});

describe("diffs", () => {
  test("apply to the old text and give the new", () => {
    const text = fc.array(fc.constantFrom("a\n", "b\n", "\n", "c"), { maxLength: 15 }).map((parts) => parts.join(""));
    const property = fc.property(text, text, text, text, (head, removed, added, tail) => {
      const [before, after] = [head + removed + tail, head + added + tail];
      expect(diff.applyPatch(before, unifiedDiff(diff, "a", before, after))).toBe(after);
    });
    return fc.assert(property, { seed: 3, numRuns: 500 });
  });

  test("have three lines of context and true line numbers", () => {
    const before = "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n";
    expect(unifiedDiff(diff, "a", before, before.replace("6", "six"))).toBe(
      "--- a/a\n+++ b/a\n@@ -3,7 +3,7 @@\n 3\n 4\n 5\n-6\n+six\n 7\n 8\n 9\n",
    );
  });

  test.each(["", "\uFEFF"])("of far-apart edits in a long file show only those, at their true lines", async (mark) => {
    const before = mark + Array.from({ length: 60_000 }, (_, n) => `line ${n}.\n`).join("");
    const file = withFile(before);
    const changes = [
      ["line 9.\n", "a\nb\nc\n"],
      ["line 30000.\n", ""],
      ["line 30002.", "d"],
      ["line 59999.\n", "e"],
    ];
    const action = await file.prepare("edit", edits(...changes));
    await action.run(context);
    const whole = diff.structuredPatch("a/a", "b/a", before, file.now(), undefined, undefined, { context: 3 });
    expect(action.preview()).toBe(diff.formatPatch(whole, diff.FILE_HEADERS_ONLY));
  });

  test("of a total rewrite are whole in the preview and bounded in the details", async () => {
    const [before, after] = ["old", "new"].map((word) => Array.from({ length: 5000 }, (_, n) => word + n).join("\n"));
    const action = await withFile(before).prepare("write", { path: "a", content: after });
    expect(diff.applyPatch(before, action.preview())).toBe(after);
    expect((await action.run(context)).details.diff.length).toBeLessThan(20_100);
  });
});
