import { deepStrictEqual } from "node:assert";
import { test } from "node:test";
import { Cache } from "../src/cache.mjs";

test("an entry that was just read survives", () => {
  const cache = new Cache(2);
  cache.set("a", 1);
  cache.set("b", 2);
  cache.get("a");
  cache.set("c", 3);
  deepStrictEqual([cache.has("a"), cache.has("b")], [true, false]);
});
