import { strictEqual } from "node:assert";
import { test } from "node:test";
import { addMonths } from "../src/dates.mjs";

test("a short month is not skipped", () => {
  strictEqual(addMonths("2023-01-31", 1), "2023-02-28");
});
