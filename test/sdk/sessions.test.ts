import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import { Runs } from "../../src/index.ts";
import { builtCommand, launch } from "../support/cli.ts";
import { embedded, role, served } from "../support/embedded.ts";
import { bash, call } from "../support/goal.ts";
import { scratch } from "../support/scratch.ts";

const texts = (request) => request.messages.map(({ text }) => text);
const thinking = (reply) => ({ reasoning: "Let me see.", ...(typeof reply === "string" ? { text: reply } : reply) });
const journalOf = (workspace, runId) => join(workspace, ".chimera/runs", runId, "journal.jsonl");

test("a session goes on in a later runtime, with its hooks' context, and runs nothing again", async () => {
  const { vera, again, requests, workspace } = await embedded(
    [bash("echo once >> log"), "First.", "Second.", "Third.", "Apart."],
    { posture: "auto" },
  );
  const first = await vera.agent(role()).run("One.", {
    session: "chat",
    prepareTurn: () => ({ power: "mutate", context: "CONTEXT" }),
    beforeTurnEnds: () => ({ power: "continue", context: "AGAIN" }),
  });
  const second = await (await again()).agent(role()).run("Two.", { session: "chat" });
  expect(requests[3].messages).toEqual([
    ...requests[2].messages,
    expect.objectContaining({ text: "Second." }),
    { role: "user", text: "Two." },
  ]);
  expect(texts(requests[3])).toEqual(["One.", "CONTEXT", "", undefined, "First.", "AGAIN", "Second.", "Two."]);
  expect([second.text, second.runId, readFileSync(join(workspace, "log"), "utf8")]).toEqual([
    "Third.",
    first.runId,
    "once\n",
  ]);
  expect(second.usage.inputTokens).toBeLessThan(first.usage.inputTokens);
  await vera.agent(role()).run("Other.", { session: "Chat" });
  expect(texts(requests[4])).toEqual(["Other."]);
});

test("a blocked prompt is saved, and never reaches the model later", async () => {
  const { vera, requests, workspace } = await embedded(["ok"]);
  const { runId } = await vera
    .agent(role())
    .run("FORBIDDEN", { session: "s", prepareTurn: () => ({ power: "block", reason: "No." }) });
  await vera.agent(role()).run("Fine.", { session: "s" });
  expect([texts(requests[0]), readFileSync(journalOf(workspace, runId), "utf8").includes("FORBIDDEN")]).toEqual([
    ["Fine."],
    true,
  ]);
});

test("turns of one session wait for each other, whatever its name", async () => {
  const { vera, requests } = await embedded(({ turn }) => ({ text: `Reply ${turn}`, delayMs: 5 }));
  const results = await Promise.all(
    ["a", "b", "c"].map((prompt) => vera.agent(role()).run(prompt, { session: "../ünï code/x" })),
  );
  expect(results.map(({ text }) => text).sort()).toEqual(["Reply 0", "Reply 1", "Reply 2"]);
  expect(requests[2].messages).toHaveLength(5);
});

test("shared material and skills are said once, and twice the turns take twice the bytes", async () => {
  const { vera, requests, workspace } = await embedded(() => "ok", {
    files: { ".vera/skills/s.md": "---\ndescription: d\ntriggers: always\n---\nSKILL-BODY" },
  });
  const sizes = [];
  for (let turn = 1; turn <= 41; turn++) {
    const { runId } = await vera.agent(role()).run("Go on.", { session: "s", shared: "SHARED ".repeat(500) });
    if (turn % 20 === 1) sizes.push(statSync(journalOf(workspace, runId)).size);
  }
  expect(texts(requests.at(-1)).filter((text) => /SHARED|SKILL-BODY/.test(text))).toHaveLength(2);
  expect((sizes[2] - sizes[0]) / (sizes[1] - sizes[0])).toBeCloseTo(2, 1);
});

test("with shared material, the latest instructions are always those of the agent that speaks", async () => {
  const { vera, requests } = await embedded(() => "ok");
  for (const instructions of ["BE-A", "BE-B", "BE-A"])
    await vera.agent(role({ instructions })).run("Go.", { session: "s", shared: "Material" });
  expect(
    texts(requests[2])
      .join()
      .match(/BE-\w|Material/g),
  ).toEqual(["Material", "BE-A", "BE-B", "BE-A"]);
});

test("a turn that waits in line can be aborted, and those behind it keep their place", async () => {
  const [entered, release] = [Promise.withResolvers(), Promise.withResolvers()];
  const hold = () => {
    entered.resolve();
    return release.promise;
  };
  const { vera } = await embedded([hold, ({ turn }) => `Turn ${turn}`]);
  const run = (options) => vera.agent(role()).run("Go.", { session: "s", ...options });
  const first = run();
  await entered.promise;
  expect((await run({ signal: AbortSignal.timeout(10) })).outcome).toBe("aborted");
  const third = run();
  release.resolve("ok");
  expect([(await first).text, (await third).text]).toEqual(["ok", "Turn 1"]);
});

test("a session from another home needs trust", async () => {
  const { vera, again, workspace } = await embedded(() => "ok");
  const { runId } = await vera.agent(role()).run("One.", { session: "s" });
  const env = { HOME: scratch() };
  const agent = (await again({ env })).agent(role());
  await expect(agent.run("Two.", { session: "s" })).rejects.toMatchObject({ code: "untrusted_run" });
  await new Runs({ cwd: workspace, env }).trust(runId);
  expect((await agent.run("Two.", { session: "s" })).outcome).toBe("completed");
});

