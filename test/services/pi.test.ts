import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { byTurn } from "../../src/testing/index.ts";
import { quote } from "../../src/workspace/programs.ts";
import { apiKey, checkout, processesWith } from "../support/cli.ts";
import { bash, call, write } from "../support/goal.ts";
import { lacks } from "../support/needs.ts";
import { pi, piCommand, use } from "../support/pi.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

/** The extension in real pi, loaded through `packages`. */

/** `slow` notes each start of its first step, then waits for the file `go`. Its command line holds `marker`. */
const project = (marker = "") => ({
  "note.txt": "The word is plum.\n",
  ".pi/chimeras/tell.yaml": `
name: tell
description: Reads the note aloud
inputs: { topic: { type: string, default: the note } }
steps:
  read: { type: agent, prompt: "Tell me about \${{ inputs.topic }}.", next: end }
  end: { type: done, output: "\${{ steps.read.text }}" }
`,
  ".pi/chimeras/slow.yaml": `
name: slow
description: Waits for a file
steps:
  first: { type: check, run: echo once >> starts.txt, next: hold }
  hold: { type: check, repeatable: true, run: "until test -e go; do sleep 0.05; done # ${marker}", next: end }
  end: { type: done, output: released }
`,
  ".pi/chimeras/ship.yaml": `
name: ship
description: Asks before it ships
steps:
  gate: { type: approval, message: Ship version 2?, next: end }
  end: { type: done, output: shipped }
`,
  ".pi/chimeras/secret.yaml": `
name: secret
description: Only for people
visable: false
steps:
  end: { type: done, output: ran }
`,
});

const reader = byTurn([
  { reasoning: "Look first.", ...call("read", { path: "note.txt" }) },
  ({ lastText }) => `It says ${/plum/.exec(lastText)}.`,
]);
const until = (check) => vi.waitFor(check, { timeout: 20_000, interval: 20 });
const running = (marker) => until(() => expect(processesWith(marker)).not.toEqual([]));
const gone = (marker) => until(() => expect(processesWith(marker)).toEqual([]));
const read = ({ cwd }, file) => readFileSync(join(cwd, file), "utf8");

test.each(["anthropic", "openai-responses", "openai-chat"])(
  "in the foreground over %s, an agent step has pi's model, key, thinking level and prices",
  async (api) => {
    const p = await pi(project(), { api, step: reader });
    const { code, stdout, stderr } = await p.start("--model", "mock/other", "-p", use("chimera", { name: "tell" }))
      .done;
    expect([code, stderr, stdout]).toEqual([0, "", expect.stringContaining("completed")]);
    expect(p.ownRequests().at(-1).lastText).toContain("It says plum.");
    expect(p.stepRequests().map(({ model }) => model)).toEqual(["other", "other"]);
    const { headers, body } = p.stepRequests()[1];
    expect(JSON.stringify(headers)).toContain(apiKey);
    expect(JSON.stringify(body)).toContain("Look first.");
    expect(JSON.stringify(body)).toContain('effort":"low"');
    const [run] = await p.runs();
    expect([run.status, run.host, run.usage.usd > 0]).toEqual(["completed", "pi", true]);
    p.provider.assertDone();
  },
);

test("the packed package works away from the checkout, where pi's libraries are not installed", async () => {
  const folder = scratch({ "package.json": "{}" });
  const npm = (cwd, ...args) => execFileSync("npm", [...args, "--ignore-scripts"], { cwd, encoding: "utf8" }).trim();
  npm(folder, "install", "--prefer-offline", join(folder, npm(checkout, "pack", "-s", "--pack-destination", folder)));
  expect(existsSync(join(folder, "node_modules/@earendil-works/pi-ai"))).toBe(false);
  const p = await pi(project(), { step: reader, from: join(folder, "node_modules/vera") });
  const session = p.rpc();
  expect((await session.call("chimera", { name: "tell" })).run.output).toBe("It says plum.");
  expect(await session.call("chimera", { name: "absent" })).toMatchObject({ isError: true });
});

