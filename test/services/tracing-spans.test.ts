import { InMemorySpanExporter, SimpleSpanProcessor, TracerProvider } from "@opentelemetry/sdk-trace";
import * as conventions from "@opentelemetry/semantic-conventions/incubating";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { defineWorkflow } from "../../src/index.ts";
import { ModelError } from "../../src/models/model-error.ts";
import { exportSettings } from "../../src/sdk/tracing/export-settings.ts";
import { byTurn } from "../../src/testing/index.ts";
import { ask, cel, chimeras, done, shell, workflowFiles } from "../support/chimera.ts";
import { startCollector } from "../support/collector.ts";
import { agentFile, embedded, role } from "../support/embedded.ts";
import { english } from "../support/flows.ts";
import { bash, call, challenger, files, plan, step, unmet, verdict, world, write } from "../support/goal.ts";
import { scratch } from "../support/scratch.ts";
import { named, outline, plain } from "../support/spans.ts";

const slot = Symbol.for("opentelemetry.js.api.1");
const capture = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT";

/**
 * Registers a provider as an application with the oldest API would. It returns a function that takes the spans so far,
 * and checks what holds for every tree.
 */
function host(processor = {}) {
  const exporter = new InMemorySpanExporter();
  let started = 0;
  const spanProcessors = [
    { onStart: () => started++, onEnd() {}, ...processor },
    new SimpleSpanProcessor({ exporter }),
  ];
  globalThis[slot] = { version: "1.0.0", trace: new TracerProvider({ spanProcessors }) };
  onTestFinished(() => delete globalThis[slot]);
  return () => {
    const spans = exporter.getFinishedSpans().map(plain);
    expect(spans).toHaveLength(started);
    const known = [...Object.values(conventions), "gen_ai.usage.cache_write.input_tokens"];
    for (const { attributes } of spans)
      expect(Object.keys(attributes).filter((name) => !name.startsWith("vera.") && !known.includes(name))).toEqual([]);
    exporter.reset();
    started = 0;
    // Spans are exported as they end, and a turn's may end after a later one's.
    return spans.toSorted((a, b) => a.start - b.start || a.end - b.end);
  };
}

const envWith = (more) => ({ PATH: process.env.PATH, HOME: scratch(), ...more });
const one = (only) => ({ only: { ...only, next: "end" }, end: done });
const sorted = (spans) => outline(spans, { sorted: true });

describe("a turn", () => {
  test("has a span for each try at a model call, each tool call and each subagent", async () => {
    const take = host();
    const usage = { inputTokens: 100, cacheReadTokens: 60, cacheWriteTokens: 10, outputTokens: 7 };
    const calls = [call("subagent", { agent: "scout", prompt: "Look." }), call("read", { path: "no" }), bash("ls")];
    const script = {
      helper: [
        { fault: "rate_limit", retryAfterMs: 1 },
        { calls: calls.flatMap((c) => c.calls) },
        { text: "Ok", usage },
      ],
      scout: ["Found."],
    };
    const { vera } = await embedded(script, {
      files: { ".vera/agents/scout.md": agentFile("description: Looks") },
      config: { prices: { "scripted/model": { input: 1, output: 1 } } },
    });
    const result = await vera.agent(role()).run("Go.");
    const spans = take();
    expect(sorted(spans)).toMatchInlineSnapshot(`
      "
      invoke_agent helper
        chat model
        chat model
        chat model (failed: unavailable)
        execute_tool bash (failed: tool_error)
        execute_tool read (failed: tool_error)
        execute_tool subagent
          invoke_agent scout
            chat model"
    `);
    expect(spans.find(({ attributes }) => attributes["gen_ai.usage.output_tokens"] === 7)).toMatchObject({
      kind: 2,
      attributes: {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": result.provider,
        "gen_ai.request.model": result.model,
        "gen_ai.conversation.id": result.runId,
        "gen_ai.response.finish_reasons": ["stop"],
        "gen_ai.usage.input_tokens": 100,
        "gen_ai.usage.cache_read.input_tokens": 60,
        "gen_ai.usage.cache_write.input_tokens": 10,
      },
    });
    const costs = spans.reduce((sum, { attributes }) => sum + (attributes["vera.cost_usd"] ?? 0), 0);
    expect(costs).toBeGreaterThan(0);
    expect(named(spans, "invoke_agent helper")[0].attributes["vera.run.cost_usd"]).toBeCloseTo(costs, 12);
    expect(result.usage.usd).toBeCloseTo(costs, 12);
  });

  test("of a session shares its conversation id, and repeats no earlier span", async () => {
    const take = host();
    const { vera } = await embedded(() => "Hi.");
    for (const prompt of ["One.", "Two."]) await vera.agent(role()).run(prompt, { session: "talk" });
    expect(take().map(({ attributes }) => attributes["gen_ai.conversation.id"])).toEqual(Array(4).fill("session-talk"));
  });

  test.each([
    ["refusal", { stop: "refusal" }, {}],
    ["budget", "Hi.", { budget: { tokens: 1 } }],
    ["blocked", "Hi.", { prepareTurn: () => ({ power: "block", reason: "No." }) }],
  ])("that fails with %s says so", async (kind, reply, options) => {
    const take = host();
    const { vera } = await embedded(() => reply);
    expect((await vera.agent(role()).run("Go.", options)).error.kind).toBe(kind);
    expect(named(take(), "invoke_agent helper")).toMatchObject([
      { status: { code: 2 }, attributes: { "error.type": kind } },
    ]);
  });

  test("goes on, with one warning, when the application's processor throws", async () => {
    host({ onEnd: () => JSON.parse("{") });
    const warnings = [];
    const { vera } = await embedded(() => "Hi.");
    const onEvent = ({ type, text }) => type === "warning" && warnings.push(text);
    expect((await vera.agent(role()).run("Go.", { onEvent })).reply).toBe("Hi.");
    expect(warnings).toEqual([expect.stringContaining("Tracing failed")]);
  });

  test.each([false, true])("is the parent of a workflow that it starts (background: %s)", async (background) => {
    const job = Promise.withResolvers();
    const take = host({ onEnd: ({ name }) => name === "invoke_workflow job" && job.resolve() });
    const script = { helper: [call("chimera", { name: "job", background }), "Ok."], only: () => "Done." };
    const { vera } = await embedded(script, { files: workflowFiles({ job: one(ask("Go.")) }), posture: "auto" });
    await Promise.all([vera.agent(role()).run("Go."), job.promise]);
    const spans = take();
    expect(named(spans, "invoke_workflow job")[0].parent).toBe(named(spans, "execute_tool chimera")[0].id);
  });
});

