export function split(totalCents, people) {
  if (!Number.isInteger(people) || people < 1) throw new RangeError("people must be a whole number above 0");
  const share = Math.round(totalCents / people);
  return Array.from({ length: people }, () => share);
}
