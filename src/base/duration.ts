const millisecondsIn: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 864e5, w: 6048e5 };

/** Such as `500ms`, `1h30m` or `7d`. */
export const durationPattern = /^(\d{1,12}(\.\d{1,6})? ?(ms|s|m|h|d|w) ?){1,4}$/;

/** `written` matches `durationPattern`. */
export function millisecondsOf(written: string): number {
  const parts = Array.from(
    written.matchAll(/([\d.]+) ?([a-z]+)/g),
    ([, amount, unit = ""]) => Number(amount) * (millisecondsIn[unit] ?? 0),
  );
  return Math.round(parts.reduce((sum, part) => sum + part, 0));
}
