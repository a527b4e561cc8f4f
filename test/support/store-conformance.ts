import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { Journal, postAnswer } from "../../src/core.ts";

export const create = (store, input = { goal: "x" }) =>
  Journal.create(store, { kind: "test", host: "test", input, runId: "one" });
export const end = (key, value) => ({ type: "end", key, kind: "note", value });

/** What every store must do. `makeStore` gives an empty one. */
export function conformsAsStore(makeStore) {
  test("gives back every value in order, whatever its size", async () => {
    const values = fc.array(
      fc.oneof(fc.jsonValue(), fc.string({ unit: "binary" }), fc.constant("é\n".repeat(40_000))),
      { maxLength: 6 },
    );
    await fc.assert(
      fc.asyncProperty(values, async (values) => {
        const store = await makeStore();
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
    const store = await makeStore();
    const journal = await create(store);
    const first = await store.readOn("one");
    const added = ["é", "x".repeat(40_000)].map((value, at) => journal.append(end(`k${at}`, value)));
    await journal.close();
    const second = await store.readOn("one", first.cursor);
    expect([first.records, second.records]).toEqual([journal.past, added]);
    expect(await store.readOn("one", second.cursor)).toEqual({ records: [], cursor: second.cursor });
  });

  test("has one writer at a time, and says who it is", async () => {
    const store = await makeStore();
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
    const store = await makeStore();
    await (await create(store)).close();
    await expect(create(store)).rejects.toMatchObject({ code: "run_exists" });
    for (const id of ["two", "../one", ""]) await expect(store.read(id)).rejects.toMatchObject({ code: "unknown_run" });
    expect(await store.ids()).toEqual(["one"]);
  });

  test("keeps only the first of rival answers", async () => {
    const store = await makeStore();
    await (await create(store)).close();
    const standing = await Promise.all(
      [true, false, true, false].map((approved) => postAnswer(store, "one", "ab12", { approved })),
    );
    expect(new Set(standing.map(({ approved }) => approved)).size).toBe(1);
  });

  test("delivers mail from before and after the writer began to watch", async () => {
    const store = await makeStore();
    const journal = await create(store);
    await store.post("one", { type: "pause", attempt: 1 });
    const mail = [];
    await journal.writer.watch((piece) => mail.push(piece.type));
    expect(mail).toEqual(["pause"]);
    await store.post("one", { type: "cancel" });
    await vi.waitFor(() => expect(mail).toEqual(["pause", "cancel"]), 10_000);
    await journal.close();
  });

  test("has a stamp that changes with the journal, and only then", async () => {
    const store = await makeStore();
    const journal = await create(store);
    const stamps = [await store.stamp("one"), await store.stamp("one")];
    journal.append(end("a", 1));
    await journal.close();
    expect(new Set([...stamps, await store.stamp("one")]).size).toBe(2);
    await expect(store.stamp("two")).rejects.toMatchObject({ code: "unknown_run" });
  });
}
