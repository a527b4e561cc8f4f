/** A parcel holds six items. */
export function parcelsFor(order) {
  return Math.ceil(order.lines.reduce((items, line) => items + (line.qty ?? 1), 0) / 6);
}
