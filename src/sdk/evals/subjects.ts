import * as z from "zod";
import { unlessAborted } from "../../base/aborting.ts";
import { UsageError } from "../../base/errors.ts";
import { describeMisfit } from "../../base/schema.ts";
import { isText } from "../../base/text.ts";
import type { Case } from "../../evals/case.ts";
import { totalOf } from "../../evals/statistics.ts";
import type { Subject } from "../../evals/subject.ts";
import { agentSubject } from "./agent-subject.ts";
import type { Lab } from "./lab.ts";
import type { EvalSubject, SubjectFunction } from "./options.ts";

/** Makes each subject ready, so that a missing agent, workflow, key or price costs nothing. */
export async function subjectsOf(given: readonly EvalSubject[], lab: Lab, cases: readonly Case[]): Promise<Subject[]> {
  if (!Array.isArray(given) || given.length === 0)
    throw new UsageError("bad_subject", "`subjects` must be a list of at least one subject.");
  const subjects: Subject[] = [];
  for (const [index, one] of given.entries()) {
    const name = typeof one === "string" ? one : one?.name || `subject ${index + 1}`;
    if (subjects.some((earlier) => earlier.name === name))
      throw new UsageError("bad_subject", `The subject "${name}" is given twice. Use --repeat to run it again.`);
    subjects.push({ name, run: await runOf(one, lab, cases) });
  }
  return subjects;
}

async function runOf(given: EvalSubject, lab: Lab, cases: readonly Case[]): Promise<Subject["run"]> {
  if (typeof given === "function") return ownSubject(lab, given);
  if (typeof given === "object" && typeof given?.run === "function") return ownSubject(lab, (task) => given.run(task));
  if (given === "agent") return agentSubject(lab, undefined);
  if (given === "harness") return (await import("./run-subjects.ts")).harnessSubject(lab, cases);
  const [kind, name] = String(given).split(/:(.*)/s);
  if (kind === "agent" && isText(name)) return agentSubject(lab, name);
  if (kind === "workflow" && isText(name)) return (await import("./run-subjects.ts")).workflowSubject(lab, cases, name);
  throw new UsageError(
    "bad_subject",
    `There is no subject ${JSON.stringify(given)}. Use agent, agent:NAME, harness or workflow:NAME.`,
  );
}

const amount = z.number().nonnegative().optional();
const OwnResult = z.strictObject({
  output: z.string(),
  ending: z.enum(["done", "not_done", "parked", "error", "out_of_budget"]).optional(),
  tools: z.array(z.string()).optional(),
  usage: z
    .object({
      inputTokens: amount,
      outputTokens: amount,
      cacheReadTokens: amount,
      cacheWriteTokens: amount,
      usd: amount.nullable(),
    })
    .optional(),
  transcript: z.string().optional(),
});

/** Its calls cannot be reserved, so what it reports is charged afterwards, and stops later trials. */
const ownSubject =
  (lab: Lab, run: SubjectFunction): Subject["run"] =>
  async (task) => {
    const { spend, limits } = lab.budget;
    if (spend.charged.usd >= limits.usd || spend.charged.tokens >= limits.tokens)
      return { ending: "out_of_budget", output: "" };
    task.signal.throwIfAborted();
    // A function that ignores its signal must not hold the eval past its limit.
    const returned = await unlessAborted(Promise.resolve(run(task)), task.signal);
    const { data, error } = OwnResult.safeParse(typeof returned === "string" ? { output: returned } : returned);
    if (!data) throw new Error(`A subject must return text or { output }: ${describeMisfit(error)}`);
    const usage = totalOf([data.usage ?? {}]);
    spend.post({ key: lab.sponsor().key, charge: { usage, usd: usage.usd } });
    return data;
  };
