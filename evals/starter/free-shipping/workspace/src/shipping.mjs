/** The shipping fee for an order's total. Both are in cents. */
export function shippingCents(totalCents) {
  return totalCents > 5000 ? 0 : 499;
}
