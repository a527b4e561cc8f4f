import { strictEqual } from "node:assert";
import { addMonths } from "./src/dates.mjs";

strictEqual(addMonths("2023-01-31", 1), "2023-02-28");

strictEqual(addMonths("2024-01-31", 1), "2024-02-29");
strictEqual(addMonths("2023-08-31", 1), "2023-09-30");
strictEqual(addMonths("2023-01-31", 2), "2023-03-31");
strictEqual(addMonths("2024-02-29", 12), "2025-02-28");
strictEqual(addMonths("2023-03-31", -4), "2022-11-30");
strictEqual(addMonths("2023-12-15", 1), "2024-01-15");

console.log("hidden checks passed");
