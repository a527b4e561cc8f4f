// Vera beside its peers: fresh processes, interleaved, medians. It fails where Vera's lead is short of its target.
import { fork } from "node:child_process";
import { once } from "node:events";
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { install } from "./install.mjs";
import { LONGEST_S, names, TooSlow, works } from "./works.mjs";

/** A peer that is this many times behind the best peer in every row after some rounds gets no further ones. */
const [FAR_BEHIND, LEAST_ROUNDS] = [3, 3];

const { values, positionals } = parseArgs({
  options: { rounds: { type: "string", default: "7" }, only: { type: "string" } },
  allowPositionals: true,
});
const chosen = positionals.length > 0 ? positionals : Object.keys(works);
const rounds = Number(values.rounds);
if (!(rounds >= 1) || chosen.some((name) => !works[name])) {
  console.error(`Usage: npm run bench -- [--rounds N] [--only vera,pi,…] [${Object.keys(works).join(" | ")}]…`);
  process.exit(2);
}

const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];
const isPeer = (contender) => contender !== "vera" && contender !== "floor";

/** For each row, the median of each contender. One that ran out of time has Infinity. */
async function measure({ rows, contenders, go, exact }, origin) {
  let playing = contenders.filter((name) => values.only?.split(",").includes(name) ?? true);
  const goes = Object.fromEntries(playing.map((name) => [name, []]));
  const figure = (name, row) => median(goes[name].map((figures) => figures[row]));
  const best = (row) => Math.min(...playing.filter(isPeer).map((name) => figure(name, row)));
  for (let round = 0; round < (exact ? 1 : rounds); round++) {
    for (const name of round % 2 ? playing.toReversed() : playing) {
      try {
        goes[name].push(await go(name, origin));
      } catch (error) {
        if (!(error instanceof TooSlow)) throw error;
        goes[name].push(rows.map(() => Number.POSITIVE_INFINITY));
      }
    }
    const isClose = (name) => rows.some((_, row) => figure(name, row) < FAR_BEHIND * best(row));
    const playsOn = (name) => isClose(name) || (round + 1 < LEAST_ROUNDS && Number.isFinite(figure(name, 0)));
    playing = playing.filter((name) => !isPeer(name) || playsOn(name));
  }
  return rows.map((_, row) => Object.fromEntries(Object.keys(goes).map((name) => [name, figure(name, row)])));
}

function cellOf(figure) {
  if (figure === undefined) return "";
  return Number.isFinite(figure) ? String(Number(figure.toPrecision(3))) : `over ${LONGEST_S} s`;
}

console.error("Installing the peers and the packed package…");
install();
const mock = fork(new URL("mock.mjs", import.meta.url), { env: {} });
const origin = `http://127.0.0.1:${(await once(mock, "message"))[0]}`;
const print = (cells) => console.log(`| ${cells.join(" | ")} |`);
console.log(`${cpus().length} cores (${cpus()[0].model}), Node ${process.versions.node}. Replies are scripted.\n`);
const head = ["Work", ...Object.values(names), "Lead", "Target"];
print(head);
print(head.map(() => "---"));
for (const name of chosen) {
  for (const [row, figures] of (await measure(works[name], origin)).entries()) {
    const [title, target] = works[name].rows[row];
    const peers = Object.keys(figures).filter(isPeer);
    const lead = Math.min(...peers.map((peer) => figures[peer])) / figures.vera;
    const cells = Object.keys(names).map((contender) => cellOf(figures[contender]));
    const isMet = Number.isFinite(lead) && lead >= target;
    const shown = Number.isFinite(lead) ? `${(Math.floor(lead * 10) / 10).toFixed(1)}x` : "unknown";
    print([title, ...cells, shown, `${target}x${isMet ? "" : ", missed"}`]);
    if (!isMet) process.exitCode = 1;
  }
}
mock.kill();
