import assert from "node:assert/strict";
import { test } from "node:test";
import { splitBill } from "../src/split-bill.mjs";

test("an amount that divides evenly gives equal shares", () => {
  assert.deepEqual(splitBill(900, 3), [300, 300, 300]);
});
