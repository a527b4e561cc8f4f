import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { advance, FileStore, Journal, MemoryStore, postAnswer, StorageError } from "../../src/core.ts";
import { crashSweep } from "../../src/testing/index.ts";
import { fakeClock, untilAborted } from "../support/clock.ts";
import { scratch } from "../support/scratch.ts";

/** Each call makes one attempt at the same run. */
function runner(body, { store = new MemoryStore(), clock } = {}) {
  const program = async (scope) => ({ status: "completed", result: await body(scope) });
  const attempt = async (options) => {
    const fresh = (await store.ids()).length === 0;
    const journal = fresh
      ? await Journal.create(store, { kind: "test", host: "test", input: null, runId: "one" }, clock)
      : await Journal.open(store, "one", clock);
    if (!fresh) journal.resume();
    return advance(journal, program, options);
  };
  const waits = async () => (await store.ends("one")).last.waits;
  const answer = async (approved, at = 0) => postAnswer(store, "one", (await waits())[at].hash, { approved });
  return Object.assign(attempt, { store, waits, answer });
}

const note = (scope, key, action) => scope.effect(key, "note", action);

test("each effect runs once, however often the run is resumed", async () => {
  const ran = [];
  const run = runner(async (scope) => {
    for (const name of ["a", "b", "c"]) {
      await note(scope, name, () => ran.push(name));
      await scope.wait(`${name}?`, { summary: name });
    }
  });
  for (let attempts = 0; attempts < 3; attempts++) {
    expect(await run()).toEqual({ status: "waiting" });
    expect(await run()).toEqual({ status: "waiting" });
    await run.answer(true);
  }
  expect((await run()).status).toBe("completed");
  expect(ran).toEqual(["a", "b", "c"]);
});

test("the first execution returns the stored form", async () => {
  const { result } = await runner((scope) => note(scope, "a", () => ({ when: new Date(0), gone: undefined })))();
  expect(result).toStrictEqual({ when: "1970-01-01T00:00:00.000Z" });
});

test("a duplicate key throws, and equal names in different scopes do not", async () => {
  const twice = (first, second) =>
    runner(async (scope) => [
      await note(scope.child(first), "a", () => 1),
      await note(scope.child(second), "a", () => 2),
    ])();
  expect((await twice("x", "y")).result).toEqual([1, 2]);
  await expect(twice("x", "x")).rejects.toMatchObject({
    code: "duplicate_key",
    message: expect.stringContaining("x/a"),
  });
});

test("a program that no longer fits its journal is refused", async () => {
  let kind = "old";
  const run = runner(async (scope) => [
    await scope.effect("a", kind, () => 1),
    await scope.wait("w", { summary: "?" }),
  ]);
  await run();
  kind = "new";
  await expect(run()).rejects.toMatchObject({ code: "journal_mismatch" });
});

test("a program that would skip finished work is refused before it does anything new", async () => {
  const ran = [];
  let key = "old";
  const run = runner(async (scope) => [
    await note(scope, key, () => ran.push(key)),
    await scope.wait("w", { summary: "?" }),
  ]);
  await run();
  key = "new";
  await expect(run()).rejects.toMatchObject({ code: "journal_mismatch" });
  key = "old";
  expect([(await run()).status, ran]).toEqual(["waiting", ["old"]]);
});

test("the time limit ends an action that went on after a long wait for approval", async () => {
  const run = runner((scope) =>
    note(scope, "a", (effect) => effect.ask({ summary: "?" }).then(() => untilAborted(effect.signal))),
  );
  const ask = () => sleep(60, { approved: true });
  expect((await run({ ask, timeLimit: { ms: 30, summary: "out of time" } })).reason).toBe("budget");
});

test("running time is noted during a long action, so that a kill loses little of it", async () => {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  onTestFinished(() => void vi.useRealTimers());
  const clock = fakeClock();
  const lastSeenAfter = async (ms) => {
    clock.ms += ms;
    vi.advanceTimersByTime(ms);
    return (await run.store.ends("one")).last.ran;
  };
  const run = runner((scope) => note(scope, "a", () => lastSeenAfter(20_000)), { clock });
  expect((await run()).result).toBe(20_000);
});

