import { appendFileSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { FileStore, Journal, MemoryStore } from "../../src/core.ts";
import { summed } from "../../src/journal/journal-file.ts";
import { git, repository, scratch } from "../support/scratch.ts";
import { conformsAsStore, create, end } from "../support/store-conformance.ts";

const fileStore = (root = scratch(), home = scratch()) =>
  new FileStore({ folder: join(root, ".chimera"), keyFile: join(home, "key") });

describe("the memory store", () => conformsAsStore(() => new MemoryStore()));
describe("the file store", () => conformsAsStore(fileStore));

describe("a journal file", () => {
  async function stored(values) {
    const store = fileStore();
    const journal = await create(store);
    for (const [at, value] of values.entries()) journal.append(end(`k${at}`, value));
    await journal.close();
    return { store, file: join(store.folderOf("one"), "journal.jsonl") };
  }

  test("drops a last line that is cut at any byte, and can be appended to", async () => {
    const { store, file } = await stored(["kept", "torn 漢字"]);
    const whole = readFileSync(file);
    for (let length = whole.lastIndexOf("\n", -2) + 1; length < whole.length; length++) {
      writeFileSync(file, whole.subarray(0, length));
      expect((await store.ends("one")).last.value).toBe("kept");
      const journal = await Journal.open(store, "one");
      journal.append(end("next", "new"));
      await journal.close();
      expect((await store.read("one")).map(({ value }) => value)).toEqual([undefined, "kept", "new"]);
    }
  });

  test.each([
    ["is not JSON", "{oops"],
    ["is no record", '{"type":"constructor"}'],
    ["lacks a field", '{"type":"end","at":1,"ran":0}'],
    ["is null", "null"],
    ["points outside the run", '{"blob":"../../key"}'],
  ])("names a line that %s, and leaves the file alone", async (_what, line) => {
    const { store, file } = await stored(["a"]);
    appendFileSync(file, `${summed(line, 3)}\n${summed(JSON.stringify({ ...end("b"), at: 1, ran: 0 }), 4)}\n`);
    const before = readFileSync(file, "utf8");
    await expect(store.open("one")).rejects.toMatchObject({
      code: "journal_damaged",
      message: expect.stringContaining("line 3"),
    });
    expect(readFileSync(file, "utf8")).toBe(before);
    expect(await store.holder("one")).toBeUndefined();
  });

  test.each([
    ["has another value", (lines) => lines.with(2, lines[2].replace('"second"', '"secant"'))],
    ["is missing", (lines) => lines.toSpliced(2, 1)],
    ["repeats the one before", (lines) => lines.toSpliced(2, 0, lines[1])],
  ])("names a line that %s, though all are records", async (_what, change) => {
    const { store, file } = await stored(["first", "second", "third"]);
    writeFileSync(file, change(readFileSync(file, "utf8").split("\n")).join("\n"));
    await expect(store.read("one")).rejects.toThrow(/line 3: it is not what Vera wrote/);
  });

  test("reads the same after an editor saved it with a byte-order mark, CRLF and a blank last line", async () => {
    const { store, file } = await stored(["a", "b"]);
    const clean = await store.read("one");
    writeFileSync(file, `\uFEFF${readFileSync(file, "utf8").replaceAll("\n", "\r\n")}\r\n`);
    expect((await store.ends("one")).last).toEqual(clean.at(-1));
    expect(await store.read("one")).toEqual(clean);
  });

  test("says so when a later Vera wrote it", async () => {
    const { store, file } = await stored([]);
    writeFileSync(file, readFileSync(file, "utf8").replace('"version":1', '"version":99'));
    await expect(store.read("one")).rejects.toMatchObject({ code: "journal_version" });
  });

  test("keeps a large value in a file of its own, and notices when that is altered", async () => {
    const { store, file } = await stored(["x".repeat(100_000)]);
    expect(statSync(file).size).toBeLessThan(1000);
    const blobs = join(store.folderOf("one"), "blobs");
    const [blob] = readdirSync(blobs);
    writeFileSync(join(blobs, blob), readFileSync(join(blobs, blob), "utf8").replace("xx", "xy"));
    await expect(store.read("one")).rejects.toThrow(/line 2.*was altered/);
  });

  test("fails the flush once its folder has been deleted", async () => {
    const store = fileStore();
    const journal = await create(store);
    rmSync(store.folderOf("one"), { recursive: true });
    journal.append(end("a", 1));
    await expect(journal.close()).rejects.toMatchObject({ code: "lock_lost" });
  });

  test("stays out of git by itself", async () => {
    const root = repository({ "a.txt": "a" });
    await (await create(fileStore(root))).close();
    expect(git(root, "status", "--porcelain")).toBe("");
  });

  test("is trusted only by the home that signed it, as it was signed, until a person adopts it", async () => {
    const [root, home, otherHome] = [scratch(), scratch(), scratch()];
    const trusts = async (home, act = () => {}) => {
      const journal = await Journal.open(fileStore(root, home), "one");
      act(journal);
      await journal.close();
      return journal.history.trusted;
    };
    await (await create(fileStore(root, home), { check: "true" })).close();
    expect(statSync(join(home, "key")).mode & 0o777).toBe(0o600);
    expect([await trusts(home), await trusts(otherHome)]).toEqual([true, false]);
    await trusts(otherHome, (journal) => journal.adopt());
    expect(await trusts(otherHome)).toBe(true);

    const file = join(root, ".chimera/runs/one/journal.jsonl");
    writeFileSync(file, readFileSync(file, "utf8").replace('"true"', '"false"'));
    expect([await trusts(home), await trusts(otherHome)]).toEqual([false, false]);
  });
});
