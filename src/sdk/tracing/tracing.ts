import type { Journal } from "../../journal/journal.ts";
import type { Stop } from "../../journal/records.ts";
import type { Registry, TraceOptions } from "./types.ts";

/** Decides whether a run is traced. It is the only part of tracing that loads while tracing is off. */

/** Every 1.x copy of the API shares this slot. Vera's own copy would ignore what an older one has put there. */
const slot = Symbol.for("opentelemetry.js.api.1");

function asksForExport(env: NodeJS.ProcessEnv): boolean {
  const exporter = env.OTEL_TRACES_EXPORTER?.trim().toLowerCase();
  if (exporter) return exporter !== "none";
  return Boolean(env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT?.trim() || env.OTEL_EXPORTER_OTLP_ENDPOINT?.trim());
}

/** Runs `attempt`, which advances the journal, and makes spans of its records if tracing is on. */
export function traced(journal: Journal, attempt: () => Promise<Stop>, options: TraceOptions): Promise<Stop> {
  const { env } = options;
  const registry = (globalThis as { [slot]?: Registry })[slot] ?? {};
  if (!(registry.trace || asksForExport(env)) || env.OTEL_SDK_DISABLED?.trim().toLowerCase() === "true")
    return attempt();
  return import("./traced-attempt.ts").then(({ traceAttempt }) => traceAttempt(journal, attempt, registry, options));
}
