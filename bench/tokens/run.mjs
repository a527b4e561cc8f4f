// What the built package's requests cost under the strict provider's cache billing. It fails if a target is missed.
import { table } from "../../scripts/markdown-table.mjs";
import { alone, changes, hasSandbox, underHarness } from "./harness.mjs";
import { durableRun, session } from "./loops.mjs";
import { review } from "./reviewer.mjs";
import { targets } from "./stage.mjs";

const leastSaving = 4;
const leastReadShare = 0.9;

const count = (value) => Math.round(value).toLocaleString("en");
const times = (ratio) => `${ratio.toFixed(2)}x`;
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const onEach = (measure) => Promise.all(targets.map(measure));
const show = (title, [head, ...rows]) => console.log(`${title}\n\n${table(head, rows)}\n`);

function held(figure, least, format) {
  if (figure >= least) return format(figure);
  process.exitCode = 1;
  return `${format(figure)} MISSED`;
}

console.log(`The billing is simulated and the replies are scripted: no model or live service was called.
A token is four characters. "Paid" is the input in tokens at the base price, with cache reads and writes at theirs.
Models: ${targets.map(({ model, api }) => `${model} (${api})`).join(", ")}.\n`);

show(`vera-review with ten findings. Target: ${leastSaving}x less than sending the diff to each pass.`, [
  ["Provider", "Diff", "Passes", "Sent afresh", "Paid", "Saving"],
  ...(await onEach(async (target) => {
    const { diff, calls, afresh, cost } = await review(target);
    return [target.name, ...[diff, calls, afresh, cost].map(count), held(afresh / cost, leastSaving, times)];
  })),
]);

const readShare = ({ reads, input }) => held(reads / input, leastReadShare, percent);
const loopRows = (name, loop) =>
  onEach(async (target) => {
    const { whole, resumed } = await loop(target);
    return [name, target.name, count(whole.input), count(whole.cost), readShare(whole), readShare(resumed)];
  });
show(`50 model calls, with a new process halfway. Target: ${percent(leastReadShare)} cache reads.`, [
  ["Loop", "Provider", "Input", "Paid", "Cache reads", "In the first call after"],
  ...(await loopRows("Durable run, killed", durableRun)),
  ...(await loopRows("Session", session)),
]);

for (const [size, change] of Object.entries(changes)) {
  const lone = await onEach((target) => alone(target, change));
  const runs = await onEach((target) => underHarness(target, change));
  const figures = (bills) => [bills[0].calls, bills[0].output, ...bills.flatMap(({ input, cost }) => [input, cost])];
  const [base, whole] = [figures(lone), figures(runs.map(({ whole }) => whole))];
  show(`A goal of one step that changes ${size}, ${hasSandbox ? "with" : "without"} a sandbox.`, [
    ["Role", "Calls", "Output", ...targets.flatMap(({ name }) => [`${name} input`, "Paid"])],
    ...runs[0].byRole.map(([role], at) => [role, ...figures(runs.map(({ byRole }) => byRole[at][1])).map(count)]),
    ["The harness", ...whole.map(count)],
    ["A lone agent", ...base.map(count)],
    ["Ratio", ...whole.map((figure, at) => times(figure / base[at]))],
  ]);
}
