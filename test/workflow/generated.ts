// biome-ignore-all lint/suspicious/noTemplateCurlyInString: workflow templates
import * as fc from "fast-check";
import { stringify } from "yaml";

const pick = fc.nat(1000);
const plan = fc.record({
  kind: fc.constantFrom("agent", "agent", "decision", "parallel", "each", "approval"),
  jump: pick,
  peer: pick,
  loops: fc.boolean(),
  routesFailure: fc.boolean(),
  retries: fc.nat(2),
  maxVisits: fc.integer({ min: 1, max: 4 }),
  width: fc.nat(3),
  any: fc.boolean(),
  failFast: fc.boolean(),
});

/** Step `at` always has an edge to the one after it, so every step is reached and can reach the last. */
function stepOf({ kind, jump, peer, loops, routesFailure, retries, maxVisits, width, any, failFast }, at, ids) {
  const onward = ids[at + 1];
  const elsewhere = ids[jump % ids.length];
  const earlier = at > 0 ? ids[peer % at] : undefined;
  const visits = earlier ? `steps.?${earlier}.?visits.orValue(0)` : "0";
  if (kind === "decision") {
    const decide = [{ when: `${visits} ${loops ? "<" : ">"} ${width}`, next: elsewhere }, { next: onward }];
    return { type: "decision", maxVisits, decide };
  }
  const [success, failure] = loops ? [elsewhere, onward] : [onward, elsewhere];
  const exits = { maxVisits, ...(routesFailure ? { on: { success, failure } } : { next: onward }) };
  const agent = (prompt) => ({ type: "agent", prompt, retries, backoff: "0s" });
  const fan = { type: "parallel", concurrency: 1 + (peer % 3), require: any ? "any" : "all", failFast, ...exits };
  if (kind === "agent") return { ...agent(`${ids[at]} \${{ inputs.topic }} \${{ ${visits} }}`), ...exits };
  if (kind === "approval") return { type: "approval", message: "Go on with ${{ inputs.topic }}?", ...exits };
  const numbers = Array.from({ length: width }, (_, index) => index);
  if (kind === "each") return { ...fan, each: JSON.stringify(numbers), branch: agent("${{ index }}: ${{ item }}") };
  return { ...fan, branches: Object.fromEntries([...numbers, width].map((n) => [`b${n}`, agent(`branch ${n}`)])) };
}

const sound = fc
  .record({
    plans: fc.array(plan, { minLength: 1, maxLength: 7 }),
    steps: fc.integer({ min: 1, max: 25 }),
    fails: pick,
  })
  .map(({ plans, steps, fails }) => {
    const ids = [...plans.map((_, at) => `s${at}`), "last"];
    const last =
      fails % 5 === 0 ? { type: "fail", message: "Gave up" } : { type: "done", output: "${{ steps.s0.ok }}" };
    return {
      inputs: { topic: { type: "string", default: "tides" } },
      limits: { steps },
      steps: { ...Object.fromEntries(plans.map((one, at) => [ids[at], stepOf(one, at, ids)])), last },
    };
  });

/** Each of these leaves a workflow that must not compile. */
const faults = [
  (step) => Object.assign(step, { nxet: "last" }),
  (step) => Object.assign(step, { type: "agnet" }),
  (step) => Object.assign(step, { next: "nowhere" }),
  (step) => Object.assign(step, { maxVisits: 0 }),
  (step) => Object.assign(step, { timeout: 30 }),
  (step) => Object.assign(step, { prompt: "${{ inputs.topik }}" }),
  (step) => Object.assign(step, { prompt: "${{ steps.last.ok }}" }),
  (step) => Object.assign(step, { prompt: "${{ 1 +" }),
  (_, steps) => Object.assign(steps, { stray: { type: "done" } }),
  (_, steps) => Object.assign(steps, { last: { type: "agent", prompt: "again", next: "last" } }),
];

const broken = fc.tuple(sound, pick, fc.constantFrom(...faults)).map(([workflow, which, fault]) => {
  const copy = structuredClone(workflow);
  const steps = Object.values(copy.steps);
  fault(steps[which % steps.length], copy.steps);
  return stringify(copy);
});

function slotsOf(value) {
  if (typeof value !== "object" || value === null) return [];
  return Object.keys(value).flatMap((key) => [[value, key], ...slotsOf(value[key])]);
}

const mistyped = fc.tuple(sound, pick, fc.jsonValue({ maxDepth: 2 })).map(([workflow, which, value]) => {
  const copy = structuredClone(workflow);
  const slots = slotsOf(copy);
  const [owner, key] = slots[which % slots.length];
  owner[key] = value;
  return stringify(copy);
});

const scraps = [
  "",
  "\t",
  "\n",
  ": ",
  "- ",
  "{",
  "]",
  '"',
  "'",
  "&a ",
  "*a",
  "!",
  "? ",
  "#",
  "${{",
  "}}",
  "\n---\n",
  "<<: ",
];
const garbled = fc.tuple(sound, pick, fc.nat(12), fc.constantFrom(...scraps)).map(([workflow, where, cut, scrap]) => {
  const text = stringify(workflow);
  const at = where % text.length;
  return text.slice(0, at) + scrap + text.slice(at + cut);
});

/** Texts that compile. They need no inputs, agents or tools, and have at most 25 visits. */
export const soundWorkflows = sound.map((workflow) => stringify(workflow));

/** Texts with one mistake put in on purpose. */
export const brokenWorkflows = broken;

/** About half of these compile. */
export const workflowTexts = fc.oneof({ arbitrary: soundWorkflows, weight: 3 }, broken, mistyped, garbled);

/** For `fc.assert` and `fc.sample`. */
export const seed = 4;
