import { deepStrictEqual, throws } from "node:assert";
import { split } from "./src/split.mjs";

deepStrictEqual(split(1000, 3), [334, 333, 333]);

deepStrictEqual(split(1001, 3), [334, 334, 333]);
deepStrictEqual(split(2, 4), [1, 1, 0, 0]);
deepStrictEqual(split(900, 3), [300, 300, 300]);
deepStrictEqual(split(-1001, 3), [-334, -334, -333]);
throws(() => split(100, 0), RangeError);

console.log("hidden checks passed");
