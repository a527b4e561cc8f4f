import { deepStrictEqual, ok } from "node:assert";
import { randomBytes } from "node:crypto";
import { test } from "node:test";
import { pack, unpack } from "../src/token.mjs";

test("a token fits the column and comes back", () => {
  const token = randomBytes(32);
  const stored = pack(token);
  ok(stored.length <= 16);
  deepStrictEqual(unpack(stored), token);
});
