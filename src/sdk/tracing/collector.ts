import type { Agent } from "node:http";
import { OTLPExporterBase } from "@opentelemetry/otlp-exporter-base";
import { createOtlpHttpExportDelegate, httpAgentFactoryFromOptions } from "@opentelemetry/otlp-exporter-base/node-http";
import {
  JsonTraceSerializer,
  ProtobufTraceSerializer,
  TraceExporterMetricsHelper,
} from "@opentelemetry/otlp-transformer";
import { defaultResource, resourceFromAttributes } from "@opentelemetry/resources";
import { BatchSpanProcessor, type SpanExporter, TracerProvider } from "@opentelemetry/sdk-trace";
import { codeOf, messageOf } from "../../base/errors.ts";
import { oneLine } from "../../base/text.ts";
import { type ExportSettings, exportSettings } from "./export-settings.ts";

type Warn = (text: string) => void;

const encodings = {
  "http/protobuf": { type: "application/x-protobuf", serializer: ProtobufTraceSerializer },
  "http/json": { type: "application/json", serializer: JsonTraceSerializer },
};

/** A workflow's steps can end far faster than one batch at a time is sent. */
const maxQueueSize = 32_768;
/** With content, a batch of this size stays under the 4 MiB that many collectors take. */
const maxExportBatchSize = 100;

/** OpenTelemetry's SDK, sending to one OTLP endpoint. Nothing of it is registered globally. */
class Collector {
  readonly provider: TracerProvider;
  readonly #settings: ExportSettings;
  readonly #exporter: Required<SpanExporter>;
  readonly #processor: BatchSpanProcessor;
  #agent: Agent | undefined;
  /** Why spans were lost since the last flush. */
  #loss: string | undefined;
  /** Its loss has been reported, and nothing has got through since. */
  #down = false;
  #sending: Promise<unknown> = Promise.resolve();
  #next: Promise<unknown> | undefined;

  constructor(settings: ExportSettings) {
    const { url, protocol, headers, compression, timeoutMs, tls, resource, sampler } = settings;
    const { type, serializer } = encodings[protocol];
    const transport = {
      url: url.href,
      headers: async () => ({ ...headers, "Content-Type": type }),
      compression,
      timeoutMillis: timeoutMs,
      concurrencyLimit: Infinity,
      agentFactory: async (scheme: string) => {
        this.#agent = await httpAgentFactoryFromOptions({ keepAlive: true, ...tls })(scheme);
        return this.#agent;
      },
    };
    this.#settings = settings;
    this.#exporter = new OTLPExporterBase(
      createOtlpHttpExportDelegate(
        transport,
        serializer,
        "otlp_http_span_exporter",
        TraceExporterMetricsHelper,
        undefined,
      ),
    );
    const exporter: SpanExporter = {
      export: (spans, done) =>
        this.#exporter.export(spans, (result) => {
          if (result.error) this.#loss = describe(result.error);
          else this.#down = false;
          done(result);
        }),
      shutdown: () => this.#exporter.shutdown(),
    };
    this.#processor = new BatchSpanProcessor({ exporter, maxQueueSize, maxExportBatchSize });
    this.provider = new TracerProvider({
      resource: defaultResource().merge(resourceFromAttributes(resource)),
      sampler,
      spanProcessors: [this.#processor],
    });
  }

  /** Sends the spans that have ended. It never rejects, and it does not wait for a collector that is known to be down. */
  async flush(warn: Warn): Promise<void> {
    const sent = this.#send();
    if (!this.#down) await sent;
    const loss = this.#loss;
    this.#loss = undefined;
    if (loss === undefined || this.#down) return;
    this.#down = true;
    warn(`Traces did not reach ${this.#settings.url.origin}: ${loss}. Check the collector and OTEL_EXPORTER_OTLP_*.`);
  }

  /** Runs that end during one send share the next. */
  #send(): Promise<unknown> {
    this.#next ??= this.#sending.then(() => {
      this.#next = undefined;
      this.#sending = this.#drain();
      return this.#sending;
    });
    return this.#next;
  }

  #drain(): Promise<void> {
    const { timeoutMs } = this.#settings;
    return new Promise((resolve) => {
      // The exporter's own limit is on silence, which a slow answer never reaches.
      const timer = setTimeout(() => {
        this.#loss ??= `no answer within ${timeoutMs} ms`;
        this.#agent?.destroy();
        resolve();
      }, timeoutMs);
      Promise.allSettled([this.#processor.forceFlush(), this.#exporter.forceFlush()]).then(() => {
        clearTimeout(timer);
        resolve();
      });
    });
  }
}

const describe = (error: Error) =>
  typeof codeOf(error) === "number"
    ? `HTTP status ${codeOf(error)}`
    : (codeOf(error) ?? oneLine(messageOf(error), 200));

/** By their settings, so that the runs of one process share a connection, and a mistake is named once. */
const collectors = new Map<string, Collector | undefined>();

/** Undefined where the settings cannot be followed. */
export function collectorFor(env: NodeJS.ProcessEnv, warn: Warn): Collector | undefined {
  const key = JSON.stringify(Object.keys(env).flatMap((name) => (name.startsWith("OTEL_") ? [name, env[name]] : [])));
  if (!collectors.has(key)) {
    try {
      collectors.set(key, new Collector(exportSettings(env)));
    } catch (error) {
      collectors.set(key, undefined);
      warn(`Tracing is off. ${messageOf(error)}`);
    }
  }
  return collectors.get(key);
}
