import { existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client, Connection } from "@temporalio/client";
import { describe, expect, onTestFinished, test } from "vitest";
import { byTurn } from "../../src/testing/index.ts";
import { processesWith } from "../support/cli.ts";
import { lacksServers, sql, team, useServers, yaml } from "../support/cluster.ts";
import { bash, check, goal, write } from "../support/goal.ts";
import { scratch } from "../support/scratch.ts";

/** Commands that leave their traces outside every workspace, and that can be held up there. */
function tracks() {
  const folder = scratch({ log: "" });
  const lines = () => readFileSync(join(folder, "log"), "utf8").split("\n").filter(Boolean);
  return {
    folder,
    lines,
    note: (word) => `echo ${word} >> ${folder}/log`,
    hold: (name) => `until [ -e ${folder}/${name} ]; do sleep 0.05; done`,
    release: (name) => writeFileSync(join(folder, name), ""),
    reached: (word, times = 1) => expect.poll(() => lines().filter((line) => line === word).length).toBe(times),
  };
}

const endedKeys = (records) => records.filter(({ type }) => type === "end").map(({ key }) => key);
const count = (records, type) => records.filter((record) => record.type === type).length;

/** A workflow with a command in the middle that would ask a person if it were ever cut off. */
const threeSteps = ({ note, hold }) =>
  yaml({
    first: { type: "check", run: `${note("first")}; echo 1 > first.txt`, next: "slow" },
    slow: {
      type: "check",
      run: `${note("slow")}; ${hold("go")}; echo 2 > slow.txt; ${note("slow-done")}`,
      next: "last",
    },
    last: { type: "check", run: `${note("last")}; cat first.txt slow.txt > all.txt`, next: "end" },
    end: { type: "done" },
  });