test("vera show opens it by name, with a hook's display as the row", async () => {
  const { vera, workspace, env } = await embedded([call("list", {}), "First reply.", "Second reply.", "Third reply."]);
  await vera.agent(role()).run("The question", {
    session: "My chat",
    prepareTurn: () => ({
      power: "mutate",
      context: "HIDDEN-ONE",
      display: `Added the\nbranch rules ${"x".repeat(300)}`,
    }),
    beforeTurnEnds: () => ({ power: "continue", context: "HIDDEN-TWO", display: "Asked for a map" }),
  });
  await vera
    .agent(role())
    .run("Another", { session: "My chat", prepareTurn: () => ({ power: "mutate", context: "SHOWN" }) });
  const command = (...args) => launch([...builtCommand, ...args], { cwd: workspace, env }).done;
  const { stdout } = await command("show", "My chat");
  expect(stdout).toMatch(
    /> The question\n {2}» Added the branch rules x{176}…\n.*list.*\n {2}First reply.\n {2}» Asked for a map\n {2}Second reply.\n\n> Another\n.*context: SHOWN/,
  );
  expect(stdout).not.toContain("HIDDEN");
  expect((await command("runs", "--json")).json).toMatchObject([
    { kind: "session", title: "My chat", status: "completed", output: "Third reply." },
  ]);
  expect((await command("show", "My chat", "--json")).json.events).toContainEqual(
    expect.objectContaining({ row: "Asked for a map" }),
  );
});

describe.each(["anthropic", "openai-responses", "openai-chat"])("over %s", (api) => {
  const reading = ({ messages }) =>
    messages.at(-1).role === "tool" ? thinking("Read it.") : thinking(call("read", { path: "a.txt" }));
  const files = { "a.txt": "some words here\n".repeat(150) };

  test("a session survives a hook's change of tools or model, and another agent or schema", async () => {
    const script = (request) =>
      request.tools.length > 0 && !request.output ? reading(request) : thinking({ json: {} });
    const { vera, provider, requests } = await served(api, script, { files });
    const mutate = (change) => ({ prepareTurn: () => ({ power: "mutate", ...change }) });
    const turns = [
      {},
      {},
      mutate({ tools: ["read"] }),
      {},
      mutate({ model: "mock/other" }),
      mutate({ tools: [] }),
      { output: z.record(z.string(), z.number()), ...mutate({ tools: [] }) },
      {},
    ];
    for (const options of turns)
      expect((await vera.agent(role()).run("Go.", { session: "s", ...options })).outcome).toBe("completed");
    expect((await vera.agent(role({ instructions: "Be another." })).run("Go.", { session: "s" })).outcome).toBe(
      "completed",
    );
    expect(provider.rejections).toEqual([]);
    // Where nothing has changed, the reasoning goes back and the cache holds.
    expect(requests[2].usage.cacheReadTokens).toBeGreaterThan(0);
  });

  test("a session that was cut off at any record goes on with a valid request", async () => {
    const script = (request) =>
      request.lastText === "One."
        ? thinking({ calls: [...call("list", {}).calls, ...call("read", { path: "a.txt" }).calls] })
        : thinking("ok");
    const { vera, provider, workspace } = await served(api, script, { files });
    const { runId } = await vera.agent(role()).run("One.", { session: "s" });
    const lines = readFileSync(journalOf(workspace, runId), "utf8").split(/(?<=\n)/);
    for (let kept = 1; kept <= lines.length; kept++) {
      writeFileSync(journalOf(workspace, runId), lines.slice(0, kept).join(""));
      for (const prompt of ["Two.", "Three."])
        expect((await vera.agent(role()).run(prompt, { session: "s" })).reply).toBe("ok");
    }
    expect(provider.rejections).toEqual([]);
  });

  const small = { provider: { contextTokens: 16_000 }, config: { limits: { "mock/main": { contextTokens: 16_000 } } } };

  test("300 turns of one run fit a window of 16,000 tokens, and keep the task and the latest work", async () => {
    let calls = 0;
    const script = () =>
      ++calls > 300
        ? "ok"
        : thinking({ text: `Note ${calls}.`, ...call("read", { path: calls % 50 ? "a.txt" : "huge.txt" }) });
    const { vera, provider, requests } = await served(api, script, {
      ...small,
      files: { ...files, "huge.txt": "many words here\n".repeat(50_000) },
    });
    expect(
      (await vera.agent(role()).run("THE-TASK", { prepareTurn: () => ({ power: "mutate", context: "THE-CONTEXT" }) }))
        .reply,
    ).toBe("ok");
    expect([provider.rejections, requests.length]).toEqual([[], 301]);
    for (const [at, request] of requests.entries()) {
      expect(texts(request).join()).toMatch(/THE-TASK[\s\S]*THE-CONTEXT/);
      if (at > 0)
        expect([texts(request).at(-2), request.lastText]).toEqual([
          `Note ${at}.`,
          expect.stringContaining("words here"),
        ]);
    }
  });

  test("a long session fits that window too, and keeps its first and latest prompts", async () => {
    const { vera, provider, requests } = await served(api, reading, { ...small, files });
    for (let turn = 1; turn <= 40; turn++)
      await vera.agent(role()).run(`Prompt ${turn}: ${"words ".repeat(400)}`, { session: "s" });
    expect([provider.rejections, requests.length]).toEqual([[], 80]);
    expect(texts(requests.at(-1)).join()).toMatch(/^Prompt 1:[\s\S]*Prompt 39:[\s\S]*Prompt 40:/);
  });
});
