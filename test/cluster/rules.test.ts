import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { defaultLimits } from "../../src/agent/budget.ts";
import { shownAddress } from "../../src/cluster/address.ts";
import { Itinerary } from "../../src/cluster/itinerary.ts";
import { cappedBudget, cappedPermissions } from "../../src/sdk/cluster/caps.ts";
import { errandOf, mostFutileTries } from "../../src/sdk/cluster/errand.ts";

const seeded = { seed: 7, numRuns: 300 };

describe("a worker's caps", () => {
  const postures = ["readonly", "ask", "auto", "full_access"];
  const rules = fc.subarray(["git status *", "npm *", "curl *"]);
  const sandbox = fc.record({ network: fc.boolean(), env: rules, read: rules, write: rules });
  const permissions = fc.record({
    posture: fc.constantFrom(...postures),
    allow: rules,
    deny: rules,
    sandbox: fc.oneof(fc.constant("off"), sandbox),
  });

  test("leave a run no permission that either side withholds", () => {
    const property = fc.property(permissions, permissions, (asked, own) => {
      const got = cappedPermissions(asked, {}, own).permissions;
      expect(got.posture).toBe(postures.find((posture) => posture === asked.posture || posture === own.posture));
      expect(got.allow).toEqual(asked.allow.filter((rule) => own.allow.includes(rule)));
      expect(new Set(got.deny)).toEqual(new Set([...asked.deny, ...own.deny]));
      if (own.sandbox === "off") return;
      const network = own.sandbox.network && (asked.sandbox === "off" || asked.sandbox.network);
      expect(got.sandbox).toEqual({ ...own.sandbox, network });
    });
    return fc.assert(property, seeded);
  });

  test("leave a run no more budget than either side gives, with the default for one that is silent", () => {
    const amount = fc.integer({ min: 1, max: 1e8 });
    const limits = fc.record({ usd: amount, tokens: amount, minutes: amount }, { requiredKeys: [] });
    const property = fc.property(limits, limits, (asked, own) => {
      const got = { ...defaultLimits, ...cappedBudget(asked, own).budget };
      for (const [unit, usual] of Object.entries(defaultLimits))
        expect(got[unit]).toBe(Math.min(asked[unit] ?? usual, own[unit] ?? usual));
    });
    return fc.assert(property, seeded);
  });
});

describe("a signal makes a worker", () => {
  const start = { type: "start" };
  const arrival = { type: "mark", key: "worker", kind: "worker" };
  const stop = (status, waits = []) => ({ type: "stop", status, waits });
  const waiting = stop("waiting", [{ hash: "asked" }]);
  const resume = (after) => ({ type: "resume", after, data: { budget: {}, logs: [] } });

  test.each([
    ["go on", "a new run", [], []],
    ["go on", "a run that was handed over", [stop("interrupted")], []],
    ["leave", "a run whose question is open", [waiting], []],
    ["leave", "a run with an answer to another question", [waiting], [{ type: "answer", hash: "other" }]],
    ["go on", "a run whose question is answered", [waiting], [{ type: "answer", hash: "asked" }]],
    ["leave", "a failed run", [stop("failed")], []],
    ["go on", "a failed run that is resumed", [stop("failed")], [resume(2)]],
    ["leave", "a run that failed again since", [stop("failed"), { type: "resume" }, stop("failed")], [resume(2)]],
    ["cancel", "a parked run that is cancelled", [waiting], [{ type: "cancel" }]],
    ["leave", "a run that completed before its cancel", [stop("completed")], [{ type: "cancel" }]],
    ["give up", "a run that stops every worker", Array(mostFutileTries).fill(arrival), []],
    ["go on", "one that got further meanwhile", [...Array(mostFutileTries).fill(arrival), { type: "end" }], []],
  ])("%s %s", (to, _run, records, mail) => {
    const past = [start, ...records];
    const last = past.at(-1);
    expect(errandOf({ past, history: { stop: last.type === "stop" ? last : undefined } }, mail).to).toBe(to);
  });
});

test("an address is shown without its password", () => {
  expect(shownAddress("postgres://user:p@ss@host/db?sslmode=require")).toBe("postgres://host/db");
  const property = fc.property(fc.constantFrom("postgres", "https"), fc.string(), (scheme, text) => {
    for (const address of [`user:secret${text}@host/path`, `host/path?password=secret${text}`])
      expect([`${scheme}://host/path`, `${scheme}://…`]).toContain(shownAddress(`${scheme}://${address}`));
  });
  return fc.assert(property, seeded);
});

test("the time in a result's commit moves only with its files", () => {
  const checkpoint = (tree) => ({ checkpoint: { tree } });
  const moved = (at, tree) => ({ type: "mark", kind: "workspace", at, data: checkpoint(tree) });
  const start = { at: 1, input: { cluster: checkpoint("a") } };
  expect(new Itinerary([start, moved(2, "b"), moved(3, "b")]).movedAt).toBe(2);
});
