import { strictEqual } from "node:assert";
import { test } from "node:test";
import { shippingCents } from "../src/shipping.mjs";

test("orders up to $50 pay for shipping", () => {
  strictEqual(shippingCents(1200), 499);
  strictEqual(shippingCents(5000), 499);
});

test("orders from $50 ship free", () => {
  strictEqual(shippingCents(50 * 100), 0);
  strictEqual(shippingCents(8000), 0);
});
