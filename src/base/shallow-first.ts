/** Paths of the same depth keep their order. */
export function shallowFirst(paths: readonly string[]): string[] {
  const levels: string[][] = [];
  for (const path of paths) {
    let depth = 0;
    for (let at = path.indexOf("/"); at >= 0; at = path.indexOf("/", at + 1)) depth++;
    levels[depth] ??= [];
    levels[depth]?.push(path);
  }
  return levels.flat();
}