describe.skipIf(lacksServers())("a cluster's run", () => {
  const servers = useServers();

  test("is finished by another worker within 15 seconds of a kill, with its edits, and nothing done twice", async () => {
    const { note, hold, reached, lines, folder } = tracks();
    const script = byTurn([
      write("right\n"),
      bash(`${note("finished")}; echo made > made.txt; mkdir -p out/empty build; echo 1 > build/junk`),
      bash(`${note("cut")}; echo half > half.txt; ${hold("never")}`),
      bash("ls -d * out/*; cat deps/ready"),
      "Fixed it.",
    ]);
    const config = { setup: `${note("setup")}; mkdir deps; echo set-up > deps/ready; date +%N > stamp.txt` };
    const t = await team(servers, { worker: script }, { config });
    t.add({ ".gitignore": "build/\ndeps/\n" });
    // The commands leave their traces outside the workspace.
    const args = ["--posture", "full_access"];
    const workers = await Promise.all([t.worker({ args }), t.worker({ args })]);
    const runId = await t.submit("run", goal, "--check", check, ...args);
    await reached("cut");
    (await t.holderAmong(workers, runId)).child.kill("SIGKILL");
    const killedAt = Date.now();

    const run = await t.settled(runId);
    const records = await t.records(runId);
    expect(run).toMatchObject({ status: "completed", verifiedBy: "checks" });
    expect(records.at(-1).at - killedAt).toBeLessThan(15_000);
    expect(lines()).toEqual(["setup", "finished", "cut", "setup"]);
    expect(endedKeys(records)).toEqual([...new Set(endedKeys(records))]);
    expect(records.filter(({ data }) => data?.drift)).toEqual([]);
    const told = t.provider.requests.filter(({ agent }) => agent === "worker").map(({ lastText }) => lastText);
    expect(told).toHaveLength(5);
    expect(told[3]).toMatch(/may have.*fresh copy/s);
    expect(told[4]).toContain("answer.txt\ndeps\nmade.txt\nout\nout/empty\nstamp.txt\nset-up");
    expect(t.remote("diff", "--name-only", `${run.branch}~`, run.branch)).toBe("answer.txt\nmade.txt\n");
    expect(processesWith(`${folder}/never`)).toEqual([]);
  });

  test("goes ahead of the runs that have not begun, once its worker has died", async () => {
    const { note, hold, release, reached, lines } = tracks();
    const t = await team(servers);
    const work = { type: "check", run: `${note("$WHO")}; ${hold("go")}`, repeatable: true, next: "end" };
    const inputs = { who: { type: "string" } };
    t.add(yaml({ work: { ...work, env: { WHO: `\${{ inputs.who }}` } }, end: { type: "done" } }, { inputs }));
    const submit = (who) => t.submit("workflow", "run", "job", "--input", `who=${who}`);
    const args = ["--concurrency", "1"];
    const doomed = await t.worker({ args });
    const runId = await submit("begun");
    await reached("begun");
    for (let count = 0; count < 8; count++) await submit("new");
    doomed.child.kill("SIGKILL");
    const connection = await Connection.connect({ address: t.cluster.temporal });
    onTestFinished(() => connection.close());
    const workflow = new Client({ connection }).workflow.getHandle(`vera-${runId}`);
    // The workflow's own step needs a worker, so the next one is held up by a new run until that step is taken.
    await t.worker({ args });
    await expect.poll(async () => (await workflow.describe()).raw.pendingActivities[0]?.activityId).toBe("2");
    release("go");
    await reached("begun", 2);
    expect(lines().lastIndexOf("begun")).toBeLessThanOrEqual(2);
  });

  test("gets nothing from a worker that froze, was replaced and thawed", async () => {
    const { note, hold, release, reached, lines, folder } = tracks();
    const t = await team(servers);
    const race = `if mkdir ${folder}/first; then ${note("held")}; ${hold("go")}; echo stale > result.txt; ${note("stale")}; else echo fresh > result.txt; fi`;
    t.add(
      yaml({
        race: { type: "check", run: race, repeatable: true, next: "publish" },
        publish: { type: "check", run: note("publish"), next: "end" },
        end: { type: "done" },
      }),
    );
    const frozen = await t.worker();
    const runId = await t.submit("workflow", "run", "job");
    await reached("held");
    frozen.child.kill("SIGSTOP");
    const successor = await t.worker();
    const { branch, status } = await t.settled(runId);
    expect(status).toBe("completed");
    const [records, branches] = [await t.records(runId), t.remote("for-each-ref", "refs/heads")];

    release("go");
    await reached("stale");
    successor.child.kill("SIGTERM");
    await successor.done;
    frozen.child.kill("SIGCONT");
    await expect.poll(() => frozen.log).toContain("has taken run");
    await expect.poll(() => readdirSync(join(frozen.home, ".vera/worker"))).toEqual([]);
    expect(await t.records(runId)).toEqual(records);
    expect(t.remote("for-each-ref", "refs/heads")).toBe(branches);
    expect(t.remote("show", `${branch}:result.txt`)).toBe("fresh\n");
    expect((await t.vera("diff", runId)).stdout).toContain("+fresh");
    expect(lines()).toEqual(["held", "publish", "stale"]);
    expect((await t.vera("workflow", "run", "job", "--json")).json.status).toBe("completed");
  });

  test("gets no branch from a worker that lost its lease just before the end", async () => {
    const { note, hold, release, reached } = tracks();
    const t = await team(servers);
    t.add(
      yaml({
        edit: { type: "check", run: "echo 1 > edit.txt", next: "slow" },
        slow: { type: "check", run: `${note("held")}; ${hold("go")}`, next: "end" },
        end: { type: "done" },
      }),
    );
    const worker = await t.worker();
    const runId = await t.submit("workflow", "run", "job");
    await reached("held");
    worker.child.kill("SIGSTOP");
    expect((await t.vera("cancel", runId, "--json")).json.status).toBe("cancelled");
    release("go");
    worker.child.kill("SIGCONT");
    await expect.poll(() => worker.log).toContain("has taken run");
    expect([t.remote("branch", "--list"), (await t.settled(runId)).status]).toEqual(["", "cancelled"]);
  });

  test.each(["postgres", "temporal"])("loses nothing, and has no action cut off, when %s crashes", async (name) => {
    const track = tracks();
    const t = await team(servers);
    t.add(threeSteps(track));
    await Promise.all([t.worker(), t.worker()]);
    const watched = t.vera("workflow", "run", "job", "--json");
    const ids = [await t.submit("workflow", "run", "job"), await t.submit("workflow", "run", "job")];
    await track.reached("slow", 3);
    await servers[name].kill();
    // Longer than a lease, and than Temporal waits for a heartbeat.
    await new Promise((resolve) => setTimeout(resolve, 8000));
    if (name === "postgres") track.release("go");
    if (name === "postgres") await track.reached("slow-done", 3);
    expect(track.lines()).not.toContain("last");
    await servers[name].start();
    if (name === "temporal") {
      ids.push(await t.submit("workflow", "run", "job"));
      await track.reached("slow", 4);
      track.release("go");
    }

    const runs = [(await watched).json, ...(await Promise.all(ids.map(t.settled)))];
    for (const { runId, status, branch } of runs) {
      expect([status, count(await t.records(runId), "resume")]).toEqual(["completed", 1]);
      expect(t.remote("show", `${branch}:all.txt`)).toBe("1\n2\n");
    }
    expect(track.lines()).toHaveLength(4 * runs.length);
  });

  test("takes an answer and a new run while no worker is up and Temporal is down", async () => {
    const t = await team(servers);
    t.add(
      yaml({
        edit: { type: "check", run: "echo 1 > edit.txt", next: "ship" },
        ship: { type: "approval", message: "Ship it?", next: "end" },
        end: { type: "done" },
      }),
    );
    const first = await t.worker();
    const ids = [await t.submit("workflow", "run", "job"), await t.submit("workflow", "run", "job")];
    await Promise.all(ids.map(t.settled));
    first.child.kill("SIGKILL");
    expect((await t.vera("approve", ids[0], "--background", "--json")).json.status).toBe("queued");
    await servers.temporal.kill();
    const unsignalled = await t.vera("approve", ids[1], "--background", "--json");
    ids.push(await t.submit("workflow", "run", "job"));
    await servers.postgres.stop();
    await Promise.all([servers.temporal.start(), servers.postgres.start()]);
    expect(unsignalled).toMatchObject({ code: 0, stderr: expect.stringContaining("a worker will tell Temporal") });

    await t.worker();
    const runs = await Promise.all(ids.map(t.settled));
    expect(runs.map(({ status }) => status)).toEqual(["completed", "completed", "waiting"]);
    expect(t.remote("show", `${runs[1].branch}:edit.txt`)).toBe("1\n");
  });

  test("is handed on by a draining worker once its action has ended", async () => {
    const track = tracks();
    const t = await team(servers);
    t.add(threeSteps(track));
    const leaving = await t.worker();
    const runId = await t.submit("workflow", "run", "job");
    await track.reached("slow");
    leaving.child.kill("SIGTERM");
    await expect.poll(() => leaving.log).toContain("Draining");
    track.release("go");
    expect((await leaving.done).code).toBe(0);
    expect(track.lines()).toEqual(["first", "slow", "slow-done"]);
    expect((await t.vera("show", runId, "--json")).json.status).toBe("queued");
    await t.worker();
    expect(t.remote("show", `${(await t.settled(runId)).branch}:all.txt`)).toBe("1\n2\n");
    expect(track.lines()).toEqual(["first", "slow", "slow-done", "last"]);
  });

  test("asks before it repeats a command that a drain had to cut off", async () => {
    const track = tracks();
    const t = await team(servers);
    t.add(threeSteps(track));
    const leaving = await t.worker({ args: ["--drain-seconds", "0.2"] });
    const runId = await t.submit("workflow", "run", "job");
    await track.reached("slow");
    leaving.child.kill("SIGTERM");
    await Promise.all([leaving.done, t.worker()]);
    expect((await t.settled(runId)).waits).toMatchObject([{ reason: expect.stringContaining("cut off") }]);
    expect(track.lines()).toEqual(["first", "slow"]);
  });

  test("counts an action as finished only once its files are on the remote, and sits an outage of that out", async () => {
    const track = tracks();
    const t = await team(servers);
    t.add(threeSteps(track));
    await t.worker();
    const runId = await t.submit("workflow", "run", "job");
    await track.reached("slow");
    const away = join(scratch(), "remote");
    renameSync(t.cluster.gitRemote, away);
    track.release("go");
    await track.reached("slow-done");
    await new Promise((resolve) => setTimeout(resolve, 1000));
    expect(endedKeys(await t.records(runId)).filter((key) => key.endsWith("/run"))).toHaveLength(1);
    renameSync(away, t.cluster.gitRemote);
    expect((await t.settled(runId)).status).toBe("completed");
    expect(track.lines()).toEqual(["first", "slow", "slow-done", "last"]);
  });

  test("fails with the cause where set-up fails or the remote refuses, and goes on once that is mended", async () => {
    const { folder, release } = tracks();
    const t = await team(servers, {}, { config: { setup: `echo no deps; test -e ${folder}/mended` } });
    await t.worker();
    const { json } = await t.vera("run", goal, "--check", check, "--json");
    expect(json).toMatchObject({ status: "failed", resumable: true, message: expect.stringContaining("no deps") });
    release("mended");
    const hook = join(t.cluster.gitRemote, "hooks/pre-receive");
    writeFileSync(hook, "#!/bin/sh\nif grep -q refs/heads; then echo no branches today; exit 1; fi\n", { mode: 0o755 });
    const refused = await t.vera("resume", json.runId, "--json");
    expect(refused.json).toMatchObject({ status: "failed", message: expect.stringContaining("no branches today") });
    const calls = t.provider.requests.length;
    rmSync(hook);
    expect((await t.vera("resume", json.runId, "--json")).json.branch).toBe(`vera/${json.runId}`);
    expect(t.provider.requests).toHaveLength(calls);
  });

  test("keeps a pause that came during its set-up, for whichever worker goes on", async () => {
    const { note, hold, release, reached, lines } = tracks();
    const t = await team(servers, {}, { config: { setup: `${note("setup")}; ${hold("go")}` } });
    t.add(yaml({ work: { type: "check", run: note("work"), next: "end" }, end: { type: "done" } }));
    await t.worker();
    const runId = await t.submit("workflow", "run", "job");
    await reached("setup");
    const pausing = t.start(["pause", runId, "--remote"]);
    await expect.poll(() => sql(t.cluster.postgres, "select 1 from vera.mail")).toHaveLength(1);
    pausing.child.kill("SIGKILL");
    release("go");
    expect([(await t.settled(runId)).status, lines()]).toEqual(["paused", ["setup"]]);
    expect((await t.vera("resume", runId, "--json")).json.status).toBe("completed");
  });

  test("is tried again, with its note, after a set-up that failed; the worker's own script tells of each stop", async () => {
    const { folder, release, lines, reached } = tracks();
    const t = await team(servers, {}, { config: { setup: `test ! -e ${folder}/broken` } });
    t.add({
      ...yaml({
        ready: { type: "check", run: `test -e ${folder}/ready`, next: "work" },
        work: { type: "agent", prompt: "Fix it.", next: "end" },
        end: { type: "done" },
      }),
      "tell.sh": `echo planted >> ${folder}/log`,
    });
    const { home } = await t.worker({ config: { notify: "sh tell.sh" } });
    writeFileSync(join(home, "tell.sh"), `echo $VERA_STATUS >> ${folder}/log`);
    const { runId } = (await t.vera("workflow", "run", "job", "--json")).json;
    release("broken");
    expect((await t.vera("resume", runId, "--note", "Mind the gap", "--json")).json.message).toMatch(/^On worker/);
    rmSync(join(folder, "broken"));
    release("ready");
    expect((await t.vera("resume", runId, "--json")).json.status).toBe("completed");
    expect(t.provider.requests[0].lastText).toContain("Mind the gap");
    await reached("completed");
    expect(lines()).toEqual(["failed", "failed", "completed"]);
  });

  test("is warned of a queue that nobody serves, and is taken by no worker that has no model", async () => {
    const t = await team(servers);
    const { stderr } = await t.vera("run", goal, "--check", check, "--background");
    expect(stderr).toContain("No worker is listening to the queue");
    const refused = await t.startWorker({ env: { MOCK_KEY: "" } }).done;
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("MOCK_KEY") });
  });

  test("takes no config, folder or limitless budget from a hand-made journal", async () => {
    const t = await team(servers);
    const outside = scratch({ "config.json": "not a config" });
    const ids = await Promise.all([1, 2, 3].map(() => t.submit("run", goal, "--check", check)));
    for (const [at, more] of [
      { configFile: join(outside, "config.json") },
      { root: `../../../../../../../..${outside}/made` },
      { budget: { tokens: "many" } },
    ].entries()) {
      const [start] = await t.records(ids[at]);
      const forged = JSON.stringify({ ...start, input: { ...start.input, ...more } });
      await sql(t.cluster.postgres, "update vera.records set record = $2 where run_id = $1", [ids[at], forged]);
    }
    await t.worker();
    expect(await Promise.all(ids.map(t.settled))).toMatchObject([
      { status: "completed" },
      { status: "failed", message: expect.stringContaining("outside its workspace") },
      { status: "failed", message: expect.stringContaining("budget.tokens") },
    ]);
    expect(existsSync(join(outside, "made"))).toBe(false);
  });
});
