/** A missing value is an empty field. */
const field = (value) => String(value ?? "");

/** Rows as CSV, each ending in CRLF. */
export function toCsv(rows) {
  return rows.map((row) => `${row.map(field).join(",")}\r\n`).join("");
}
