import { strictEqual } from "node:assert";
import { test } from "node:test";
import { invoiceTotal } from "../src/invoice.mjs";

test("the total uses the new fields", () => {
  strictEqual(invoiceTotal({ lines: [{ name: "Mug", unit_cents: 1250, quantity: 2 }] }), "$25.00");
});
