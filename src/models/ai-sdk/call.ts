import { ModelError } from "../model-error.ts";
import { toolSchema } from "../schema/tool-schema.ts";
import { typedOutput } from "../schema/typed-output.ts";
import type { CallOptions, ModelReply, ModelRequest } from "../types.ts";
import { presentable } from "../wire/failure.ts";
import { isRecord } from "../wire/json.ts";
import { withEffort } from "../wire/reply.ts";
import type { AiSdkModel } from "./detect.ts";
import { cacheMark, dialectFor } from "./dialect.ts";
import { classify } from "./failure.ts";
import { type AiSdkOptions, merged } from "./options.ts";
import { nativeOwner, promptFor } from "./prompt.ts";
import { ReplyReader } from "./reply.ts";
import type { StreamPart } from "./stream-parts.ts";

type Options = AiSdkOptions & CallOptions & { provider: string; secrets: readonly string[] };

function prepare(model: AiSdkModel, request: ModelRequest, options: Options) {
  const dialect = dialectFor(model, request);
  // A provider may drop a response format with no more than a warning, so the prompt always states the schema.
  const { system, schema, restore } = typedOutput(request, dialect.schemas, true);
  const mark = (options.cache ?? dialect.needsMarks) ? cacheMark(model) : undefined;
  const tools = request.tools.map(({ name, description, inputSchema }) => ({
    type: "function",
    name,
    description,
    inputSchema: toolSchema(inputSchema),
    ...dialect.toolFields,
  }));
  const settings = {
    prompt: promptFor(model, system, request.messages, mark),
    maxOutputTokens: request.maxOutputTokens - (dialect.thinkingBudget ?? 0),
    ...(tools.length > 0 && { tools, toolChoice: { type: request.toolChoice ?? "auto" } }),
    ...(schema && { responseFormat: { type: "json", name: "reply", schema } }),
    ...(dialect.reasoning && { reasoning: dialect.reasoning }),
    providerOptions: merged(dialect.providerOptions, options.providerOptions),
  };
  return { settings, restore, effort: dialect.effort };
}

/** The parts of one response. Only the provider's failures are classified, never those of whoever reads the parts. */
async function* partsOf(model: AiSdkModel, settings: object, abortSignal: AbortSignal): AsyncGenerator<StreamPart> {
  let streaming = false;
  let lastEvent: unknown;
  try {
    const { stream } = await model.doStream({ ...settings, abortSignal, includeRawChunks: true } as never);
    streaming = true;
    for await (const part of stream as AsyncIterable<StreamPart>) {
      // The server's own event keeps details that a package drops, such as those that tell a quota from a rate limit.
      if (part.type === "error") throw isRecord(lastEvent) && lastEvent.error ? lastEvent : part.error;
      if (part.type === "raw") lastEvent = part.rawValue;
      else yield part;
    }
  } catch (error) {
    throw classify(error, streaming);
  }
}

/** Makes one try. */
export async function callModel(model: AiSdkModel, request: ModelRequest, options: Options): Promise<ModelReply> {
  const { signal, onStart, onDelta, idleTimeoutMs = 600_000 } = options;
  signal?.throwIfAborted();
  const { settings, restore = (text: string) => text, effort } = prepare(model, request, options);
  const reader = new ReplyReader({
    provider: nativeOwner(model),
    model: request.model,
    emit: (type, delta) => delta && onDelta?.({ type, delta }),
    restore,
  });

  const stop = new AbortController();
  const abort = () => stop.abort(signal?.reason);
  const silence = () =>
    stop.abort(
      new ModelError("transient", `The model sent nothing for ${idleTimeoutMs / 1000} s.`, { mayBeBilled: true }),
    );
  const timer = setTimeout(silence, idleTimeoutMs);
  signal?.addEventListener("abort", abort);

  async function read(): Promise<ModelReply> {
    let started = false;
    for await (const part of partsOf(model, settings, stop.signal)) {
      stop.signal.throwIfAborted();
      timer.refresh();
      // `stream-start` comes from the provider's package, before the server has said anything.
      if (!started && part.type !== "stream-start") {
        started = true;
        onStart?.();
      }
      reader.read(part);
    }
    return withEffort(reader.reply(request.maxOutputTokens), request.effort, reader.effortIgnored ? undefined : effort);
  }

  try {
    // A provider that ignores the signal must not hold up the run.
    return await new Promise((resolve, reject) => {
      stop.signal.addEventListener("abort", () => reject(stop.signal.reason));
      read().then(resolve, reject);
    });
  } catch (error) {
    stop.abort();
    if (signal?.aborted || !(error instanceof ModelError)) throw error;
    const source = { ...options, keySource: "the credentials of the AI SDK provider" };
    throw presentable(error, source, request.model, reader.usage());
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
  }
}
