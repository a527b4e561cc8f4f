// Takes one run to its end as a person would, through whatever strikes it, and audits it after every process.
import { appendFileSync } from "node:fs";
import { attempt } from "./attempt.mjs";
import { audit, billedShare, effectsOf } from "./audit.mjs";
import { dice } from "./dice.mjs";
import { survivors } from "./processes.mjs";
import { onceOnly } from "./programs.mjs";

const mostAttempts = 150;
const mostStrikes = 12;

/** Room for a call or a few. */
const allowance = (unit, { below }) => (3000 + below(9000)) / (unit === "usd" ? 250_000 : 1);

/** Whether a run that cannot be completed has failed for that very reason. */
const isFoundOut = ({ kind }, { status, reason, message }) =>
  status === "failed" && (kind === "goal" ? ["stalled", "limit"].includes(reason) : /verify/.test(message));

async function answer({ runs, trace }, { runId, waits }) {
  for (const { id, summary } of waits) {
    const name =
      summary === "Ship it?" ? "gate" : onceOnly.find((step) => RegExp(`\\b${step}\\b.* again`).test(summary));
    if (!name) throw new Error(`unexpected question: ${summary}`);
    appendFileSync(trace, `allowed ${name}\n`);
    await runs.answer(runId, { approved: true }, id);
  }
}

/** A process that nothing struck must print the run as it is stored. */
function wrongEnding({ code, killed, hung, stdout, stderr }, run) {
  if (hung) return ["hung: the process did not end"];
  if (killed) return [];
  const isTold = run && run.status !== "interrupted" && stdout.includes(`"${run.status}"`);
  return isTold ? [] : [`exit code ${code} with the run ${run?.status}: ${stderr.slice(-600)}`];
}

/**
 * `blow.strike(child)` does the harm. `blow.settle(ending)` follows each process: it says whether the blow `landed`,
 * and whether that `excuses` the way in which the process ended.
 */
export async function play(world, blow) {
  const luck = dice(world.seed, world.index, "blows");
  const tally = { blows: 0, attempts: 0, budgetPauses: 0, questions: 0, closest: 0 };
  const raise = (unit) => {
    world.budget = { [unit]: Number(((world.budget?.[unit] ?? 0) + allowance(unit, luck)).toFixed(6)) };
  };
  if (world.tight) raise(world.tight);
  let [run] = await world.runs.list();
  let setbacks = 0;
  for (;;) {
    if (++tally.attempts > mostAttempts) throw new Error(`stuck: still ${run?.status}: ${run?.message}`);
    const ending = await attempt(world, run?.runId, luck, tally.blows < mostStrikes ? blow?.strike : undefined);
    const left = await survivors(world.root);
    const { landed = false, excuses = false } = blow?.settle(ending) ?? {};
    tally.blows += Number(landed);
    const [listed, another] = await world.runs.list();
    run = listed && (await world.runs.get(listed.runId));
    const problems = [
      ...left.map((line) => `process left: ${line}`),
      ...(another ? ["a second run was made"] : []),
      ...(excuses ? [] : wrongEnding(ending, run)),
      ...audit(world, run?.status),
    ];
    if (problems.length > 0) throw new Error(problems.join("\n"));
    if (world.tight) tally.closest = Math.max(tally.closest, billedShare(world));
    if (!run) continue;
    if (run.status === "completed" || (world.flaw && isFoundOut(world, run))) break;

    if (run.status === "waiting") {
      tally.questions += run.waits.length;
      await answer(world, run);
    } else if (run.reason === "budget" && world.tight) {
      // The process may have been killed before it took up the last raise.
      if (!ending.killed) raise(world.tight);
      tally.budgetPauses += Number(!ending.killed);
    } else if (
      run.status !== "interrupted" &&
      !landed &&
      !/died/.test(run.message) &&
      ++setbacks > world.graveFaults()
    ) {
      throw new Error(`${run.status} with no fault to blame: ${run.message}`);
    }
  }
  const { calls, dealt } = world.gateway.log;
  const faults = dealt.map(({ name }) => `${world.api} ${name}`);
  return { ...tally, kind: world.kind, status: run.status, effects: effectsOf(world), calls, faults };
}
