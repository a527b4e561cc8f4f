import type { EvalCase } from "../../evals/case.ts";
import type { EvalReport } from "../../evals/report.ts";
import { anchored } from "../goal-options.ts";
import { requireKnown, runtimeOptions } from "../setup.ts";
import type { EvalOptions } from "./options.ts";

/** These load the evaluator on first use, so that importing Vera does not. */

/**
 * Runs cases, or a file of them, or `"starter"`, the set that ships with Vera. It rejects only for a mistake that shows
 * before any model call.
 */
export async function evaluate(cases: string | readonly EvalCase[], options: EvalOptions = {}): Promise<EvalReport> {
  const own = ["subjects", "repeat", "concurrency", "judge", "only", "tools", "keepIn", "signal", "onEvent"] as const;
  requireKnown(options, [...runtimeOptions, ...own]);
  const fixed = anchored(options);
  return (await import("./runner.ts")).runEval(cases, fixed);
}

/** A report as JUnit XML. */
export const toJUnit = async (report: EvalReport): Promise<string> =>
  (await import("../../evals/junit.ts")).junitOf(report);
