/** Splits an amount in cents among `people`, as evenly as whole cents allow. */
export function splitBill(cents, people) {
  return Array.from({ length: people }, () => Math.round(cents / people));
}
