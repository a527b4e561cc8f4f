import type { CacheRates } from "./presets.ts";
import { type Effort, efforts } from "./types.ts";

/** What a model's id says about it. Versions are compared, so a newer model is treated like the newest known one. */
export interface Family {
  maker: "anthropic" | "openai";
  version: number;
  /** Empty where the model has no effort setting. */
  efforts: readonly Effort[];
  contextTokens?: number;
  outputTokens: number;
  cacheRates?: CacheRates;
}

const effortsWithout = (lacking: Partial<Record<Effort, boolean>>) => efforts.filter((effort) => !lacking[effort]);

function claude(line: string, version: number): Family {
  const alwaysThinks = line === "fable" || (line !== "haiku" && version >= 5.5);
  const read = line === "fable" ? (version >= 5.1 ? 0.025 : 0.1) : alwaysThinks ? 0.05 : 0.1;
  return {
    maker: "anthropic",
    version,
    efforts: version < 4.6 ? [] : effortsWithout({ none: alwaysThinks, xhigh: version < 4.7 }),
    ...(version >= (line === "fable" ? 5.1 : 5.5)
      ? { contextTokens: 1_000_000, outputTokens: 128_000 }
      : { contextTokens: 200_000, outputTokens: 64_000 }),
    cacheRates: { read, write: 1.25 },
  };
}

function gpt(version: number, line = ""): Family {
  if (version < 5) return { maker: "openai", version, efforts: [], outputTokens: 4096 };
  const known = { maker: "openai", version, outputTokens: 128_000 } as const;
  if (version < 5.5) return { ...known, efforts: ["low", "medium", "high"] };
  const takesNone = version < 6 || ["6-sol", "6-luna", "6.1-terra"].includes(`${version}-${line}`);
  return {
    ...known,
    efforts: effortsWithout({ none: !takesNone, max: version < 5.6 }),
    // The window is larger, but every token costs more once the input passes this size.
    contextTokens: 272_000,
    cacheRates: { read: version >= 6.1 ? 0.05 : 0.1, write: version >= 5.6 ? 1.25 : 1 },
  };
}

/** Reads ids such as `claude-opus-5-6`, `anthropic/claude-sonnet-5.5` and `gpt-6.1-sol`. */
export function familyOf(id: string): Family | undefined {
  const [, line, major, minor = 0] = /\bclaude-(opus|sonnet|haiku|fable)-(\d+)(?:[-.](\d)\b)?/.exec(id) ?? [];
  if (line) return claude(line, Number(`${major}.${minor}`));
  const [, version, name] = /(?:^|\/)gpt-(\d+(?:\.\d)?)(?:-([a-z]+))?/.exec(id) ?? [];
  if (version) return gpt(Number(version), name);
  // The o series reasons and is called like the first GPT-5.
  return /(?:^|\/)o\d\b/.test(id) ? { ...gpt(5), outputTokens: 100_000 } : undefined;
}

/** The lowest effort on offer that is at least the wanted one, else the highest. */
export function nearestEffort(wanted: Effort | undefined, offered: readonly Effort[]): Effort | undefined {
  if (!wanted) return undefined;
  return offered.find((effort) => efforts.indexOf(effort) >= efforts.indexOf(wanted)) ?? offered.at(-1);
}