describe("a stored run", () => {
  test("ends its spans when it parks, and makes none for what it replays", async () => {
    const take = host();
    const worker = byTurn([bash("rm -rf build"), write("right\n"), "Fixed."]);
    const { run, resume, runs } = world({ worker });
    const parked = await run();
    const first = take();
    expect(outline(first).split("\n").slice(-4).join("\n")).toMatchInlineSnapshot(`
      "  step 1 (waiting)
          invoke_agent worker (waiting)
            chat model
            approval (waiting)"
    `);
    await runs.answer(parked.runId, { approved: true });
    expect((await resume(parked)).status).toBe("completed");
    const second = take();
    expect(sorted(second)).toMatchInlineSnapshot(`
      "
      invoke_workflow goal
        last_review
          invoke_agent challenger
            chat model
        step 1 (accepted)
          check (passed)
          invoke_agent challenger
            chat model
          invoke_agent worker
            chat model
            chat model
            execute_tool bash
            execute_tool write"
    `);
    expect(new Set([...first, ...second].map(({ attributes }) => attributes["vera.run.id"])).size).toBe(1);
    expect(named(second, "invoke_workflow goal")[0].attributes).toMatchObject({
      "vera.run.id": parked.runId,
      "vera.run.attempt": 2,
      "vera.run.verified_by": "checks",
    });
    expect(named(second, "step 1")[0].attributes).toMatchObject({
      "vera.verdict.decision": "accept",
      "vera.verdict.confidence": 0.9,
    });
  });

  test("ends those of a branch that is abandoned, and of a run that is cancelled", async () => {
    const take = host();
    const hanging = Promise.withResolvers();
    const script = {
      slow: () => hanging.resolve() ?? { fault: "hang" },
      quick: () => hanging.promise.then(() => "Done."),
      last: async () => {
        await runs.cancel(events[0].runId);
        return { fault: "hang" };
      },
    };
    const branches = { slow: ask("Go."), quick: ask("Go.") };
    const race = { type: "parallel", require: "any", failFast: true, branches, next: "last" };
    const { run, runs, events } = chimeras({ main: { race, last: ask("Go.", { next: "end" }), end: done } }, script);
    expect((await run()).status).toBe("cancelled");
    expect(sorted(take())).toMatchInlineSnapshot(`
      "
      invoke_workflow main (cancelled)
        step last (cancelled)
          invoke_agent last (cancelled)
            chat model (cancelled)
        step race
          step quick
            invoke_agent quick
              chat model
          step slow (abandoned)
            invoke_agent slow (abandoned)
              chat model (abandoned)"
    `);
  });

  test("names a flow's steps, a YAML workflow's items, tries and decisions, and a goal within it", async () => {
    const take = host();
    const roles = { planner: () => plan(step()), challenger: challenger(), worker: () => "Nothing to do." };
    const main = {
      all: { type: "parallel", each: "['a', 'b']", branch: shell("true"), next: "flaky" },
      flaky: shell("test -e seen || { touch seen; false; }", { retries: 1, next: "choose" }),
      choose: { type: "decision", decide: [{ when: "steps.flaky.ok", next: "aim" }, { next: "end" }] },
      aim: { type: "goal", goal: "Look.", next: "end" },
      end: done,
    };
    expect((await chimeras({ main }, roles).run()).status).toBe("completed");
    expect(sorted(take().filter(({ name }) => !/^(chat|invoke_agent)/.test(name)))).toMatchInlineSnapshot(`
      "
      invoke_workflow main
        step aim
          intake
          last_review
          plan
          step 1 (accepted)
        step all
          item
            check (passed)
          item
            check (passed)
        step choose
        step flaky
          check (passed)
        step flaky (failed: step_failed)
          check (failed: check_failed)"
    `);

    const script = { writer: byTurn([write("right\n"), "Done."]), editor: () => "Read." };
    await world(script, { cwd: scratch({ ...files, ...english }) })
      .runtime()
      .runFlow();
    expect(outline(take()).match(/^ {0,2}\w.*/gm)).toMatchInlineSnapshot(`
      [
        "invoke_workflow answer",
        "  intake",
        "  step draft (accepted)",
        "  step sign-off (accepted)",
        "  last_review",
      ]
    `);
  });

  test("has a span for each step of a TypeScript workflow", async () => {
    const take = host();
    const release = defineWorkflow({
      name: "release",
      async run(flow) {
        await flow.scope("docs", () => flow.agent("notes", role(), "Write."));
        await flow.check("tests", "exit 3").catch(() => {});
        await flow.approval("ship", "Ship it?");
        await flow.step("publish", () => 1);
      },
    });
    const { vera } = await embedded(() => "Notes.");
    await vera.workflow(release).run({}, { onApproval: () => true });
    const spans = take();
    expect(sorted(spans)).toMatchInlineSnapshot(`
      "
      invoke_workflow release
        step docs/notes
          invoke_agent helper
            chat model
        step publish
        step ship
          approval (approved)
        step tests (failed: step_failed)
          check (failed: check_failed)"
    `);
    expect(named(spans, "check")[0].attributes["process.exit.code"]).toBe(3);
  });
});

