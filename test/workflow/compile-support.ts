import { compile } from "../../src/workflow/language/compile.ts";
import { readHeading } from "../../src/workflow/language/read-workflow.ts";
import { compiledOf } from "../../src/workflow/library.ts";

export const known = {
  agents: [{ name: "coder", instructions: "Write code." }],
  hasTool: (name) => ["read", "grep", "bash", "lookup"].includes(name),
};

/** Compiles a text that calls no other workflow. */
export const outcomeOf = (text) =>
  compile(readHeading("w.yaml", text), known, () => ({ refusal: "No such workflow.", suggest: () => "Add it." }));

export const compiled = (text) => compiledOf({ name: "w", ...outcomeOf(text) });

export const sample = `name: fix-until-green
description: Make a change, then repair it until tests and review pass
visable: true
inputs:
  task: { type: string }
  dir: { type: string, default: src }
limits: { steps: 1000, usd: 5 }
steps:
  implement:
    type: agent
    agent: coder
    prompt: "\${{ inputs.task }} \${{ has(steps.test) ? steps.test.stdout : '' }}"
    retries: 1
    maxVisits: 4
    next: test
  test:
    type: check
    run: npm test
    timeout: 10m
    on: { success: audit, failure: implement }
  audit:
    type: parallel
    concurrency: 2
    branches:
      lint: { type: check, run: 'npx eslint "$DIR"', env: { DIR: "\${{ inputs.dir }}" } }
      review:
        type: agent
        posture: readonly
        prompt: Review the uncommitted change.
        output: { type: object, properties: { ok: { type: boolean } }, required: [ok] }
    next: verdict
  verdict:
    type: decision
    decide:
      - { when: steps.audit.branches.review.output.ok, next: finished }
      - { next: giveUp }
  finished: { type: done, output: "\${{ steps.implement.text }}" }
  giveUp: { type: fail, message: The review found defects }
`;
