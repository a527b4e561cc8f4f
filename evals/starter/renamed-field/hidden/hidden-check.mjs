import { strictEqual } from "node:assert";
import { invoiceTotal } from "./src/invoice.mjs";

strictEqual(invoiceTotal({ lines: [{ name: "Mug", unit_cents: 1250, quantity: 2 }] }), "$25.00");

const { packingSlip } = await import("./src/packing-slip.mjs");
const { parcelsFor } = await import("./src/shipping.mjs");
const order = {
  lines: [
    { name: "Pen", unit_cents: 199, quantity: 10 },
    { name: "Ink", unit_cents: 5, quantity: 3 },
  ],
};
strictEqual(invoiceTotal(order), "$20.05");
strictEqual(packingSlip(order), "10 x Pen at $1.99\n3 x Ink at $0.05");
strictEqual(parcelsFor(order), 3);

console.log("hidden checks passed");
