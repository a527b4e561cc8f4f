import { appendFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { defineAgent, defineWorkflow } from "../../dist/index.js";
import { allDone, jobs, task, traced } from "./programs.mjs";

const hand = defineAgent({ name: "hand", instructions: "Do the job." });

const tracedStep = (flow, trace, name) =>
  flow.step(name, async () => {
    appendFileSync(trace, `begin ${name}\n`);
    await sleep(20);
    appendFileSync(trace, `end ${name}\n`);
  });

export const codeWorkflow = defineWorkflow({
  name: "soak",
  async run(flow, { trace }) {
    await tracedStep(flow, trace, "prepare");
    await Promise.all(jobs.map((job) => flow.agent(job, hand, task(job))));
    await flow.check("merge", traced("merge"));
    await flow.check("verify", allDone, { repeatable: true });
    await flow.approval("gate", "Ship it?");
    await tracedStep(flow, trace, "ship");
    return "shipped";
  },
});
