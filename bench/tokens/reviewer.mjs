// `vera-review` on a diff of 30,000 tokens, with ten findings to refute.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { checkout, execute, writeFiles } from "../../scripts/workflows/scratch.mjs";
import { billOf, onStage, source } from "./stage.mjs";

const modules = ["cart", "tax", "refund", "invoice", "coupon", "freight", "stock", "ledger", "quote", "payout"];
const findings = modules.map((name) => ({
  summary: `${name}1 throws for an order without lines`,
  severity: "high",
  file: `src/${name}.js`,
  line: 2,
  mechanism: "A draft order has no `lines` field, so `order.lines` is undefined and calling `reduce` on it throws.",
  evidence: "return order.lines.reduce((sum, line) => sum + line.price * 1, 0);",
}));

function script({ lastText }) {
  if (lastText.includes("Try to refute")) return { json: { refuted: false, reasoning: "No caller guards it." } };
  return { json: { findings: lastText.includes("for correctness") ? findings : [] } };
}

/** `afresh` is only the plain diff, once a pass. `cost` is all of the input: prompts, tools and line numbers too. */
export const review = (target) =>
  onStage(target, { script }, async (place, provider) => {
    const git = (...args) => execFileSync("git", args, { ...place, encoding: "utf8" });
    git("init", "-qb", "main");
    writeFiles(place.cwd, Object.fromEntries(modules.map((name) => [`src/${name}.js`, source(name, 11_400)])));
    git("add", "-A");
    const diff = Math.round(git("diff", "--cached").length / 4);

    const command = [join(checkout, "dist/review.js"), "--uncommitted", "--json"];
    const { json, stderr } = await execute(process.execPath, command, place);
    assert.deepEqual([json?.status, json?.findings.length], ["findings", 10], stderr);
    const bill = billOf(provider.requests);
    assert.equal(bill.calls, 13, "three lenses and ten refuters make one call each");
    return { ...bill, diff, afresh: bill.calls * diff };
  });
