import * as fc from "fast-check";

/** The soak sets `VERA_FUZZ` to `<factor>:<seed>`, for that many times as many cases. */
const [factor = 1, seed = 1] = process.env.VERA_FUZZ?.split(":").map(Number) ?? [];

export const fuzz = (numRuns, property) => fc.assert(property, { seed, numRuns: numRuns * factor });

/** Text made of `pieces`, which reaches a parser's branches far more often than random characters do. */
export const textOf = (pieces, maxLength = 20) =>
  fc.array(fc.constantFrom(...pieces), { maxLength, size: "max" }).map((all) => all.join(""));
