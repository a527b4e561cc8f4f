/** Negative if `a` is the older version, positive if it is the newer, and 0 if neither comes first. */
export function compareVersions(a, b) {
  return a < b ? -1 : a > b ? 1 : 0;
}

export const newest = (versions) => [...versions].sort(compareVersions).at(-1);
