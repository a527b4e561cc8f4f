import { UsageError } from "../../base/errors.ts";
import { ModelError } from "../model-error.ts";
import { keysIn, presetNamed } from "../presets.ts";
import type { CallOptions, ModelAdapter, ModelReply, ModelRequest } from "../types.ts";
import { type AiSdkModel, type AnyAdapter, isAiSdkModel } from "./detect.ts";
import { hostOf } from "./hosts.ts";
import type { AiSdkOptions } from "./options.ts";

function checked(model: unknown): AiSdkModel {
  if (isAiSdkModel(model)) return model;
  throw new UsageError(
    "bad_adapter",
    'Expected an AI SDK language model of specification v2, v3 or v4, such as bedrock("model-id"). ' +
      "A provider, a model's name and a model from before AI SDK 5 do not work.",
  );
}

/** Any AI SDK language model as an adapter. The code that calls it is loaded by the first call. */
export class AiSdkAdapter implements ModelAdapter {
  readonly provider: string;
  readonly defaultModel: string;
  readonly pricedAs: string | undefined;
  readonly #model: AiSdkModel;
  readonly #options: AiSdkOptions;
  readonly #secrets: string[];

  constructor(model: AiSdkModel, options: AiSdkOptions = {}) {
    const host = hostOf(checked(model).provider);
    const env = options.env ?? process.env;
    const preset = presetNamed(host.name);
    this.provider = options.provider ?? host.name;
    this.defaultModel = model.modelId;
    this.pricedAs = host.pricedAs;
    this.#model = model;
    this.#options = options;
    this.#secrets = [
      ...(options.secrets ?? []),
      ...host.keyVariables.flatMap((variable) => env[variable]?.trim() || []),
      ...(preset ? keysIn(env, preset).map(({ key }) => key) : []),
    ];
  }

  secrets(): string[] {
    return [...new Set(this.#secrets)];
  }

  async complete(request: ModelRequest, options: CallOptions = {}): Promise<ModelReply> {
    const model = this.#modelNamed(request.model);
    const { callModel } = await import("./call.ts");
    return callModel(model, request, { ...this.#options, ...options, provider: this.provider, secrets: this.#secrets });
  }

  #modelNamed(id: string): AiSdkModel {
    if (id === this.defaultModel) return this.#model;
    if (this.#options.models) return checked(this.#options.models(id));
    throw new ModelError(
      "invalid_request",
      `The run asks for "${id}", but its AI SDK model is "${this.defaultModel}". ` +
        "To reach others, use new AiSdkAdapter(model, { models: provider }).",
    );
  }
}

/** Wraps a bare AI SDK model. Anything else that is no adapter is refused there. */
export const toAdapter = (given: AnyAdapter, env?: NodeJS.ProcessEnv): ModelAdapter =>
  typeof (given as Partial<ModelAdapter>).complete === "function"
    ? (given as ModelAdapter)
    : new AiSdkAdapter(given as AiSdkModel, { env });
