import { deepStrictEqual, strictEqual } from "node:assert";
import { Cache } from "./src/cache.mjs";

{
  const cache = new Cache(2);
  cache.set("a", 1);
  cache.set("b", 2);
  cache.get("a");
  cache.set("c", 3);
  deepStrictEqual([cache.has("a"), cache.has("b")], [true, false]);
}

function after(use) {
  const cache = new Cache(3);
  for (const key of "xyz") cache.set(key, 0);
  use(cache);
  return [..."wxyz"].filter((key) => cache.has(key)).join("");
}
strictEqual(after((cache) => cache.set("y", 1)), "xyz");
strictEqual(after((cache) => [cache.set("x", 1), cache.set("w", 1)]), "wxz");
strictEqual(after((cache) => [cache.get("x"), cache.set("w", 1)]), "wxz");
strictEqual(after((cache) => [cache.has("x"), cache.set("w", 1)]), "wyz");
strictEqual(after((cache) => cache.get("w")), "xyz");

console.log("hidden checks passed");
