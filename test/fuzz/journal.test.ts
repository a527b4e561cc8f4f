import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { FileStore, Journal } from "../../src/core.ts";
import { fuzz } from "../support/fuzz.ts";
import { scratch } from "../support/scratch.ts";
import { create, end } from "../support/store-conformance.ts";

async function stored() {
  const root = scratch();
  const store = new FileStore({ folder: root, keyFile: join(root, "key") });
  const journal = await create(store);
  for (const [at, value] of [12345, "漢字 é\n\u2028", { ok: false, crc: 1 }, "x".repeat(40_000), [null]].entries()) {
    journal.append({ type: "begin", key: `k${at}`, kind: "note", intent: { at } });
    journal.append(end(`k${at}`, value));
  }
  await journal.close();
  const file = join(store.folderOf("one"), "journal.jsonl");
  return { store, file, whole: readFileSync(file), records: await store.read("one") };
}

const place = fc.noBias(fc.nat());
const linesOf = (bytes) => bytes.toString("latin1").split(/(?<=\n)/);
const onLines = (change) => (bytes, a, b) => {
  const lines = linesOf(bytes);
  return Buffer.from(change(lines, a % lines.length, b % lines.length).join(""), "latin1");
};
const spliced = (bytes, at, length, added) =>
  Buffer.concat([bytes.subarray(0, at), Buffer.from(added), bytes.subarray(at + length)]);

const harms = {
  flip: (bytes, a, b) => spliced(bytes, a % bytes.length, 1, [bytes[a % bytes.length] ^ (1 << (b % 8))]),
  insert: (bytes, a, b) => spliced(bytes, a % bytes.length, 0, [b % 256]),
  remove: (bytes, a, b) => spliced(bytes, a % bytes.length, 1 + (b % 200), []),
  zero: (bytes, a, b) => spliced(bytes, a % bytes.length, 1 + (b % 64), Buffer.alloc(1 + (b % 64))),
  dropLine: onLines((lines, a) => lines.toSpliced(a, 1)),
  blankLine: onLines((lines, a) => lines.with(a, "\n")),
  repeatLine: onLines((lines, a, b) => lines.toSpliced(a, 0, lines[b])),
  swapLines: onLines((lines, a, b) => lines.with(a, lines[b]).with(b, lines[a])),
};

test("a damaged journal is refused or untrusted, or reads as it did but for a torn end", async () => {
  const { store, file, whole, records } = await stored();
  await fuzz(
    300,
    fc.asyncProperty(fc.constantFrom(...Object.keys(harms)), place, place, async (harm, a, b) => {
      const damaged = harms[harm](whole, a, b);
      writeFileSync(file, damaged);
      const read = await store.read("one").catch((error) => error);
      if (read instanceof Error) return void expect(read.code).toMatch(/^journal_(damaged|version)$/);
      expect(read.slice(1)).toEqual(records.slice(1, read.length));
      expect(read.length).toBe(linesOf(damaged).filter((line) => /\S.*\n$/s.test(line)).length);
      // The first record is signed instead, but for its times.
      const untimed = ([{ at, ran, ...start }]) => JSON.stringify(start);
      if (untimed(read) === untimed(records)) return;
      const journal = await Journal.open(store, "one");
      await journal.close();
      expect(journal.history.trusted).toBe(false);
    }),
  );
});

test("a reader that follows a growing journal gets each record once, wherever the writes end", async () => {
  const { store, file, whole, records } = await stored();
  const start = whole.indexOf("\n") + 1;
  await fuzz(
    30,
    fc.asyncProperty(fc.array(place), async (places) => {
      const lengths = places.map((at) => start + (at % (whole.length - start))).sort((a, b) => a - b);
      const seen = [];
      let cursor = { lines: 0, offset: 0 };
      for (const length of [...lengths, whole.length]) {
        writeFileSync(file, whole.subarray(0, length));
        const more = await store.readOn("one", cursor);
        seen.push(...more.records);
        cursor = more.cursor;
        expect(await store.ends("one")).toEqual({ start: records[0], last: seen.at(-1) });
      }
      expect(seen).toEqual(records);
    }),
  );
});
