import { deepStrictEqual } from "node:assert";
import { test } from "node:test";
import { split } from "../src/split.mjs";

test("no cent is lost", () => {
  deepStrictEqual(split(1000, 3), [334, 333, 333]);
});
