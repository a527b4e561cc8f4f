interface Used {
  inputTokens: number;
  outputTokens: number;
  cacheReadTokens: number;
  usd: number | null;
}

export function duration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  if (minutes === 0) return `${seconds}s`;
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

export function count(amount: number): string {
  if (amount < 1000) return String(amount);
  return amount < 999_500 ? `${Number((amount / 1e3).toPrecision(3))}k` : `${Number((amount / 1e6).toPrecision(3))}M`;
}

export const dollars = (usd: number): string => `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;

export function cost({ inputTokens, outputTokens, cacheReadTokens, usd }: Used): string {
  if (inputTokens + outputTokens === 0) return "no tokens";
  const cached = cacheReadTokens > 0 ? ` (${count(cacheReadTokens)} cached)` : "";
  return `${count(inputTokens + outputTokens)} tokens${cached} · ${usd === null ? "price unknown" : dollars(usd)}`;
}
