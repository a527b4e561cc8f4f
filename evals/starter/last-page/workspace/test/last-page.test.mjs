import { deepStrictEqual } from "node:assert";
import { test } from "node:test";
import { paginate } from "../src/paginate.mjs";

test("the last page holds the rest", () => {
  deepStrictEqual(paginate([1, 2, 3, 4, 5], 3, 2), { items: [5], page: 3, pages: 3, hasNext: false });
});
