import { expect, test } from "vitest";
import { agentFile } from "../support/embedded.ts";
import { files, plan, step, world } from "../support/goal.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

/** A goal whose Role Agent is a shell script. `prompts` gives what that was sent. */
function outside(script, { roles, ...options } = {}) {
  const notes = scratch({ prompts: "" });
  const config = {
    roles: { worker: { command: ["sh", "-c", `cat >> ${notes}/prompts; echo @@ >> ${notes}/prompts; ${script}`] } },
  };
  const w = world(roles, { config, ...options });
  return { ...w, prompts: () => world({}, { cwd: notes }).read("prompts").split("@@\n").slice(0, -1) };
}

test("an outside agent gets the step on its input, and is sent back like any other", async () => {
  const w = outside(
    'if grep -q half answer.txt; then echo right > answer.txt; else echo half > answer.txt; fi; echo "Done with $OPENAI_API_KEY."',
    {
      env: { OPENAI_API_KEY: "sk-its-own-key-0123" },
    },
  );
  expect(await w.run()).toMatchObject({ status: "completed", verifiedBy: "checks", output: "Done with [redacted]." });
  const [first, second] = w.prompts();
  expect(first).toMatch(/<goal>\nMake answer.txt right.*<your_step>/s);
  expect(second).toMatch(/<your_step>.*The step is not accepted/s);
  expect(w.asked("worker")).toEqual([]);
  expect(w.events[0].warnings).toEqual([expect.stringContaining("its own permissions and billing")]);
});

test("its word completes nothing, and it can report that it is blocked", async () => {
  expect(await outside("echo All done.").run()).toMatchObject({ status: "failed", reason: "stalled" });
  expect(await outside("echo BLOCKED: no such API").run()).toMatchObject({ reason: "blocked", message: "no such API" });
});

test("when it fails, the run stops with its words, and a resume goes on from that call", async () => {
  const w = outside("test -e login || { echo Please log in >&2; exit 4; }; echo right > answer.txt");
  const failed = await w.run();
  expect(failed).toMatchObject({ status: "failed", message: expect.stringMatching(/exited with 4\.\nPlease log in/) });
  writeFiles(w.cwd, { login: "" });
  expect((await w.resume(failed, { note: "Be brief." })).status).toBe("completed");
  expect([w.asked("planner").length, w.prompts()[1]]).toEqual([1, expect.stringMatching(/Be brief\..*was cut off/s)]);
});

test("readonly refuses it before anything is spent, and ask asks first", async () => {
  const refused = outside("true", { posture: "readonly" });
  await expect(refused.run()).rejects.toThrow(/readonly/);
  expect(refused.model.requests).toEqual([]);
  const asking = outside("true", { posture: "ask" });
  expect(await asking.run()).toMatchObject({
    status: "waiting",
    waits: [{ summary: expect.stringContaining("outside agent") }],
  });
  expect(asking.prompts()).toEqual([]);
});

test("a program that is missing is named before anything is spent", async () => {
  const w = world({}, { config: { roles: { worker: { command: ["no-such-agent"] } } } });
  await expect(w.run()).rejects.toThrow(/"no-such-agent", which is not on PATH/);
});

test("a step for an agent with limits of its own stays on Vera's loop, where they hold", async () => {
  const cwd = scratch({ ...files, ".vera/agents/reader.md": agentFile("description: Reads\ntools: read") });
  const roles = { planner: () => plan(step("look", { agent: "reader" }), step("fix")), reader: () => "Looked." };
  const w = outside("echo right > answer.txt", { cwd, roles });
  expect((await w.run()).status).toBe("completed");
  expect([w.asked("reader").length, w.prompts().length]).toEqual([1, 1]);
});