test("replay interleaves parallel branches exactly as they first ran", async () => {
  const branch = fc.array(fc.record({ ms: fc.nat(2), ticks: fc.nat(6) }), { minLength: 1, maxLength: 4 });
  await fc.assert(
    fc.asyncProperty(fc.array(branch, { minLength: 2, maxLength: 4 }), async (branches) => {
      const orders = [];
      const run = runner(async (scope) => {
        const order = [];
        orders.push(order);
        await Promise.all(
          branches.map(async (steps, name) => {
            for (const [at, { ms, ticks }] of steps.entries()) {
              await note(scope.child(`b${name}`), `s${at}`, () => (ms ? sleep(ms) : undefined));
              for (let tick = 0; tick < ticks; tick++) await null;
              order.push(`${name}.${at}`);
            }
          }),
        );
        await scope.wait("end", { summary: "?" });
      });
      await run();
      await run();
      expect(orders[1]).toEqual(orders[0]);
    }),
    { seed: 5, numRuns: 40 },
  );
});

test("a race has the same winner on replay", async () => {
  const run = runner(async (scope) => {
    const winner = await Promise.race([
      note(scope, "slow", () => sleep(30, "slow")),
      note(scope, "quick", () => "quick"),
    ]);
    await scope.wait("w", { summary: "?" });
    return winner;
  });
  await run();
  await run.answer(true);
  expect((await run()).result).toBe("quick");
});

test("waiting does not throw, and siblings finish before the run parks", async () => {
  const seen = [];
  const run = runner((scope) =>
    Promise.all([
      scope
        .wait("w", { summary: "?" })
        .catch(() => seen.push("caught"))
        .finally(() => seen.push("went on")),
      note(scope, "a", () => sleep(20)).then(() => note(scope, "b", () => seen.push("sibling"))),
    ]),
  );
  expect((await run()).status).toBe("waiting");
  expect(seen).toEqual(["sibling"]);
});

test("parallel waits each get their own answer, and a rejection stays one", async () => {
  const run = runner((scope) => Promise.all(["a", "b"].map((key) => scope.wait(key, { summary: "same words" }))));
  await run();
  await run.answer(false, 1);
  expect((await run()).status).toBe("waiting");
  await run.answer(true, 0);
  expect((await run()).result.map(({ approved }) => approved)).toEqual([true, false]);
});

test("an answer lapses when what would be shown has changed", async () => {
  let detail = "rm a";
  const run = runner((scope) => scope.wait("w", { summary: "run", detail }));
  await run();
  await run.answer(true);
  detail = "rm b";
  expect((await run()).status).toBe("waiting");
  expect(await run.waits()).toMatchObject([{ detail: "rm b" }]);
});

test("an answer that another home signed opens nothing, and does not block the real one", async () => {
  const folder = scratch();
  const [mine, theirs] = [1, 2].map(() => new FileStore({ folder, keyFile: join(scratch(), "key") }));
  const run = runner((scope) => scope.wait("w", { summary: "?" }), { store: mine });
  await run();
  await postAnswer(theirs, "one", (await run.waits())[0].hash, { approved: true });
  expect((await run()).status).toBe("waiting");
  await run.answer(false);
  expect((await run()).result.approved).toBe(false);
});

test("an answer from elsewhere takes the question off the screen, and wins", async () => {
  const run = runner((scope) => scope.wait("w", { summary: "?" }));
  const ask = async (wait, signal) => {
    await postAnswer(run.store, "one", wait.hash, { approved: false });
    expect(signal.aborted).toBe(true);
    return { approved: true };
  };
  expect((await run({ ask })).result.approved).toBe(false);
});

test("an error in an action ends the attempt where no catch can see it, and the action runs again on resume", async () => {
  const errors = [new StorageError("disk_full", "The disk is full."), new Error("a bug")];
  const run = runner((scope) =>
    note(scope, "a", () => (errors.length > 0 ? Promise.reject(errors.shift()) : "fine")).catch(() => "caught"),
  );
  await expect(run()).rejects.toMatchObject({ code: "disk_full" });
  expect(await run()).toEqual({ status: "failed", message: "a bug" });
  expect((await run()).result).toBe("fine");
});

test("an interrupted effect comes back with its intent, as cut off", async () => {
  const controller = new AbortController();
  const run = runner((scope) =>
    note(scope, "a", async (effect) => {
      if (effect.cutOff) return effect.cutOff.intent;
      await effect.begin({ file: "x" });
      setImmediate(() => controller.abort());
      await untilAborted(effect.signal);
    }),
  );
  expect((await run({ signal: controller.signal })).status).toBe("interrupted");
  expect((await run()).result).toEqual({ file: "x" });
});

