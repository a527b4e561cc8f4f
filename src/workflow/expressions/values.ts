import { Optional } from "@marcbachmann/cel-js";
import { Withheld } from "../results.ts";
import { dyn, fieldOf, itemOf, type Shape } from "./shape.ts";

const maxMegabytes = 32;

/** Gives a function that adds up the bytes of one rendered value, and throws once they pass the limit. */
export function meter(): (bytes: number) => void {
  let total = 0;
  return (bytes) => {
    total += bytes;
    if (total > maxMegabytes * 1024 * 1024) throw new Error(`the value is larger than the limit of ${maxMegabytes} MB`);
  };
}

/** A `Map` cannot act when one key is read. Only results hold withheld values, and their keys are safe on an object. */
function guarded(fields: Map<string, unknown>): object {
  const result = {};
  for (const [key, value] of fields) {
    const get = () => {
      if (value instanceof Withheld) throw new Error(value.why);
      return value;
    };
    Object.defineProperty(result, key, { get, enumerable: true });
  }
  return result;
}

/** JSON as CEL holds it. Objects become maps, in which a key such as `constructor` means nothing special. */
export function toCel(value: unknown, shape: Shape = dyn): unknown {
  if (typeof value === "number") return shape.kind !== "double" && Number.isSafeInteger(value) ? BigInt(value) : value;
  if (typeof value !== "object" || value === null || value instanceof Withheld) return value ?? null;
  if (Array.isArray(value)) return value.map((item) => toCel(item, itemOf(shape)));
  const entries = Object.entries(value).filter(([, field]) => field !== undefined);
  const fields = new Map(entries.map(([key, field]) => [key, toCel(field, fieldOf(shape, key))]));
  return entries.some(([, field]) => field instanceof Withheld) ? guarded(fields) : fields;
}

function toNumber(value: number | bigint): number {
  const number = Number(value);
  if (typeof value === "bigint" ? Number.isSafeInteger(number) : Number.isFinite(number)) return number;
  throw new Error(`JSON cannot hold the number ${value}; use string() to keep it as text`);
}

/** A CEL value as plain JSON. */
export function toPlain(value: unknown, count = meter()): unknown {
  count(typeof value === "string" ? Buffer.byteLength(value) : 1);
  if (typeof value === "number" || typeof value === "bigint") return toNumber(value);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => toPlain(item, count));
  if (value instanceof Map || value.constructor === Object) {
    const entries = value instanceof Map ? [...value] : Object.entries(value);
    return Object.fromEntries(entries.map(([key, field]) => [toPlain(key, count), toPlain(field, count)]));
  }
  if (value instanceof Date) return value.toISOString();
  if (value instanceof Optional) throw new Error("the value is optional; end it with .orValue(…)");
  throw new Error("the value has no JSON form; convert it, as with string()");
}