describe("content", () => {
  const marker = "PLANTED";

  /** A goal and a workflow in which every text holds the marker. */
  async function planted(env) {
    const take = host();
    const calls = [call(marker, { marker }), call("read", { path: marker }), bash(`rm -rf ${marker}; echo ${marker}`)];
    const fix = step(marker, { checks: [`true ${marker}`], criteria: [{ id: marker, text: marker }] });
    const issues = [{ severity: "minor", summary: marker, evidence: marker }];
    const script = {
      planner: () => plan(fix),
      worker: byTurn([
        { text: marker, reasoning: marker, calls: calls.flatMap((each) => each.calls) },
        write(marker, marker),
        marker,
        call("report_blocked", { reason: marker }),
      ]),
      challenger: challenger({ plan: [verdict({ issues })], step: [unmet(marker, marker)] }),
    };
    const onApproval = () => ({ approved: false, reason: marker });
    const { runtime } = world(script, { env, onApproval, checks: [`test -e ${marker}`] });
    expect((await runtime().run(`Make ${marker}`)).reason).toBe("blocked");

    const branch = shell(`echo ${marker}; false`, { env: { X: cel("item") } });
    const main = {
      description: marker,
      inputs: { text: { type: "string" } },
      steps: {
        all: { type: "parallel", each: "[inputs.text]", branch, on: { success: "end", failure: "say" } },
        say: ask(marker, { on: { success: "end", failure: "end" } }),
        end: { type: "fail", message: marker },
      },
    };
    const failing = () => Promise.reject(new ModelError("invalid_request", marker));
    const workflow = chimeras({ main }, failing);
    const ended = await workflow.runtime({ env: envWith(env) }).run("main", { inputs: { text: marker } });
    expect(ended.status).toBe("failed");
    return take();
  }

  test("is nowhere in a span, unless it is asked for", async () => {
    expect(JSON.stringify(await planted({}))).not.toContain(marker);
    const captured = await planted({ [capture]: "SPAN_ONLY" });
    expect(captured.map(({ name }) => name).join()).not.toContain(marker);
    for (const name of ["execute_tool bash", "execute_tool unknown", "check", "step 1", "invoke_workflow main"])
      expect(JSON.stringify(named(captured, name))).toContain(marker);
  });

  test("has the conventions' shape, is bounded, and holds only what is new in a call", async () => {
    const take = host();
    const script = { helper: [call("read", { path: "a.txt" }), "x".repeat(20_000)] };
    const { vera } = await embedded(script, { files: { "a.txt": "inside" }, env: envWith({ [capture]: "true" }) });
    await vera.agent(role()).run("Go.");
    const chats = take().filter(({ name }) => name.startsWith("chat"));
    const [inputs, outputs] = ["input", "output"].map((side) =>
      chats.map(({ attributes }) => JSON.parse(attributes[`gen_ai.${side}.messages`])),
    );
    const { id } = outputs[0][0].parts[0];
    expect(inputs).toEqual([
      [{ role: "user", parts: [{ type: "text", content: "Go." }] }],
      [{ role: "tool", parts: [{ type: "tool_call_response", id, response: expect.stringContaining("inside") }] }],
    ]);
    const parts = [{ type: "tool_call", id, name: "read", arguments: { path: "a.txt" } }];
    expect(outputs[0]).toEqual([{ role: "assistant", parts, finish_reason: "tool_call" }]);
    expect(outputs[1][0].parts[0].content.length).toBeLessThan(16_100);
  });
});