test("a background run shows in the status, is announced when it ends, and can be cancelled", async () => {
  const marker = randomUUID();
  const p = await pi(project(marker));
  const session = p.rpc();
  const start = async () => {
    const { run } = await session.call("chimera", { name: "slow", background: true });
    await running(marker);
    return run.runId;
  };

  const first = await start();
  await session.next({ method: "setStatus", statusKey: "chimeras", statusText: "chimeras: slow › hold" });
  expect((await session.call("chimera_status")).run).toMatchObject({ runId: first, status: "running" });
  expect(await session.command("/chimeras")).toMatch(new RegExp(`secret.*hidden[\\s\\S]*${first}.*running`));
  expect((await session.call("chimera_cancel", { runId: first })).run.status).toBe("cancelled");
  await gone(marker);

  const second = await start();
  expect(await session.command("/chimeras cancel all")).toContain(second);
  await gone(marker);

  const third = await start();
  writeFiles(p.cwd, { go: "" });
  await until(() =>
    expect(p.ownRequests().at(-1).lastText).toMatch(new RegExp(`${third}.*completed[\\s\\S]*released`)),
  );
  expect(session.events.findLast(({ method }) => method === "setStatus").statusText).toBeUndefined();
  expect((await p.runs()).map(({ status }) => status)).toEqual(["completed", "cancelled", "cancelled"]);
  p.provider.assertDone();
});

test("the catalog is read for each prompt, and a hidden workflow is neither in it nor run", async () => {
  const p = await pi(project());
  const session = p.rpc();
  expect(await session.call("chimera", { name: "secret" })).toMatchObject({ isError: true, run: undefined });
  const { system } = p.ownRequests()[0];
  expect(system).toContain("Reads the note aloud");
  expect(system).not.toMatch(/secret|Only for people/);
  expect(await p.runs()).toEqual([]);

  writeFiles(p.cwd, {
    ".pi/chimeras/late.yaml": "name: late\ndescription: Came later\nsteps: { end: { type: done } }",
  });
  await session.call("chimera_status");
  expect(JSON.stringify(p.ownRequests().at(-1).body)).toContain("Came later");
});

test("a project that pi does not trust gives no workflows", async () => {
  const home = { ".pi/agent/chimeras/own.yaml": "name: own\ndescription: From home\nsteps: { end: { type: done } }" };
  const p = await pi(project(), { home });
  const session = p.rpc("--no-approve");
  expect((await session.call("chimera", { name: "tell" })).isError).toBe(true);
  expect((await session.call("chimera", { name: "own" })).run.status).toBe("completed");
  expect(p.ownRequests()[0].system).not.toContain("Reads the note aloud");
});

test("a run changes files only where pi's agent could, and its commands never get pi's key", async () => {
  const step = byTurn([write("changed", "note.txt"), bash("env; cat key.txt"), ({ lastText }) => lastText]);
  const p = await pi({ ...project(), "key.txt": apiKey }, { step });
  await p.rpc("--tools", "read,chimera").call("chimera", { name: "tell" });
  expect(read(p, "note.txt")).toContain("plum");

  const { run } = await p.rpc().call("chimera", { name: "tell" });
  expect(read(p, "note.txt")).toBe("changed");
  expect(run.output).toMatch(/PI_OFFLINE=1[\s\S]*\[redacted\]/);
  expect(run.output).not.toContain("MOCK_KEY");
  expect(readFileSync(join(run.folder, "journal.jsonl"), "utf8")).not.toContain(apiKey);
});

test("a new session interrupts the runs and says so, and resumeRunId goes on from the finished steps", async () => {
  const marker = randomUUID();
  const p = await pi(project(marker));
  const session = p.rpc();
  const { runId } = (await session.call("chimera", { name: "slow", background: true })).run;
  await running(marker);
  session.send({ type: "new_session" });
  expect((await session.next({ method: "notify" })).message).toContain(`resumeRunId ${runId}`);
  await session.next({ command: "new_session", success: true });
  await gone(marker);
  expect((await p.runs())[0].status).toBe("interrupted");

  writeFiles(p.cwd, { go: "" });
  expect((await session.call("chimera", { resumeRunId: runId })).run).toMatchObject({ runId, output: "released" });
  expect(read(p, "starts.txt")).toBe("once\n");
});

