const known = `opus-5-6 sonnet-5-6 fable-5-2 haiku-5-5 opus-5-5 sonnet-5-5 fable-5-1 opus-5 sonnet-5 fable-5
  opus-4-8 opus-4-7 opus-4-6 sonnet-4-6 opus-4-5 haiku-4-5`.split(/\s+/);
const newest = "sonnet-5-6";

/** An id without its maker and its date. */
const nameOf = (id: string) => /^claude-(.+?)(?:-\d{8})?$/.exec(id)?.[1] ?? "";

export const isClaude = (id: string): boolean => known.includes(nameOf(id));

function cacheMinimum(family: string | undefined, version: number): number {
  if (family === "fable" || version >= 5.5 || (family === "opus" && version === 5)) return 512;
  if (family === "sonnet" || version === 4.8) return 1024;
  return version === 4.7 ? 2048 : 4096;
}

/** What sets a Claude model apart from the others. */
export function claude(id: string) {
  const [family, major, minor = 0] = (isClaude(id) ? nameOf(id) : newest).split("-");
  const version = Number(`${major}.${minor}`);
  const fable = family === "fable";
  const frontier = fable ? version >= 5.1 : family !== "haiku" && version >= 5.5;
  const frontierReadPrice = fable ? 0.025 : 0.05;
  return {
    version,
    contextTokens: version >= 4.6 ? 1_000_000 : 200_000,
    maxOutputTokens: version >= 4.6 ? 128_000 : 64_000,
    takesEffort: family !== "haiku" || version > 4.5,
    takesForcedTool: !frontier,
    alwaysThinks: frontier || fable,
    thinksAboveHighEffort: version >= 5 && family !== "sonnet",
    bindsThinking: frontier || version >= 5.5,
    cacheMinimum: cacheMinimum(family, version),
    readPrice: frontier ? frontierReadPrice : 0.1,
  };
}

export type Claude = ReturnType<typeof claude>;