describe("the standard variables", () => {
  /** A function that runs a turn under these variables, and gives its warnings. */
  async function turnUnder(variables) {
    const { vera } = await embedded(() => "Hi.", { env: envWith(variables) });
    return async () => {
      const warnings = [];
      const onEvent = ({ type, text }) => type === "warning" && warnings.push(text);
      expect((await vera.agent(role()).run("Go.", { onEvent })).reply).toBe("Hi.");
      return warnings;
    };
  }

  test("come from the run's environment alone, and register nothing", async () => {
    const { url, spans, requests } = await startCollector();
    vi.stubEnv("OTEL_EXPORTER_OTLP_HEADERS", "authorization=for-another");
    onTestFinished(() => vi.unstubAllEnvs());
    const turn = await turnUnder({
      OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${url}/own`,
      OTEL_EXPORTER_OTLP_COMPRESSION: "gzip",
    });
    expect((await Promise.all(Array.from({ length: 40 }, turn))).flat()).toEqual([]);
    expect(spans).toHaveLength(80);
    expect(requests[0]).toMatchObject({ url: "/own", headers: { "content-encoding": "gzip" } });
    expect([requests[0].headers.authorization, globalThis[slot]]).toEqual([undefined, undefined]);
  });

  test.each([
    [{ OTEL_SDK_DISABLED: "TRUE" }],
    [{ OTEL_TRACES_EXPORTER: "none" }],
    [{ OTEL_TRACES_SAMPLER: "always_off" }],
    [{ OTEL_TRACES_SAMPLER: "traceidratio", OTEL_TRACES_SAMPLER_ARG: "0" }],
    [{ TRACEPARENT: `00-${"a".repeat(32)}-${"b".repeat(16)}-00` }],
    [{ OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" }, /"grpc".*http\/protobuf.*4318/],
    [{ OTEL_TRACES_EXPORTER: "console" }, /"console", and Vera supports only otlp/],
    [{ OTEL_TRACES_SAMPLER: "traceidratio", OTEL_TRACES_SAMPLER_ARG: "half" }, /SAMPLER_ARG must be a number/],
    [{ OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: "nonsense" }, /TRACES_ENDPOINT must be an address/],
  ])("send nothing with %o", async (variables, warning) => {
    const { url, requests } = await startCollector();
    const turn = await turnUnder({ OTEL_EXPORTER_OTLP_ENDPOINT: url, ...variables });
    expect([...(await turn()), ...(await turn())]).toEqual(warning ? [expect.stringMatching(warning)] : []);
    expect(requests).toEqual([]);
  });

  test.each([
    ["refuses", (response) => response.writeHead(401).end(), /HTTP status 401/],
    ["hangs", () => {}, /no answer|timed out/],
  ])("give one warning for a collector that %s", async (_, answer, warning) => {
    const { url } = await startCollector(answer);
    const OTEL_EXPORTER_OTLP_TIMEOUT = answer.length > 0 ? "20000" : "50";
    const turn = await turnUnder({ OTEL_EXPORTER_OTLP_ENDPOINT: `${url}/?key=private`, OTEL_EXPORTER_OTLP_TIMEOUT });
    const warnings = [...(await turn()), ...(await turn())];
    expect(warnings).toEqual([expect.stringMatching(warning)]);
    expect(warnings[0]).not.toContain("private");
  });

  test.each([
    [{ OTEL_TRACES_EXPORTER: "console, otlp" }, "http://localhost:4318/v1/traces"],
    [{ OTEL_EXPORTER_OTLP_ENDPOINT: "https://example.invalid/otlp/" }, "https://example.invalid/otlp/v1/traces"],
  ])("name the address, given %o", (variables, address) => {
    expect(exportSettings(variables).url.href).toBe(address);
  });
});
