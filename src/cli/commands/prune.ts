import { durationPattern, millisecondsOf } from "../../base/duration.ts";
import { UsageError } from "../../base/errors.ts";
import { plural } from "../../base/text.ts";
import { Runs } from "../../sdk/runs.ts";
import type { Invocation } from "../invocation.ts";
import { brief, warning } from "../story.ts";
import { progress, result, resultAsJson, safe } from "../terminal.ts";

const listed = 20;

function ageOf(age: string): number {
  if (durationPattern.test(age)) return millisecondsOf(age);
  throw new UsageError("bad_option", `--older-than: write "${age}" in s, m, h, d or w, such as 30d, 1h30m or 0s.`);
}

function size(bytes: number): string {
  const units = ["byte", "kilobyte", "megabyte", "gigabyte"];
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), units.length - 1);
  const format = { style: "unit", unit: units[power], unitDisplay: power ? "short" : "long" } as const;
  return (bytes / 1000 ** power).toLocaleString("en", { ...format, maximumFractionDigits: 1 });
}

const some = (lines: string[]) =>
  lines.length > listed ? [...lines.slice(0, listed), `  … and ${lines.length - listed} more; see --json`] : lines;

export async function prune({ flags, options }: Invocation): Promise<number> {
  const { olderThan = "30d", sessions, dryRun } = flags;
  const pruned = await Runs.nearest(options).prune({ olderThanMs: ageOf(olderThan), sessions, dryRun });
  const { removed, kept, evals, objects, freedBytes, notices } = pruned;
  for (const notice of notices) progress(warning(notice));
  if (flags.json) {
    resultAsJson(pruned);
    return 0;
  }
  const things = [
    plural(removed.length, "run"),
    ...(objects > 0 ? [plural(objects, "snapshot object")] : []),
    ...(evals.length > 0 ? [`the transcripts of ${plural(evals.length, "eval")}`] : []),
  ];
  const what = new Intl.ListFormat("en-GB").format(things);
  const special = kept.filter(({ reason }) => reason !== "recent");
  const recent = kept.length - special.length;
  result(
    [
      dryRun
        ? `Would remove ${what}, and free ${size(freedBytes)}.`
        : `Removed ${what}, and freed ${size(freedBytes)}.`,
      ...some(removed.map(({ runId, status, title }) => `  ${runId}  ${safe(status)}  ${brief(title, 80)}`)),
      ...(kept.length > 0 ? [`${dryRun ? "Would keep" : "Kept"} ${plural(kept.length, "run")}.`] : []),
      ...some(special.map(({ runId, message }) => `  ${runId}  ${brief(message, 400)}`)),
      ...(recent > 0 ? [`  ${recent} finished less than ${olderThan} ago.`] : []),
    ].join("\n"),
  );
  return 0;
}
