import { deepStrictEqual } from "node:assert";
import { paginate } from "./src/paginate.mjs";

deepStrictEqual(paginate([1, 2, 3, 4, 5], 3, 2), { items: [5], page: 3, pages: 3, hasNext: false });

deepStrictEqual(paginate([1, 2, 3, 4], 2, 2), { items: [3, 4], page: 2, pages: 2, hasNext: false });
deepStrictEqual(paginate([], 1, 10), { items: [], page: 1, pages: 1, hasNext: false });
deepStrictEqual(paginate([..."abcdefg"], 9, 3), { items: ["g"], page: 3, pages: 3, hasNext: false });
deepStrictEqual(paginate([..."abcdefg"], 0, 3), { items: ["a", "b", "c"], page: 1, pages: 3, hasNext: true });

console.log("hidden checks passed");
