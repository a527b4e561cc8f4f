import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { byTurn } from "../../src/testing/index.ts";
import { ask, done, shell, workflowFiles } from "../support/chimera.ts";
import { checkout, cli } from "../support/cli.ts";
import { startCollector } from "../support/collector.ts";
import { bash, check, goal, write } from "../support/goal.ts";
import { lacks } from "../support/needs.ts";
import { scratch } from "../support/scratch.ts";
import { goalTree, named, outline } from "../support/spans.ts";

const inOrder = (spans) => spans.toSorted((a, b) => a.start - b.start || a.end - b.end);
const lines = (text) => text.split("\n").sort();

describe("an application with its own SDK", () => {
  const command = [process.execPath, join(checkout, "test/support/traced-host.mjs")];

  test("gets a goal's whole tree, under its own span", async () => {
    const { vera } = await cli({}, { command });
    const { json: spans, stderr } = await vera(goal, check);
    expect(stderr).toBe("");
    expect(outline(inOrder(spans))).toBe(`\nrequest${goalTree().replaceAll("\n", "\n  ")}`);
    expect(new Set(spans.map(({ traceId }) => traceId)).size).toBe(1);
    for (const span of spans.filter(({ name }) => !/request|workflow/.test(name))) {
      const parent = spans.find(({ id }) => id === span.parent);
      expect([span.name, span.start >= parent.start, span.end <= parent.end]).toEqual([span.name, true, true]);
    }
  });

  test("gets a parallel workflow's, with the branches side by side", async () => {
    const branches = { lint: shell("true"), left: ask("Go."), right: ask("Go.") };
    const main = { audit: { type: "parallel", branches, next: "end" }, end: done };
    const both = Promise.withResolvers();
    let calls = 0;
    const worker = () => {
      if (++calls === 2) both.resolve("Done.");
      return both.promise;
    };
    const { vera } = await cli({ worker }, { command, cwd: scratch(workflowFiles({ main })) });
    const { json: spans } = await vera("main");
    expect(outline(spans, { sorted: true })).toBe(`
request
  invoke_workflow main
    step audit
      step left
        invoke_agent left
          chat worker
      step lint
        check (passed)
      step right
        invoke_agent right
          chat worker`);
    const [first, second] = inOrder(named(spans, "chat worker"));
    expect(second.start).toBeLessThanOrEqual(first.end);
  });
});

describe("the command", () => {
  test.each([
    [undefined, "application/x-protobuf"],
    ["http/json", "application/json"],
  ])("exports with the protocol %s", async (protocol, type) => {
    const { url, spans, requests } = await startCollector();
    const [traceId, parent] = ["4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"];
    const { run, env } = await cli({});
    Object.assign(env, {
      OTEL_EXPORTER_OTLP_ENDPOINT: url,
      OTEL_EXPORTER_OTLP_PROTOCOL: protocol,
      OTEL_EXPORTER_OTLP_HEADERS: "authorization=Bearer%20token,x-team=a",
      OTEL_EXPORTER_OTLP_TRACES_HEADERS: "x-team=b",
      OTEL_EXPORTER_OTLP_TIMEOUT: "20000",
      OTEL_SERVICE_NAME: "nightly",
      OTEL_RESOURCE_ATTRIBUTES: "service.name=other,deployment.environment.name=ci",
      OTEL_LOG_LEVEL: "debug",
      TRACEPARENT: `00-${traceId}-${parent}-01`,
    });
    const { json } = await run("--json");
    expect(lines(outline(spans))).toEqual(lines(goalTree()));
    expect(requests[0]).toMatchObject({
      url: "/v1/traces",
      headers: { "content-type": type, authorization: "Bearer token", "x-team": "b" },
    });
    expect(named(spans, "invoke_workflow goal")[0]).toMatchObject({
      traceId,
      parent,
      resource: { "service.name": "nightly", "deployment.environment.name": "ci" },
      attributes: { "vera.run.id": json.runId, "vera.run.input_tokens": json.usage.inputTokens },
    });
    expect(requests.map(({ body }) => body).join()).not.toContain("answer.txt");
  });

  test.each([
    ["cuts the connection", (response) => response.destroy()],
    ["never answers", () => {}],
    ["never stops answering", (response) => void drip(response)],
  ])("completes and exits, with one warning, when the collector %s", async (_, answer) => {
    const { run, env } = await cli({});
    env.OTEL_EXPORTER_OTLP_ENDPOINT = (await startCollector(answer)).url;
    const { code, stderr } = await run();
    expect([code, stderr.match(/Traces did not reach/g)?.length]).toEqual([0, 1]);
  });
});

function drip(response) {
  const timer = setInterval(() => response.write(" "), 100);
  response.on("close", () => clearInterval(timer));
}

test.skipIf(lacks("bwrap")).each([{}, "off"])(
  "with the sandbox %j, no command gets the exporter's headers",
  async (sandbox) => {
    const worker = byTurn([
      bash(sandbox === "off" ? "env" : "env; cat /proc/[0-9]*/environ"),
      write("right\n"),
      "Fixed it.",
    ]);
    const { run, env, provider } = await cli({ worker }, { config: { sandbox } });
    env.OTEL_EXPORTER_OTLP_ENDPOINT = (await startCollector()).url;
    env.OTEL_EXPORTER_OTLP_HEADERS = "authorization=collector-token";
    expect((await run()).code).toBe(0);
    expect(JSON.stringify(provider.requests)).toContain("PATH=");
    expect(JSON.stringify(provider.requests)).not.toContain("collector-token");
  },
);

test("nothing of OpenTelemetry is loaded while tracing is off", async () => {
  const dist = join(checkout, "dist");
  const chunks = readdirSync(dist).filter(
    (name) => name.endsWith(".js") && /gen_ai\.operation|OTLPExporterBase/.test(readFileSync(join(dist, name), "utf8")),
  );
  const loadedWith = async (variables) => {
    const { run, env } = await cli();
    Object.assign(env, { NODE_DEBUG: "esm" }, variables);
    const { stderr } = await run();
    return chunks.filter((name) => stderr.includes(name));
  };
  expect(await loadedWith({})).toEqual([]);
  expect(await loadedWith({ OTEL_EXPORTER_OTLP_ENDPOINT: (await startCollector()).url })).not.toEqual([]);
});
