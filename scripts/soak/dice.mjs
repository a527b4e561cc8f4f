import { createHash } from "node:crypto";
import { seeded } from "../seeded.mjs";

/** Chance that depends on `names` alone, so that no run's draws shift another's. */
export function dice(...names) {
  const random = seeded((createHash("sha256").update(names.join(" ")).digest().readUInt32BE() >>> 2) + 1);
  const below = (limit) => Math.floor(random() * limit);
  return { below, chance: (share) => random() < share, pick: (items) => items[below(items.length)] };
}
