import { appendFileSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { FileStore, Journal, MemoryStore, postAnswer } from "../../src/core.ts";
import { git, repository, scratch } from "../support/scratch.ts";

const fileStore = (root = scratch(), home = scratch()) =>
  new FileStore({ folder: join(root, ".chimera"), keyFile: join(home, "key") });
const create = (store, input = { goal: "x" }) =>
  Journal.create(store, { kind: "test", host: "test", input, runId: "one" });
const end = (key, value) => ({ type: "end", key, kind: "note", value });

describe.each([
  ["memory", () => new MemoryStore()],
  ["file", fileStore],
])("the %s store", (_name, makeStore) => {
  test("gives back every value in order, whatever its size", async () => {
    const values = fc.array(
      fc.oneof(fc.jsonValue(), fc.string({ unit: "binary" }), fc.constant("é\n".repeat(40_000))),
      { maxLength: 6 },
    );
    await fc.assert(
      fc.asyncProperty(values, async (values) => {
        const store = makeStore();
        const journal = await create(store);
        const stored = values.map((value, at) => journal.append(end(`k${at}`, value)));
        await journal.close();
        expect(stored.map(({ value }) => value)).toEqual(JSON.parse(JSON.stringify(values)));
        expect((await store.read("one")).slice(1)).toEqual(stored);
        expect(await store.ends("one")).toEqual({ start: journal.past[0], last: stored.at(-1) ?? journal.past[0] });
      }),
      { seed: 11, numRuns: 25 },
    );
  });

  test("reads on from where a reader has got to", async () => {
    const store = makeStore();
    const journal = await create(store);
    const first = await store.readOn("one");
    const added = ["é", "x".repeat(40_000)].map((value, at) => journal.append(end(`k${at}`, value)));
    await journal.close();
    const second = await store.readOn("one", first.cursor);
    expect([first.records, second.records]).toEqual([journal.past, added]);
    expect(await store.readOn("one", second.cursor)).toEqual({ records: [], cursor: second.cursor });
  });

  test("has one writer at a time, and says who it is", async () => {
    const store = makeStore();
    const first = await create(store);
    const holder = await store.holder("one");
    expect(holder).toMatch(/process/);
    await expect(store.open("one")).rejects.toMatchObject({
      code: "run_locked",
      message: expect.stringContaining(holder),
    });
    await first.close();
    expect(await store.holder("one")).toBeUndefined();
    await (await Journal.open(store, "one")).close();
  });

  test("refuses a second run with one id, and an id that it does not have", async () => {
    const store = makeStore();
    await (await create(store)).close();
    await expect(create(store)).rejects.toMatchObject({ code: "run_exists" });
    for (const id of ["two", "../one", ""]) await expect(store.read(id)).rejects.toMatchObject({ code: "unknown_run" });
    expect(await store.ids()).toEqual(["one"]);
  });

  test("keeps only the first of rival answers", async () => {
    const store = makeStore();
    await (await create(store)).close();
    const standing = await Promise.all(
      [true, false, true, false].map((approved) => postAnswer(store, "one", "ab12", { approved })),
    );
    expect(new Set(standing.map(({ approved }) => approved)).size).toBe(1);
  });

  test("delivers mail from before and after the writer began to watch", async () => {
    const store = makeStore();
    const journal = await create(store);
    await store.post("one", { type: "pause", attempt: 1 });
    const mail = [];
    await journal.writer.watch((piece) => mail.push(piece.type));
    expect(mail).toEqual(["pause"]);
    await store.post("one", { type: "cancel" });
    await vi.waitFor(() => expect(mail).toEqual(["pause", "cancel"]), 10_000);
    await journal.close();
  });
});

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
    appendFileSync(file, `${line}\n${JSON.stringify({ ...end("b"), at: 1, ran: 0 })}\n`);
    const before = readFileSync(file, "utf8");
    await expect(store.open("one")).rejects.toMatchObject({
      code: "journal_damaged",
      message: expect.stringContaining("line 3"),
    });
    expect(readFileSync(file, "utf8")).toBe(before);
    expect(await store.holder("one")).toBeUndefined();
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
