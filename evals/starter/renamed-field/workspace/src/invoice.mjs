import { dollars } from "./money.mjs";

export function invoiceTotal(order) {
  return dollars(order.lines.reduce((sum, line) => sum + line.price * line.qty, 0));
}
