// An application with OpenTelemetry of its own. It runs a goal or a workflow inside a span, and prints all spans.
import { context, trace } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import { InMemorySpanExporter, SimpleSpanProcessor, TracerProvider } from "@opentelemetry/sdk-trace";
import { plain } from "./spans.ts";

const { ChimeraRuntime, HarnessRuntime } = await import(new URL("../../dist/index.js", import.meta.url));

const exporter = new InMemorySpanExporter();
trace.setGlobalTracerProvider(new TracerProvider({ spanProcessors: [new SimpleSpanProcessor({ exporter })] }));
context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());

const [subject, check] = process.argv.slice(2);
const runtime = check ? new HarnessRuntime({ checks: [check] }) : new ChimeraRuntime({});
await trace.getTracer("application").startActiveSpan("request", async (span) => {
  await runtime.run(subject);
  span.end();
});
process.stdout.write(JSON.stringify(exporter.getFinishedSpans().map(plain)));
