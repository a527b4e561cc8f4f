const isMap = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/** Maps are merged at every depth. Anything else, lists included, is replaced. */
export function merge(base, overrides) {
  for (const [key, value] of Object.entries(overrides)) {
    base[key] = isMap(value) && isMap(base[key]) ? merge(base[key], value) : value;
  }
  return base;
}
