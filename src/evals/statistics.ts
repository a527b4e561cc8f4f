import { Spend, type TotalUsage } from "../agent/spend.ts";
import type { SubjectReport, Tally, Trial } from "./report.ts";

/** The cost is null unless everything that used tokens has a price. */
export function totalOf(parts: readonly Partial<TotalUsage>[]): TotalUsage {
  const spend = new Spend();
  for (const { inputTokens = 0, outputTokens = 0, cacheReadTokens = 0, cacheWriteTokens = 0, usd = null } of parts) {
    const usage = { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens };
    if (inputTokens + outputTokens > 0 || usd !== null) spend.post({ key: "", charge: { usage, usd } });
  }
  return spend.usage;
}

/** The normal quantile that leaves 2.5% on each side. */
const z = 1.959964;

/**
 * Repeats of one case tend to end alike, so the sample is the cases. A case's rate lies between 0 and 1, and so varies
 * no more than a coin with the same mean: the interval errs on the wide side.
 */
function wilson(rate: number, cases: number): NonNullable<SubjectReport["interval"]> {
  const pull = z ** 2 / cases;
  const centre = (rate + pull / 2) / (1 + pull);
  const reach = (z * Math.sqrt((rate * (1 - rate) + pull / 4) / cases)) / (1 + pull);
  // Rounding must not leave a rate of 0 or 1 outside its own interval.
  const [low, high] = [rate === 0 ? 0 : centre - reach, rate === 1 ? 1 : centre + reach];
  return { method: "wilson", level: 0.95, cases, low, high };
}

function tally(trials: readonly Trial[]): Tally {
  const count = (status: Trial["status"]) => trials.filter((trial) => trial.status === status).length;
  return {
    passed: count("passed"),
    failed: count("failed"),
    errors: count("error"),
    notRun: count("not_run"),
    falseClaims: trials.filter(({ falseClaim }) => falseClaim).length,
  };
}

const rateOf = ({ passed, failed }: Tally) => (passed + failed > 0 ? passed / (passed + failed) : null);

function groups<Key>(trials: readonly Trial[], keyOf: (trial: Trial) => Key): Map<Key, Trial[]> {
  const found = new Map(trials.map((trial): [Key, Trial[]] => [keyOf(trial), []]));
  for (const trial of trials) found.get(keyOf(trial))?.push(trial);
  return found;
}

export function summarize(name: string, trials: Trial[]): SubjectReport {
  const cases = Array.from(
    groups(trials, (trial) => trial.case),
    ([id, own]) => ({ id, ...tally(own) }),
  );
  const rates = cases.flatMap((one) => rateOf(one) ?? []);
  const passRate = rates.length > 0 ? rates.reduce((sum, rate) => sum + rate) / rates.length : null;
  return {
    name,
    passRate,
    interval: passRate === null ? null : wilson(passRate, rates.length),
    byRepeat: Array.from(groups(trials, ({ repeat }) => repeat).values(), (own) => rateOf(tally(own))),
    ...tally(trials),
    flaky: cases.filter(({ passed, failed }) => passed > 0 && failed > 0).map(({ id }) => id),
    usage: totalOf(trials.map(({ usage }) => usage)),
    ms: trials.reduce((sum, { ms }) => sum + ms, 0),
    cases,
    trials,
  };
}
