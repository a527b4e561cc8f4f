// Times the dashboard in Chromium, on 2,000 runs and on runs of 10,000 records. It reports, and asserts nothing.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { defineWorkflow, HarnessRuntime, Vera } from "../dist/index.js";
import { byTurn, ScriptedModel } from "../dist/testing.js";
import { launchChromium } from "../test/support/browser.ts";

const [runCount, trials, frames] = [2000, 5, 120];
const command = fileURLToPath(new URL("../dist/cli.js", import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), "vera-bench-"));
const cwd = join(scratch, "project");
const env = { PATH: process.env.PATH, HOME: join(scratch, "home") };
const folderOf = (runId) => join(cwd, ".chimera/runs", runId);
const journalOf = (runId) => readFileSync(join(folderOf(runId), "journal.jsonl"), "utf8");
const rank = (numbers, share) => numbers.toSorted((a, b) => a - b)[Math.floor((numbers.length - 1) * share)];

/** A real goal run, whose scripted agent reads a 2 KB file `reads` times in each step. */
async function goalRun(stepCount, reads) {
  const criteria = [{ id: "c1", text: "It is read." }];
  const steps = Array.from({ length: stepCount }, (_, at) => ({ id: `part-${at}`, action: "Read it.", criteria }));
  const met = ["plan", "goal", "c1"].map((id) => ({ id, met: true, evidence: "Seen." }));
  const read = { text: "I will read on.", calls: [{ name: "read", input: { path: "notes.txt" } }] };
  const adapter = new ScriptedModel({
    planner: [{ json: { steps } }],
    worker: byTurn([...Array(reads).fill(read), "Done."]),
    challenger: () => ({ json: { criteria: met, issues: [], confidence: 0.9 } }),
  });
  const runtime = new HarnessRuntime({ cwd, env, adapter, sandbox: "off", budget: { tokens: 1e9 } });
  return completed(await runtime.run("Read the notes"));
}

async function workflowRun(stepCount) {
  const vera = await Vera.create({ workspace: cwd, env, adapter: new ScriptedModel({}) });
  const run = async (flow) => {
    for (let at = 0; at < stepCount; at++) await flow.step(`item-${at}`, () => at);
  };
  return completed(await vera.workflow(defineWorkflow({ name: "many-steps", run })).run({}));
}

function completed({ runId, status, message }) {
  if (status !== "completed") throw new Error(`A run for the benchmark is ${status}: ${message}`);
  return runId;
}

function copies(runId, count) {
  const journal = journalOf(runId);
  for (let at = 0; at < count; at++) {
    mkdirSync(folderOf(`copy-${at}`));
    writeFileSync(join(folderOf(`copy-${at}`), "journal.jsonl"), journal.replace(runId, `copy-${at}`));
  }
}

/** In the page: notes the time since navigation began, in the frame after `selector` first matches. */
function watchFor(selector) {
  window.opened = new Promise((resolve) => {
    const look = () =>
      requestAnimationFrame(document.querySelector(selector) ? () => resolve(performance.now()) : look);
    look();
  });
}

/** In the page: scrolls 300 pixels a frame, and gives the times between frames. */
async function scroll({ selector, frames }) {
  const box = document.querySelector(selector);
  const step = box.scrollTop > 0 ? -300 : 300;
  const times = [];
  for (let frame = 0; frame <= frames; frame++) {
    times.push(await new Promise(requestAnimationFrame));
    box.scrollBy(0, step);
  }
  return times.slice(1).map((time, at) => time - times[at]);
}

async function idlePoll(address, path) {
  const url = new URL(`/api${path}`, address);
  const headers = { authorization: `Bearer ${new URL(address).searchParams.get("token")}` };
  const first = await fetch(url, { headers });
  await first.arrayBuffer();
  const times = [];
  for (let poll = 0; poll < 20; poll++) {
    const began = performance.now();
    const { status } = await fetch(url, { headers: { ...headers, "if-none-match": first.headers.get("etag") } });
    if (status !== 304) throw new Error(`An idle poll of ${path} was answered with ${status}.`);
    times.push(performance.now() - began);
  }
  return rank(times, 0.5);
}

/** A new server and a new browser profile, so that neither has anything cached. */
async function trial(browser, { path, polled, ready, scrolled }) {
  const server = spawn(process.execPath, [command, "ui"], { cwd, env, stdio: ["ignore", "pipe", "ignore"] });
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  try {
    const [address] = await once(createInterface(server.stdout), "line");
    await page.addInitScript(watchFor, ready);
    await page.goto(Object.assign(new URL(address), { pathname: path }).href);
    const open = await page.evaluate(() => window.opened);
    const gaps = scrolled ? await page.evaluate(scroll, { selector: scrolled, frames }) : [];
    return { open, gaps, poll: await idlePoll(address, polled) };
  } finally {
    await page.close();
    server.kill();
  }
}

const browser = await launchChromium();
try {
  mkdirSync(cwd);
  writeFileSync(join(cwd, "notes.txt"), "A line of the notes, which is fifty characters ok\n".repeat(40));
  const [goal, workflow] = [await goalRun(40, 60), await workflowRun(3340)];
  copies(await goalRun(1, 3), runCount - 3);
  const of = (runId, view = "") => ({ path: `/runs/${runId}${view}`, polled: `/runs/${runId}` });
  const size = (runId) => `${(journalOf(runId).split("\n").length - 1).toLocaleString("en")} records`;
  const views = {
    "The list of 2,000 runs": { path: "/", polled: "/runs", ready: "a.run-row", scrolled: ".window" },
    [`A goal of ${size(goal)}: graph and transcript`]: { ...of(goal), ready: ".entry" },
    "Its timeline": { ...of(goal, "/timeline"), ready: "a.event", scrolled: ".window" },
    [`A workflow of 3,340 steps and ${size(workflow)}`]: { ...of(workflow), ready: ".entry", scrolled: ".window" },
  };
  console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.version}, Chromium ${browser.version()}\n`);
  console.log("| View | Opens, median | Opens, worst | Scrolled frame, 95th percentile | Idle poll |");
  console.log("| --- | --- | --- | --- | --- |");
  for (const [name, view] of Object.entries(views)) {
    const results = [];
    for (let count = 0; count < trials; count++) results.push(await trial(browser, view));
    const all = (figure) => results.flatMap((result) => result[figure]);
    const figures = [rank(all("open"), 0.5), rank(all("open"), 1), rank(all("gaps"), 0.95), rank(all("poll"), 0.5)];
    console.log(`| ${name} | ${figures.map((ms) => (ms === undefined ? "" : `${Math.round(ms)} ms`)).join(" | ")} |`);
  }
} finally {
  await browser.close();
  rmSync(scratch, { recursive: true, force: true });
}
