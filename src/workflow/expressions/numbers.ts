import { oneLine } from "../../base/text.ts";
import { isRecord } from "../../models/wire/json.ts";

const whole = /^[+-]?\d+$/;
const decimal = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

const refusal = (text: string, reason: string) => new Error(`${JSON.stringify(oneLine(text, 60))} ${reason}`);

/** Reads decimal digits, with any white space around them. */
export function intOf(text: string): bigint {
  const digits = text.trim();
  if (!whole.test(digits)) throw refusal(text, "is not a whole number in decimal digits");
  // The rough test comes first because BigInt is slow on a very long text.
  const value = Math.abs(Number(digits)) < 2 ** 64 ? BigInt(digits) : undefined;
  if (value === undefined || value !== BigInt.asIntN(64, value))
    throw refusal(text, "does not fit in a 64-bit integer; keep it as text");
  return value;
}

/** Reads a decimal number, with any white space around it, to the nearest double. */
export function doubleOf(text: string): number {
  const [, digits] = decimal.exec(text.trim()) ?? [];
  if (digits === undefined) throw refusal(text, "is not a number in decimal digits");
  const value = Number(text);
  if (!Number.isFinite(value) || (value === 0 && /[1-9]/.test(digits)))
    throw refusal(text, "does not fit in a double; keep it as text");
  return value;
}

/**
 * JSON text as CEL holds it, in which `1` is an exact int and `1.0` is a double. `JSON.parse` forgets how a number was
 * written, so it is given each one's position in a list instead.
 */
export function fromJson(text: string): unknown {
  // A syntax error must be found in the text as it came.
  JSON.parse(text);
  const numbers: (bigint | number)[] = [];
  let isQuoted = false;
  const numbered = text.replace(/\\.|"|-?\d[\d.eE+-]*/g, (token) => {
    if (token === '"') isQuoted = !isQuoted;
    if (isQuoted || token === '"') return token;
    return String(numbers.push(whole.test(token) ? intOf(token) : doubleOf(token)) - 1);
  });
  return JSON.parse(numbered, (_, value: unknown) => {
    if (typeof value === "number") return numbers[value];
    return isRecord(value) ? new Map(Object.entries(value)) : value;
  });
}
