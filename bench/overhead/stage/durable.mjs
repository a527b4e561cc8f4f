// One measurement of one contender's durable steps. A run makes its steps and waits for a person. Given the id of such
// a run, this answers it, and the run must then have every step's result without making any again.
import { resultOf } from "./task.mjs";

const { contender, steps, id } = JSON.parse(process.argv[2]);
const { prepare } = await import(`./durable/${contender}.mjs`);

let made = 0;
const { start, resume } = await prepare({ steps, work: (step) => ++made && resultOf(step) });
const began = performance.now();
const outcome = id ? await resume(id) : await start();
const ms = performance.now() - began;
if (made !== (id ? 0 : steps) || (id && outcome !== steps * resultOf(0).length))
  throw new Error(`${contender} made ${made} steps and gave ${outcome}.`);
process.stdout.write(`${JSON.stringify({ ms, id: outcome })}\n`, () => process.exit());
