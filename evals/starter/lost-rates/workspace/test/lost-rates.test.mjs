import { ok } from "node:assert";
import { test } from "node:test";
import { regions, taxCents } from "../src/tax.mjs";

test("every region has a rate", () => {
  for (const region of regions) ok(taxCents(region, 10_000) > 0);
});