test("a question that is dismissed leaves the run parked, and a resumed run asks it again", async () => {
  const p = await pi(project());
  const session = p.rpc();
  const answering = async (input, response) => {
    session.prompt(use("chimera", input));
    const { id, title } = await session.next({ method: "select" });
    expect(title).toContain("Ship version 2?");
    session.send({ type: "extension_ui_response", id, ...response });
    return (await session.result()).run;
  };
  const { runId, status } = await answering({ name: "ship" }, { cancelled: true });
  expect(status).toBe("waiting");
  expect((await answering({ resumeRunId: runId }, { value: "Approve" })).output).toBe("shipped");
});

describe("with no UI", () => {
  test("pi waits for a background run, and its agent hears the end", async () => {
    const marker = randomUUID();
    const p = await pi(project(marker));
    const { done } = p.start("-p", use("chimera", { name: "slow", background: true }));
    await running(marker);
    await until(() => expect(p.ownRequests()).toHaveLength(2));
    writeFiles(p.cwd, { go: "" });
    expect(await done).toMatchObject({ code: 0, stdout: expect.stringContaining("completed"), stderr: "" });
  });

  test("SIGTERM ends that wait, and leaves a run that can be resumed", async () => {
    const marker = randomUUID();
    const p = await pi(project(marker));
    const { child, done } = p.start("--mode", "json", use("chimera", { name: "slow", background: true }));
    let events = "";
    child.stdout.on("data", (chunk) => (events += chunk));
    await until(() => expect(events).toContain("agent_end"));
    await running(marker);
    child.kill("SIGTERM");
    expect(await done).toMatchObject({ code: 143, stderr: expect.stringContaining("resumeRunId") });
    await gone(marker);
    expect((await p.runs())[0].status).toBe("interrupted");
  });

  test("a question parks the run, which `vera approve` answers for pi to go on with", async () => {
    const p = await pi(project());
    expect((await p.start("-p", use("chimera", { name: "ship" })).done).stdout).toContain("waiting");
    const [{ runId }] = await p.runs();
    await p.vera("approve", runId);
    const { stdout, stderr } = await p.start("-p", "/chimeras", use("chimera", { resumeRunId: runId })).done;
    expect([stdout, stderr]).toEqual([expect.stringContaining("completed"), expect.stringContaining("Asks before")]);
  });
});

test.skipIf(lacks("tmux"))("the terminal shows a run live, asks in place, and prints escapes as text", async () => {
  const p = await pi(project(), { step: () => "Plain \u001b[2Jtext" });
  const socket = join(scratch(), "tmux");
  const tmux = (...words) => execFileSync("tmux", ["-u", "-S", socket, ...words], { ...p, encoding: "utf8" });
  tmux("new-session", "-d", "-x", "80", "-y", "50", piCommand.map(quote).join(" "));
  onTestFinished(() => void tmux("kill-server"));
  const shows = (pattern) => until(() => expect(tmux("capture-pane", "-p")).toMatch(pattern));
  const enter = async (text) => {
    tmux("send-keys", "-l", text);
    await shows(text);
    tmux("send-keys", "Enter");
  };

  await shows(/main/);
  await enter(use("chimera", { name: "slow" }));
  await shows(/▸ slow running.*\n +✓ first.*\n +▸ hold[\s\S]*chimeras: slow › hold/);
  writeFiles(p.cwd, { go: "" });
  await shows(/✓ slow completed[\s\S]*│ released[\s\S]*Heard/);

  await enter(use("chimera", { name: "tell" }));
  await shows(/│ Plain \\u001b\[2Jtext[\s\S]*Heard/);

  await enter(use("chimera", { name: "ship" }));
  await shows(/asks: Ship version 2\?[\s\S]*→ Decide later/);
  tmux("send-keys", "Down", "Enter");
  await shows(/✓ ship completed[\s\S]*Heard/);

  await enter("/chimeras");
  await shows(/Workflows[\s\S]*Recent runs\n.*ship/);

  rmSync(join(p.cwd, "go"));
  await enter(use("chimera", { name: "slow", background: true }));
  await shows(/Heard.*running[\s\S]*chimeras: slow › hold/);
  await enter("/new");
  await shows(/^(?![\s\S]*Heard)[\s\S]*slow was interrupted/);
});
