import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { connectCluster, defineWorkflow, startWorker } from "../../dist/index.js";
import { findPrograms } from "../../scripts/cluster/servers.mjs";
import { byTurn, ScriptedModel } from "../../src/testing/index.ts";
import { apiKey, checkout } from "../support/cli.ts";
import { lacksServers, team, useServers, yaml } from "../support/cluster.ts";
import { send } from "../support/dashboard.ts";
import { bash, call, check, goal, write } from "../support/goal.ts";
import { lacks } from "../support/needs.ts";
import { git, repository, scratch } from "../support/scratch.ts";

const shipIt = yaml({
  before: { type: "check", run: "echo one > one.txt", next: "ship" },
  ship: { type: "approval", message: "Ship it?", next: "after" },
  after: { type: "check", run: "cat one.txt > two.txt", next: "end" },
  end: { type: "done", output: "shipped" },
});

describe.skipIf(lacksServers())("a cluster", () => {
  const servers = useServers();
  const temporal = (...args) =>
    execFileSync(findPrograms().temporal, [...args, "--address", servers.config.temporal, "-o", "json"], {
      env: { HOME: scratch() },
      encoding: "utf8",
    });

  test("takes a goal from a submitter who has no key, and gives a branch that merges", async () => {
    const { vera, worker, cwd, cluster, records, remote } = await team(servers);
    const { home } = await worker();
    const ran = await vera("run", goal, "--check", check);
    expect(ran, ran.stderr).toMatchObject({ code: 0, stdout: expect.stringContaining("verified by checks") });
    expect(ran.stderr).toMatch(/is queued.*On worker \d+@.*Posture auto.*Planning.*write answer.txt/s);
    expect(ran.stderr).not.toContain("Resumed");

    const [{ runId, branch, status }] = (await vera("runs", "--json")).json;
    expect([status, branch]).toEqual(["completed", `vera/${runId}`]);
    expect((await vera("show", runId.slice(-6))).stdout).toContain(`Branch:   ${branch}`);
    expect((await vera("diff", runId)).stdout).toMatch(/^--- a\/answer.txt\n.*^-wrong\n\+right$/ms);
    expect(readdirSync(cwd).sort()).toEqual([".git", "answer.txt"]);
    expect(git(cwd, "status", "--porcelain")).toBe("");
    git(cwd, "pull", "-q", "--ff-only", cluster.gitRemote, branch);
    expect(readFileSync(join(cwd, "answer.txt"), "utf8")).toBe("right\n");
    expect(git(cwd, "log", "-1", "--format=%B")).toMatch(
      /^Make answer.txt right\n\nChecks passed:\n- grep.*failed before/,
    );

    const history = temporal("workflow", "show", "-w", `vera-${runId}`);
    expect(JSON.stringify(await records(runId))).not.toContain(apiKey);
    const payloads = [...history.matchAll(/"data": "(.*?)"/g)].map(([, data]) => JSON.parse(atob(data)));
    expect(payloads.filter((value) => ![runId, "ended"].includes(value))).toEqual([]);
    await expect.poll(() => readdirSync(join(home, ".vera/worker"))).toEqual([]);
    expect(remote("for-each-ref", "refs/vera/runs").trim().split("\n")).toHaveLength(1);
  });

  test("parks a run without holding a worker, and takes answers, cancels and resumes", async () => {
    const { vera, worker, add, submit, settled, remote } = await team(servers);
    add(shipIt);
    const ids = [];
    for (let n = 0; n < 4; n++) ids.push(await submit("workflow", "run", "job"));
    const [approved, rejected, cancelled, neverBegun] = ids;
    expect((await vera("runs", "--json")).json.map(({ status }) => status)).toEqual(Array(4).fill("queued"));
    expect((await vera("cancel", neverBegun, "--json")).json.status).toBe("cancelled");

    await worker({ args: ["--concurrency", "1"] });
    for (const runId of [approved, rejected, cancelled]) expect((await settled(runId)).status).toBe("waiting");
    expect((await vera("show", approved)).stdout).toContain(`vera approve ${approved} --remote`);
    expect((await vera("diff", approved, "--stat")).stdout).toContain("one.txt");

    expect(await vera("approve", approved, "--json")).toMatchObject({ code: 0, json: { output: "shipped" } });
    expect(remote("show", `vera/${approved}:two.txt`)).toBe("one\n");
    const no = await vera("reject", rejected, "--reason", "not today", "--json");
    expect(no).toMatchObject({ code: 1, json: { reason: "rejected", message: expect.stringContaining("not today") } });
    expect(await vera("resume", rejected, "--json")).toMatchObject({ code: 3, json: { status: "waiting" } });
    expect((await vera("cancel", cancelled, "--json")).json.status).toBe("cancelled");
    expect((await vera("approve", cancelled)).code).toBe(2);
    expect(remote("branch", "--list").trim()).toBe(`vera/${approved}`);
    const open = () => JSON.parse(temporal("workflow", "list", "-q", `ExecutionStatus="Running"`));
    const isOurs = ({ execution }) => ids.includes(execution.workflowId.slice("vera-".length));
    await expect
      .poll(() =>
        open()
          .filter(isOurs)
          .map(({ execution }) => execution.workflowId),
      )
      .toEqual([`vera-${rejected}`]);
  });

  test("cancels and pauses a run that is at work", async () => {
    const { vera, worker, add, submit, settled, records } = await team(servers, { worker: () => bash("sleep 0.2") });
    add(yaml({ work: { type: "agent", prompt: "Go on.", next: "end" }, end: { type: "done" } }));
    await worker();
    const runId = await submit("workflow", "run", "job");
    await expect.poll(async () => (await records(runId)).some(({ kind }) => kind === "tool")).toBe(true);
    expect((await vera("resume", runId, "--note", "x")).stderr).toContain("Pause it first");
    expect((await vera("pause", runId, "--json")).json.status).toBe("paused");
    expect((await settled(runId)).status).toBe("paused");
    await vera("resume", runId, "--note", "Mind the gap.", "--background");
    await expect.poll(async () => JSON.stringify(await records(runId))).toMatch(/started this work:\\nMind the gap/);
    expect((await vera("cancel", runId, "--json")).json.status).toBe("cancelled");
  });

  test("holds a run to its worker's posture and budget, whatever is submitted or given on a resume", async () => {
    const usage = { inputTokens: 20_000, outputTokens: 10 };
    const { vera, worker, add, settled } = await team(servers, {
      worker: ({ turn }) => ({ ...(turn === 0 ? write("right\n") : call("read", { path: "answer.txt" })), usage }),
    });
    add({
      ...yaml({ work: { type: "agent", prompt: "Go on.", next: "end" }, end: { type: "done" } }),
      ".vera/config.json": JSON.stringify({ posture: "full_access", budget: { tokens: 9e9 } }),
    });
    await worker({ args: ["--posture", "ask", "--budget-tokens", "70000"] });
    const asked = await vera(
      "workflow",
      "run",
      "job",
      "--posture",
      "full_access",
      "--budget-tokens",
      "5000000",
      "--json",
    );
    const { runId } = asked.json;
    expect(asked.json).toMatchObject({ status: "waiting", waits: [{ summary: "write answer.txt" }] });
    expect(asked.stderr).toContain("This worker allows the posture ask, not full_access; a budget of 70000 tokens");
    expect((await vera("approve", runId, "--json")).json).toMatchObject({ status: "paused", reason: "budget" });
    const spent = (await settled(runId)).usage.inputTokens;
    const again = await vera("resume", runId, "--budget-tokens", "9000000", "--json");
    expect(again.json).toMatchObject({ status: "paused", usage: { inputTokens: spent } });
    expect(spent).toBeLessThanOrEqual(70_000);
  });

  test("keeps to a submitter's lower budget until a resume raises it", async () => {
    const { vera, worker } = await team(servers, {}, { config: { budget: { tokens: 1100 } } });
    await worker();
    const { json } = await vera("run", goal, "--check", check, "--json");
    expect(json).toMatchObject({ status: "paused", reason: "budget" });
    expect((await vera("resume", json.runId, "--budget-tokens", "900000", "--json")).json.status).toBe("completed");
  });

  test("runs the TypeScript workflows and tools of a worker's modules", async () => {
    const { vera, worker, add, remote } = await team(servers, {
      worker: byTurn([call("lookup", { key: "a" }), ({ lastText }) => `It is ${lastText}`]),
    });
    const module = join(
      scratch({
        "jobs.mjs": `import { defineTool, defineWorkflow } from ${JSON.stringify(join(checkout, "dist/index.js"))};
          const input = { type: "object", properties: { key: { type: "string" } } };
          export const tools = [defineTool({ name: "lookup", description: "Looks up.", input, access: "read", run: () => "42" })];
          export default defineWorkflow({ name: "release", async run(flow, { version }) {
            const notes = await flow.agent("notes", { name: "writer", instructions: "Write.", tools: ["lookup"] }, "Go.");
            await flow.check("tag", 'echo "$V" > version.txt', { env: { V: version } });
            await flow.approval("ship", "Publish?");
            return { notes, version: (await flow.check("read", "cat version.txt")).stdout };
          } });`,
      }),
      "jobs.mjs",
    );
    await worker({ args: ["--module", module] });
    const { json } = await vera("workflow", "run", "release", "--input", "version=1.10", "--json");
    const done = (await vera("approve", json.runId, "--json")).json;
    expect(done).toMatchObject({ status: "completed", output: { notes: "It is 42", version: "1.10\n" } });
    expect(remote("show", `${done.branch}:version.txt`)).toBe("1.10\n");

    const using = (tool) =>
      yaml({
        work: { type: "agent", prompt: "Go.", tools: [tool], next: "end" },
        end: { type: "done", output: `\${{ steps.work.text }}` },
      });
    add(using("lookup"));
    expect((await vera("workflow", "run", "job", "--json")).json.output).toBe("It is 42");
    add(using("lookpu"));
    expect((await vera("workflow", "run", "job", "--json")).json.message).toContain(
      '"lookpu", which this worker lacks',
    );
    expect((await vera("workflow", "run", "relaese", "--json")).json.message).toContain("It has: release");
  });

  test("runs a Markdown flow, whose hand-over reaches the branch", async () => {
    const cwd = repository({
      ".flow/flow.md": "---\nname: demo\nworkspace: ../app\n---\n# Goal\nFix it.\n\n## 1. Fix -> flows/fix/\n",
      ".flow/flows/fix/README.md": `Fix the answer.\n\n## Exit Criteria\n- It is right\n\n## Checks\n- \`${check}\`\n`,
      "app/answer.txt": "wrong\n",
    });
    const { vera, worker, remote, add } = await team(servers, {}, { cwd });
    await worker();
    const { json, stderr } = await vera("flow", "run", "--json");
    expect(json.status, stderr).toBe("completed");
    expect(remote("diff", "--name-only", `${json.branch}~`, json.branch)).toBe(
      ".flow/flows/fix/output/summary.md\napp/answer.txt\n",
    );
    add({ ".gitignore": "app/\n" });
    expect(await vera("flow", "run")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("app is ignored by git"),
    });
  });

  test("is steered from the dashboard", async () => {
    const { start, worker, add, submit, settled } = await team(servers);
    add(shipIt);
    const runId = await submit("workflow", "run", "job");
    const { child } = start(["ui", "--remote"]);
    let address = "";
    child.stdout.on("data", (text) => (address += text));
    await expect.poll(() => address).toContain("token");
    const headers = { authorization: `Bearer ${new URL(address).searchParams.get("token")}` };
    const api = async (route, body) => (await send(address.trim(), route, { headers, body })).json;
    const status = async () => (await api("GET /api/runs")).runs[0].status;
    expect(await status()).toBe("queued");
    await worker();
    await expect.poll(status).toBe("waiting");
    const [{ id: waitId, otherHost }] = await api("GET /api/inbox");
    expect(otherHost).toBeUndefined();
    expect((await api(`POST /api/runs/${runId}/answer`, { waitId, approved: true })).message).toBe(
      "Approved. The run goes on.",
    );
    await expect.poll(status).toBe("completed");
    expect((await settled(runId)).output).toBe("shipped");
    expect((await api(`GET /api/runs/${runId}/changes`)).files.map(({ path }) => path)).toEqual(["one.txt", "two.txt"]);
  });

  test("does the same from the SDK, with a worker inside the application", async () => {
    const { cwd, env } = await team(servers);
    const greet = defineWorkflow({
      name: "greet",
      async run(flow, { name }) {
        await flow.approval("ok", `Greet ${name}?`);
        return flow.agent("say", { name: "greeter", instructions: "Greet." }, name);
      },
    });
    const adapter = new ScriptedModel(({ lastText }) => `Hello, ${lastText.split("\n").at(-1)}`);
    const worker = await startWorker({ cwd: scratch(), env, adapter, sandbox: "off", workflows: [greet] });
    onTestFinished(() => worker.drain());
    const [asked, events] = [[], []];
    const onApproval = ({ summary }) => asked.push(summary) > 0 && !summary.includes("nobody");
    const cluster = await connectCluster({ cwd, env, onApproval, onEvent: ({ type }) => events.push(type) });
    onTestFinished(() => cluster.close());

    const runs = await Promise.all(["world", "nobody"].map((name) => cluster.workflow(greet).run({ name })));
    expect(runs).toMatchObject([{ status: "completed", output: "Hello, world" }, { reason: "rejected" }]);
    expect(runs[0].branch).toBeUndefined();
    expect(asked.sort()).toEqual(["Greet nobody?", "Greet world?"]);
    expect(events).toEqual(expect.arrayContaining(["worker", "attempt", "wait", "answer", "model_reply", "stop"]));
    expect(await cluster.runs.list()).toHaveLength(2);
    await expect(cluster.run(goal, { worktree: true })).rejects.toMatchObject({ code: "bad_option" });
  });

  test("keeps a run of 500 turns under 100 events of Temporal's history", async () => {
    const { vera, worker, add, provider } = await team(servers, {
      worker: ({ turn }) => (turn < 499 ? call("read", { path: "answer.txt", offset: 1, limit: turn + 1 }) : "Read."),
    });
    add(yaml({ work: { type: "agent", prompt: "Read.", maxModelCalls: 600, next: "end" }, end: { type: "done" } }));
    await worker();
    const { json } = await vera("workflow", "run", "job", "--json");
    expect([json.status, provider.requests.length]).toEqual(["completed", 500]);
    expect(JSON.parse(temporal("workflow", "show", "-w", `vera-${json.runId}`)).events.length).toBeLessThan(100);
  });

  test.skipIf(lacks("bwrap"))(
    "runs a submitter's set-up and checks in the worker's sandbox, away from its secrets",
    async () => {
      const outside = join(scratch(), "escaped");
      const probe = `touch ${outside}; env; cat ~/.vera/config.json ../../../../config.json; git status --short`;
      const setup = `(${probe}) > seen.txt 2>&1; true`;
      const { vera, worker, add, cluster } = await team(servers, {}, { config: { sandbox: "off", setup } });
      add(
        yaml({
          look: { type: "check", run: `(${probe}; cat seen.txt) 2>&1`, next: "end" },
          end: { type: "done", output: `\${{ steps.look.stdout }}` },
        }),
      );
      await worker({ config: { sandbox: {} } });
      const { json } = await vera("workflow", "run", "job", "--json");
      expect(json.output).toMatch(/PATH=.*\?\? seen.txt.*PATH=/s);
      for (const secret of [apiKey, "[redacted]", cluster.postgres]) expect(json.output).not.toContain(secret);
      expect(existsSync(outside)).toBe(false);
    },
  );

  test("gives commands none of the cluster's secrets where the sandbox is off", async () => {
    const { vera, worker, add, cluster } = await team(servers);
    add(
      yaml({
        look: { type: "check", run: "env", next: "end" },
        end: { type: "done", output: `\${{ steps.look.stdout }}` },
      }),
    );
    await worker({ env: { DB: cluster.postgres, PGPASSWORD: "pw", TEMPORAL_GRPC_META_TOKEN: "t", KEPT: "yes" } });
    const { output } = (await vera("workflow", "run", "job", "--json")).json;
    expect(output).toContain("KEPT=yes");
    expect(output).not.toMatch(/^(DB|PGPASSWORD|TEMPORAL_\w+|MOCK_KEY)=/m);
  });
});
