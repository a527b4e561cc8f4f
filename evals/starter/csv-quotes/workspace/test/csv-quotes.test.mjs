import { strictEqual } from "node:assert";
import { test } from "node:test";
import { toCsv } from "../src/csv.mjs";

test("a comma stays inside its field", () => {
  strictEqual(toCsv([["Ito, Ken", 3]]), '"Ito, Ken",3\r\n');
});
