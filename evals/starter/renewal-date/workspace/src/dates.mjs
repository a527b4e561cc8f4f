/**
 * The same day, `months` later, or earlier for a negative number. Where that month is too short, it is the month's
 * last day. Dates are written YYYY-MM-DD.
 */
export function addMonths(date, months) {
  const result = new Date(`${date}T00:00:00Z`);
  result.setUTCMonth(result.getUTCMonth() + months);
  return result.toISOString().slice(0, 10);
}
