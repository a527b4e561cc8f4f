import { readFileSync } from "node:fs";

const rates = JSON.parse(readFileSync(new URL("../data/rates.json", import.meta.url), "utf8"));

export const regions = ["zone-a", "zone-b", "zone-c", "zone-d"];

export function taxCents(region, netCents) {
  if (!(region in rates)) throw new Error(`no tax rate for ${region}`);
  return Math.round(netCents * rates[region]);
}
