import { parseArgs } from "node:util";

/** Reads flags that take whole numbers. Each has its `usual` text and its `least` value, and may be a `list`. */
export function readFlags(known) {
  const flags = Object.entries(known);
  const options = Object.fromEntries(flags.map(([name, { usual }]) => [name, { type: "string", default: usual }]));
  const { values } = parseArgs({ options });
  const read = ([name, { least, list }]) => {
    const number = (text) => {
      if (/^\d{1,9}$/.test(text) && Number(text) >= least) return Number(text);
      throw new Error(`--${name} takes a whole number of at least ${least}, not "${text}".`);
    };
    return [name, list ? values[name].split(",").map(number) : number(values[name])];
  };
  return Object.fromEntries(flags.map(read));
}
