import { readFileSync } from "node:fs";
import { parseKeyPairsIntoRecord } from "@opentelemetry/core";
import {
  AlwaysOffSampler,
  AlwaysOnSampler,
  ParentBasedSampler,
  type Sampler,
  TraceIdRatioBasedSampler,
} from "@opentelemetry/sdk-trace";
import { messageOf, UsageError } from "../../base/errors.ts";
import { longestTimerMs } from "../../journal/clock.ts";

/**
 * The standard variables, from a run's own environment. OpenTelemetry's ready-made exporters add what they find in
 * `process.env`, and so could send one collector's token to another.
 */
export interface ExportSettings {
  url: URL;
  protocol: "http/protobuf" | "http/json";
  headers: Record<string, string>;
  compression: "none" | "gzip";
  /** For each export, its retries included, and for the flush that ends an attempt. */
  timeoutMs: number;
  tls: Record<"ca" | "cert" | "key", Buffer | undefined>;
  resource: Record<string, string>;
  sampler: Sampler;
}

/** The standard's ten seconds would be added to every command while a collector hangs. */
const defaultTimeoutMs = 2000;

const wrong = (text: string) => new UsageError("bad_tracing", text);

/** It throws a `UsageError` for a setting that it cannot follow. No message quotes an address or a header. */
export function exportSettings(env: NodeJS.ProcessEnv): ExportSettings {
  const read = (name: string) => env[name]?.trim() || undefined;
  /** The variable for traces, if that is set, or else the one for all signals. */
  const otlp = (suffix: string) => {
    const own = `OTEL_EXPORTER_OTLP_TRACES_${suffix}`;
    return read(own) ? own : `OTEL_EXPORTER_OTLP_${suffix}`;
  };

  function oneOf<const Choice extends string>(name: string, choices: [Choice, ...Choice[]], advice = ""): Choice {
    const value = read(name)?.toLowerCase() ?? choices[0];
    if (choices.includes(value as Choice)) return value as Choice;
    throw wrong(`${name} is "${value}", and Vera supports only ${choices.join(", ")}.${advice}`);
  }

  function numberIn(name: string, usual: number, most: number): number {
    const value = Number(read(name) ?? usual);
    if (value >= 0 && value <= most) return value;
    throw wrong(`${name} must be a number from 0 to ${most}.`);
  }

  function file(name: string): Buffer | undefined {
    const path = read(name);
    try {
      return path === undefined ? undefined : readFileSync(path);
    } catch (error) {
      throw wrong(`${name} cannot be read: ${messageOf(error)}.`);
    }
  }

  function url(): URL {
    const name = otlp("ENDPOINT");
    const given = read(name) ?? "http://localhost:4318";
    if (!/^https?:\/\//i.test(given) || !URL.canParse(given))
      throw wrong(`${name} must be an address that begins with http:// or https://.`);
    const url = new URL(given);
    if (!name.includes("TRACES")) url.pathname = url.pathname.replace(/\/?$/, "/v1/traces");
    return url;
  }

  function sampler(): Sampler {
    const name = oneOf("OTEL_TRACES_SAMPLER", [
      "parentbased_always_on",
      "parentbased_always_off",
      "parentbased_traceidratio",
      "always_on",
      "always_off",
      "traceidratio",
    ]);
    const root = name.endsWith("ratio")
      ? new TraceIdRatioBasedSampler(numberIn("OTEL_TRACES_SAMPLER_ARG", 1, 1))
      : new (name.endsWith("on") ? AlwaysOnSampler : AlwaysOffSampler)();
    return name.startsWith("parentbased") ? new ParentBasedSampler({ root }) : root;
  }

  if (!/(^|,)\s*otlp\s*(,|$)/i.test(env.OTEL_TRACES_EXPORTER ?? "")) oneOf("OTEL_TRACES_EXPORTER", ["otlp"]);
  const resource = parseKeyPairsIntoRecord(read("OTEL_RESOURCE_ATTRIBUTES"));
  return {
    url: url(),
    protocol: oneOf(
      otlp("PROTOCOL"),
      ["http/protobuf", "http/json"],
      " Use the collector's HTTP port, which is usually 4318.",
    ),
    headers: {
      ...parseKeyPairsIntoRecord(read("OTEL_EXPORTER_OTLP_HEADERS")),
      ...parseKeyPairsIntoRecord(read("OTEL_EXPORTER_OTLP_TRACES_HEADERS")),
    },
    compression: oneOf(otlp("COMPRESSION"), ["none", "gzip"]),
    timeoutMs: numberIn(otlp("TIMEOUT"), defaultTimeoutMs, longestTimerMs) || defaultTimeoutMs,
    tls: { ca: file(otlp("CERTIFICATE")), cert: file(otlp("CLIENT_CERTIFICATE")), key: file(otlp("CLIENT_KEY")) },
    resource: { ...resource, "service.name": read("OTEL_SERVICE_NAME") ?? resource["service.name"] ?? "vera" },
    sampler: sampler(),
  };
}
