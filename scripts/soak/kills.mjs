import { faultsOf } from "./faults.mjs";
import { play } from "./play.mjs";
import { series } from "./series.mjs";
import { apis, inWorld, kinds } from "./world.mjs";

/** From this many kills on, everything that can go wrong must have had its turn. */
const fullSize = 1000;

const kill = { strike: (child) => child.kill("SIGKILL"), settle: ({ killed }) => ({ landed: killed }) };

export async function soakKills(flags) {
  const playOne = (cast) => inWorld(cast, (world) => play(world, kill));
  const { results, total } = await series({ ...flags, wanted: flags.kills }, playOne);
  const killsOf = (kind) => results.reduce((sum, run) => sum + (run.kind === kind ? run.blows : 0), 0);
  const completed = results.filter(({ status }) => status === "completed").length;
  const faults = results.flatMap((run) => run.faults);
  const closest = Math.max(...results.map((run) => run.closest));
  const undealt = apis
    .flatMap((api) => faultsOf(api).map(({ name }) => `${api} ${name}`))
    .filter((fault) => !faults.includes(fault));
  const gaps = [
    ...undealt,
    ...kinds.filter((kind) => killsOf(kind) === 0).map((kind) => `a kill of a ${kind} run`),
    ...["budgetPauses", "questions"].filter((field) => total(field) === 0),
  ];
  if (flags.kills >= fullSize && gaps.length > 0) throw new Error(`The soak never came to: ${gaps.join(", ")}.`);
  return [
    `${total("blows")} kills of a live process (${kinds.map((kind) => `${kind} ${killsOf(kind)}`).join(", ")})`,
    `${results.length} runs: ${completed} completed, and ${results.length - completed} that could not be met failed`,
    `${total("effects")} effects traced, and ${total("questions")} questions answered`,
    `${faults.length} of ${total("calls")} model calls failed, in ${new Set(faults).size} of ${apis.flatMap(faultsOf).length} pairs of protocol and fault`,
    `${total("budgetPauses")} pauses at a tight budget; the highest bill was ${(closest * 100).toFixed(1)}% of its budget`,
  ];
}