test("an effect that keeps killing its process stops the run, until a person resumes it", async () => {
  const run = runner((scope) => note(scope, "a", () => "ran"));
  for (let crashes = 0; crashes < 5; crashes++) {
    const journal =
      crashes === 0
        ? await Journal.create(run.store, { kind: "t", host: "t", input: null, runId: "one" })
        : await Journal.open(run.store, "one");
    if (crashes > 0) journal.resume();
    journal.append({ type: "begin", key: "a", kind: "note" });
    await journal.close();
  }
  expect(await run()).toMatchObject({ status: "failed", reason: "limit" });
  expect((await run()).result).toBe("ran");
});

test("a pause lets the current action finish, starts no other, and does not reach the next attempt", async () => {
  const ran = [];
  const run = runner(async (scope) => {
    await note(scope, "a", async () => {
      await run.store.post("one", { type: "pause", attempt: 1 });
      await sleep(10);
      ran.push("a");
    });
    await note(scope, "b", () => ran.push("b"));
  });
  expect((await run()).status).toBe("paused");
  expect(ran).toEqual(["a"]);
  expect((await run()).status).toBe("completed");
  expect(ran).toEqual(["a", "b"]);
});

test("a cancel ends what is in flight", async () => {
  const run = runner((scope) =>
    note(scope, "a", (effect) => Promise.all([untilAborted(effect.signal), run.store.post("one", { type: "cancel" })])),
  );
  expect(await run()).toEqual({ status: "cancelled" });
});

test("running time adds up over attempts, and leaves out waiting for a person", async () => {
  const clock = fakeClock();
  const run = runner(
    async (scope) => {
      for (const key of ["a", "b", "c"]) {
        await note(scope, key, (effect) => effect.sleep(40));
        await scope.wait(`${key}?`, { summary: key });
      }
    },
    { clock },
  );
  const slowPerson = async () => {
    await sleep(1);
    clock.ms += 1e6;
    return { approved: true };
  };
  const within = (ms) => ({ timeLimit: { ms, summary: "out of time" }, ask: slowPerson });
  expect(await run(within(70))).toEqual({ status: "paused", reason: "budget", message: "out of time" });
  expect((await run.store.ends("one")).last.ran).toBe(80);
  expect((await run(within(80))).status).toBe("paused");
  expect((await run(within(130))).status).toBe("completed");
});

test("the time limit ends an action that is in flight", async () => {
  const run = runner((scope) => note(scope, "a", (effect) => untilAborted(effect.signal)));
  expect(await run({ timeLimit: { ms: 20, summary: "out of time" } })).toMatchObject({
    status: "paused",
    reason: "budget",
  });
});

test("the crash sweep finds an effect that does not record its intent", async () => {
  const sweep = (careful) =>
    crashSweep(() => {
      let sent = 0;
      const body = (scope) =>
        note(scope, "send", async (effect) => {
          if (effect.cutOff) return;
          if (careful) await effect.begin(null);
          sent++;
        });
      const attempt = (store) => runner(body, { store })();
      return { start: attempt, resume: attempt, check: () => expect(sent).toBeLessThan(2) };
    });
  expect(await sweep(true)).toBe(6);
  await expect(sweep(false)).rejects.toThrow(/crash before append 1 \(end send\)/);
});

test("a drain lets the action in flight end, and leaves the next to another attempt", async () => {
  const [ran, draining] = [[], new AbortController()];
  const run = runner(async (scope) => {
    await note(scope, "a", async ({ signal }) => {
      draining.abort();
      await sleep(5, undefined, { signal });
      ran.push("a");
    });
    await note(scope, "b", () => ran.push("b"));
  });
  expect([await run({ drain: draining.signal }), ran]).toEqual([{ status: "interrupted" }, ["a"]]);
  expect([(await run()).status, ran]).toEqual(["completed", ["a", "b"]]);
});

test("an effect whose `beforeEnd` fails has not finished", async () => {
  let tries = 0;
  const run = runner((scope) => note(scope, "a", () => ++tries));
  const beforeEnd = () => Promise.reject(new StorageError("remote_failed", "The remote is away."));
  await expect(run({ beforeEnd })).rejects.toMatchObject({ code: "remote_failed" });
  expect(await run()).toMatchObject({ status: "completed", result: 2 });
});
