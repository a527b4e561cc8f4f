// What must hold of a run at any time, judged from the trace, the files and the provider's bill. Each gives its complaints.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { jobs, onceOnly } from "./programs.mjs";

export const prices = { input: 2, output: 10, cacheRead: 0.2, cacheWrite: 2.5 };

const doubt = /may have partly run|ENOSPC|no space|disk is full/i;

const linesOf = (file) => (existsSync(file) ? readFileSync(file, "utf8").split("\n") : []);
const times = (lines, line) => lines.filter((other) => other === line).length;

/** How often each of the model's calls began and ended, by the marks that it leaves. */
function callsOf({ model, trace, cwd }) {
  const traced = linesOf(trace);
  const written = jobs.flatMap((job) => [`${job}.log`, `${job}.txt`]).flatMap((file) => linesOf(join(cwd, file)));
  return [...model.issued.values()].map((call) => {
    const count = (edge) =>
      call.tool === "bash" ? times(traced, `${edge} ${call.token}`) : times(written, call.token);
    return { ...call, began: count("begin"), ended: count("end") };
  });
}

function wrongCalls(world) {
  return callsOf(world).flatMap(({ token, tool, spoilt, result, latest, began, ended }) => {
    if (began > 1) return `repeated: the call ${token} ran ${began} times`;
    if (spoilt) return began > 0 ? `unfinished reply: its call ${token} ran` : [];
    const inDoubt = doubt.test(result);
    if (!inDoubt && doubt.test(latest)) return `lost: the call ${token} had a result, and is now in doubt`;
    // A later write replaces the mark of an earlier one.
    if (result === undefined || inDoubt || ended > 0 || tool === "write") return [];
    return `lost: the call ${token} left no mark, and the model was told "${result}"`;
  });
}

/** A reply that was acted on is never asked for again. Only a grave fault or a replan makes a job start over. */
function lostReplies(world) {
  const acted = callsOf(world).filter(({ spoilt, began, result }) => !spoilt && (began > 0 || result !== undefined));
  const restarts = world.flaw && world.kind === "goal" ? Number.POSITIVE_INFINITY : world.graveFaults();
  return [...Map.groupBy(acted, ({ parent, job }) => parent ?? job)].flatMap(([after, calls]) =>
    calls.length > 1 + (jobs.includes(after) ? restarts : 0)
      ? `lost: ${calls.length} replies were acted on after ${after}: ${calls.map(({ token }) => token).join(", ")}`
      : [],
  );
}

/** The soak writes its own answers into the trace, as `allowed <step>`. */
function wrongSteps({ trace }) {
  const lines = linesOf(trace);
  const problems = onceOnly.flatMap((name, at) => {
    const next = lines.indexOf(`begin ${onceOnly[at + 1]}`);
    if (times(lines, `begin ${name}`) > 1 + times(lines, `allowed ${name}`))
      return `repeated: ${name} ran again unasked`;
    if (next < 0) return [];
    if (lines.lastIndexOf(`begin ${name}`) > next) return `repeated: ${name} ran again after the next step`;
    return lines.slice(0, next).includes(`end ${name}`) ? [] : `lost: the run went on before ${name} had ended`;
  });
  const shipped = lines.indexOf("begin ship");
  if (shipped >= 0 && !lines.slice(0, shipped).includes("allowed gate")) problems.push("ship ran with no approval");
  return problems;
}

/** The journal only grows, and nothing that ended in it is taken up again. This covers effects that leave no mark. */
function wrongJournal(world) {
  const runs = join(world.cwd, ".chimera/runs");
  const [runId = ""] = existsSync(runs) ? readdirSync(runs) : [];
  const [before = [], lines] = [world.journalSoFar, linesOf(join(runs, runId, "journal.jsonl")).slice(0, -1)];
  world.journalSoFar = lines;
  if (before.some((line, at) => line !== lines[at])) return ["lost: a whole line of the journal has changed or gone"];
  const ended = new Set();
  return lines.flatMap((line) => {
    const { type, key } = JSON.parse(line);
    if (["begin", "end"].includes(type) && ended.has(key)) return `repeated: ${key} had ended`;
    if (type === "end") ended.add(key);
    return [];
  });
}

/** The share of the budget that the provider has billed. */
export function billedShare({ gateway, budget }) {
  const { inputTokens, cacheReadTokens, cacheWriteTokens, outputTokens } = gateway.provider.usage;
  if (budget.tokens) return (inputTokens - cacheReadTokens + outputTokens) / budget.tokens;
  const input = (inputTokens - cacheReadTokens - cacheWriteTokens) * prices.input;
  const cache = cacheReadTokens * prices.cacheRead + cacheWriteTokens * prices.cacheWrite;
  return (input + cache + outputTokens * prices.output) / 1e6 / budget.usd;
}

function passedBudget(world) {
  const share = world.budget ? billedShare(world) : 0;
  return share > 1 ? [`budget: the bill is ${(share * 100).toFixed(1)}% of ${JSON.stringify(world.budget)}`] : [];
}

function falseCompletion({ flaw, kind, cwd, trace }) {
  const undone = jobs.filter((job) => !linesOf(join(cwd, `${job}.txt`)).includes("done"));
  const drafts = readdirSync(cwd).filter((name) => name.endsWith(".tmp"));
  return [
    flaw && "false completed: its goal cannot be met",
    undone.length > 0 && `false completed: ${undone.join(" and ")} not done`,
    kind !== "goal" && !linesOf(trace).includes("end ship") && "false completed: nothing was shipped",
    drafts.length > 0 && `left in the workspace: ${drafts.join(", ")}`,
  ].filter(Boolean);
}

export const audit = (world, status) => [
  ...wrongCalls(world),
  ...lostReplies(world),
  ...wrongSteps(world),
  ...wrongJournal(world),
  ...passedBudget(world),
  ...(status === "completed" ? falseCompletion(world) : []),
  ...world.gateway.provider.rejections.map(({ message }) => `invalid request: ${message}`),
];

export const effectsOf = (world) =>
  callsOf(world).filter(({ began }) => began > 0).length +
  onceOnly.filter((name) => linesOf(world.trace).includes(`end ${name}`)).length;
