import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { ask, cel, done, shell, workflowFiles } from "../support/chimera.ts";
import { cli, processesWith } from "../support/cli.ts";
import { scratch } from "../support/scratch.ts";

const project = (workflows, { files, ...options } = {}, script = {}) =>
  cli(script, { cwd: scratch({ ...workflowFiles(workflows), ...files }), ...options });

test("a workflow runs with typed inputs, parks on an approval, and goes on when it is given", async () => {
  const main = {
    visable: false,
    inputs: { count: { type: "integer" }, text: { type: "string" }, note: { type: "string" } },
    steps: {
      say: ask(cel("inputs.text + inputs.note"), { next: "gate" }),
      gate: { type: "approval", message: "Ship \u001b[2J it?", next: "end" },
      end: { type: "done", output: { more: cel("inputs.count + 1"), said: cel("steps.say.text") } },
    },
  };
  const c = await project({ main }, { files: { "note.txt": " and more" } }, { worker: ({ lastText }) => lastText });
  const parked = await c.vera(
    "workflow",
    "run",
    "main",
    "--input",
    "count=2",
    "--input",
    "text=a=1",
    "--input-file",
    "note=note.txt",
  );
  expect(parked.code).toBe(3);
  expect(parked.stdout + parked.stderr).toMatch(/Ship \\u001b\[2J it\?.*✓ say/s);
  const approved = await c.vera("approve", (await c.latest()).runId, "--json");
  expect(approved.json).toMatchObject({
    kind: "workflow",
    status: "completed",
    output: { more: 3, said: "a=1 and more" },
  });
});

test("mistakes exit with 2, all at once and located, also from a background start", async () => {
  const c = await project({
    bad: "steps:\n  a: { type: check, run: x, next: ned, tiemout: 1s }\n  end: { type: done }\n",
    fine: { end: done },
  });
  for (const args of [
    ["validate"],
    ["graph", "bad"],
    ["run", "bad"],
    ["run", join(c.cwd, ".pi/chimeras/bad.yaml"), "--background"],
  ]) {
    const { code, stderr } = await c.vera("workflow", ...args);
    expect([code, stderr]).toEqual([
      2,
      expect.stringMatching(/bad\.yaml:2:\d+: .*"end".*bad\.yaml:2:\d+: .*"timeout"/s),
    ]);
  }
  const wrongInput = await c.vera("workflow", "run", "fine", "--input", "x=1", "--background");
  expect([wrongInput.code, (await c.vera("runs", "--json")).json]).toEqual([2, []]);
  expect((await c.vera("workflow", "list", "--json")).json).toMatchObject([
    { name: "bad", valid: false },
    { name: "fine", valid: true },
  ]);
});

test("background runs outlive their command, queue in order, and end with their commands when cancelled", async () => {
  const marker = randomUUID();
  const wait = shell(`echo $NAME >> began; until test -e go; do sleep 0.05; done # ${marker}`, {
    env: { NAME: cel("inputs.name") },
    next: "end",
  });
  const main = { inputs: { name: { type: "string" } }, steps: { wait, end: done } };
  const c = await project({ main }, { files: { began: "" }, config: { background: { concurrency: 1 } } });
  onTestFinished(() => c.vera("cancel", "all"));
  const runs = [];
  for (const name of ["a", "b", "c", "d"]) {
    const started = await c.vera("workflow", "run", "main", "--input", `name=${name}`, "--background", "--json");
    expect(started.code).toBe(0);
    runs.push(started.json);
  }
  expect(runs.map(({ status }) => status)).toEqual(["running", "queued", "queued", "queued"]);

  for (const { runId } of [runs[1], runs[0]])
    expect((await c.vera("cancel", runId, "--json")).json.status).toBe("cancelled");
  await expect.poll(() => c.read("began"), { timeout: 20_000 }).toBe("a\nc\n");
  expect((await c.vera("pause", runs[3].runId, "--json")).json.status).toBe("paused");
  await c.vera("cancel", runs[2].runId);
  expect(processesWith(marker)).toEqual([]);

  await c.vera(
    "workflow",
    "run",
    join(scratch({ "go.yml": "steps: { a: { type: check, run: touch go, next: b }, b: { type: done } }" }), "go.yml"),
  );
  expect((await c.vera("resume", runs[3].runId, "--background")).stdout).toContain("in the background");
  expect((await c.vera("show", runs[3].runId, "--follow", "--json")).json.status).toBe("completed");
  expect(c.read("began")).toBe("a\nc\nd\n");
});

test("a goal runs in the background too", async () => {
  const c = await cli();
  const { runId } = (await c.run("--background", "--json")).json;
  expect((await c.vera("show", runId, "--follow", "--json")).json).toMatchObject({
    status: "completed",
    verifiedBy: "checks",
  });
});

test("from a subfolder a project's workflow works on the whole project, and names the items that fail", async () => {
  const fan = {
    type: "parallel",
    each: "['src/a', 'gone']",
    branch: shell('test -e "$F"', { env: { F: cel("item") } }),
    next: "end",
  };
  const c = await project({ main: { fan, end: done } }, { files: { "src/a": "" } });
  const { stdout, stderr } = await c.start(["workflow", "run", "main"], { cwd: join(c.cwd, "src") }).done;
  expect([stderr, stdout]).toEqual([
    expect.stringContaining("✓ fan › src/a [1/2]"),
    expect.stringContaining("fan: gone: "),
  ]);
});

test("validate names a model that is not set up here, and another language's template", async () => {
  const c = await project({
    model: { a: ask("Go.", { model: "sonnet", next: "end" }), end: done },
    jinja: {
      inputs: { task: { type: "string" } },
      steps: { a: ask("Do {{ inputs.task }}", { next: "end" }), end: done },
    },
  });
  expect(await c.vera("workflow", "validate", "model")).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('no model named "sonnet"'),
  });
  expect(await c.vera("workflow", "validate", "jinja")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`Write ${cel("inputs.task")}`),
  });
});
