import { dollars } from "./money.mjs";

export function packingSlip(order) {
  return order.lines.map(({ name, qty, price }) => `${qty} x ${name} at ${dollars(price)}`).join("\n");
}
