import { type Context, defaultTextMapGetter, ROOT_CONTEXT, trace } from "@opentelemetry/api";
import manifest from "../../../package.json" with { type: "json" };
import { messageOf } from "../../base/errors.ts";
import type { Journal } from "../../journal/journal.ts";
import type { Stop } from "../../journal/records.ts";
import { contentFor } from "./content.ts";
import { RunSpans } from "./run-spans.ts";
import { callerOf } from "./turn-spans.ts";
import type { Registry, TraceOptions } from "./types.ts";

/** The application's active span, or else the one that the process was started under. */
async function surroundings({ context }: Registry, env: NodeJS.ProcessEnv): Promise<Context> {
  const active = context?.active() ?? ROOT_CONTEXT;
  if (trace.getSpan(active) || !env.TRACEPARENT) return active;
  const { W3CTraceContextPropagator } = await import("@opentelemetry/core");
  const carrier = { traceparent: env.TRACEPARENT, tracestate: env.TRACESTATE };
  return new W3CTraceContextPropagator().extract(active, carrier, defaultTextMapGetter);
}

export async function traceAttempt(
  journal: Journal,
  attempt: () => Promise<Stop>,
  registry: Registry,
  { env, redact, warn, agent }: TraceOptions,
): Promise<Stop> {
  const parent = callerOf(journal.runId) ?? (await surroundings(registry, env));
  const collector = registry.trace ? undefined : (await import("./collector.ts")).collectorFor(env, warn);
  const provider = registry.trace ?? collector?.provider;
  if (!provider) return attempt();

  let warned = false;
  // The application's samplers and processors run in here, and a fault in one must not reach the journal.
  const guarded = <T>(work: () => T): T | undefined => {
    try {
      return work();
    } catch (error) {
      if (!warned) warn(`Tracing failed, and the run goes on: ${messageOf(error)}`);
      warned = true;
      return undefined;
    }
  };
  const spans = guarded(() => {
    const tracer = provider.getTracer(manifest.name, manifest.version);
    return new RunSpans(journal, { tracer, parent, agent, content: contentFor(env, redact) });
  });
  if (!spans) return attempt();

  journal.observe((record) => guarded(() => spans.apply(record)));
  try {
    return await (registry.context?.with(spans.context, attempt) ?? attempt());
  } finally {
    guarded(() => spans.close());
    // A run that a tool call is waiting for leaves the flush, and any warning, to the run that made the call.
    if (!callerOf(journal.runId)) await collector?.flush(warn);
  }
}
