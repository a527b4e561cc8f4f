import { UsageError } from "../base/errors.ts";
import { ModelError } from "./model-error.ts";
import { keysIn, type Preset } from "./presets.ts";
import type { CallOptions, ModelAdapter, ModelReply, ModelRequest } from "./types.ts";
import type { Endpoint } from "./wire/endpoint.ts";

/** What is left out comes from the provider's usual variables, then from its preset. */
export interface AdapterOptions {
  apiKey?: string | undefined;
  baseUrl?: string | undefined;
  /** The model to use where none is named. */
  model?: string | undefined;
  /** The name under which prices, limits and stored reasoning are filed. */
  provider?: string | undefined;
  /** Sent with every request, in place of Vera's own headers of the same name. */
  headers?: Record<string, string> | undefined;
  /** Where the variables are read. The default is `process.env`. */
  env?: NodeJS.ProcessEnv | undefined;
  /** How long the server may stay silent before the try fails. The default is ten minutes. */
  idleTimeoutMs?: number | undefined;
}

const protocols = {
  anthropic: () => import("./anthropic/protocol.ts"),
  "openai-responses": () => import("./openai-responses/protocol.ts"),
  "openai-chat": () => import("./openai-chat/protocol.ts"),
};

const credentialHeader = /auth|key|token|secret/;

function parseBaseUrl(provider: string, text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol === "https:" || url?.protocol === "http:") return url;
  throw new UsageError("bad_base_url", `The base URL of ${provider} must be a full http:// or https:// address.`);
}

function headersFor(preset: Preset, options: AdapterOptions, env: NodeJS.ProcessEnv): Record<string, string> {
  const key = options.apiKey?.trim() || keysIn(env, preset)[0]?.key;
  const headers: Record<string, string> = key ? { authorization: `Bearer ${key}` } : {};
  for (const [name, variable] of Object.entries(preset.headerVariables ?? {})) {
    if (env[variable]) headers[name] = env[variable];
  }
  for (const [name, value] of Object.entries(options.headers ?? {})) headers[name.toLowerCase()] = value;
  return headers;
}

/** A provider reached over HTTP. Its protocol is loaded by the first call, and its keys show in no property. */
export class HttpAdapter implements ModelAdapter {
  readonly provider: string;
  readonly defaultModel: string | undefined;
  readonly defaultIsPreset: boolean;
  /** What to tell the user, where a key is needed and there is none. */
  readonly missingKey: string | undefined;
  readonly #preset: Preset;
  readonly #endpoint: Endpoint;
  #client: Promise<ModelAdapter["complete"]> | undefined;

  constructor(preset: Preset, options: AdapterOptions) {
    const env = options.env ?? process.env;
    const provider = options.provider ?? preset.name;
    const baseUrl = options.baseUrl || (preset.baseUrlVariable && env[preset.baseUrlVariable]) || preset.baseUrl;
    const headers = headersFor(preset, options, env);
    const secrets = Object.entries(headers)
      .filter(([name, value]) => credentialHeader.test(name) && value)
      .map(([, value]) => value.replace(/^(Bearer|Basic) /, ""));

    this.provider = provider;
    this.defaultModel = options.model ?? preset.defaultModel;
    this.defaultIsPreset = options.model === undefined;
    if (secrets.length === 0 && !preset.keyOptional) {
      this.missingKey = `There is no API key for ${provider}. Set ${preset.keyVariables[0]}.`;
    }
    this.#preset = preset;
    this.#endpoint = {
      provider,
      dialect: preset.dialect ?? "compatible",
      baseUrl: parseBaseUrl(provider, baseUrl),
      headers,
      secrets,
      keySource: options.apiKey ? "the adapter's apiKey" : (keysIn(env, preset)[0]?.variable ?? "the provider's key"),
      idleTimeoutMs: options.idleTimeoutMs ?? 600_000,
    };
  }

  secrets(): string[] {
    return [...this.#endpoint.secrets];
  }

  async complete(request: ModelRequest, options?: CallOptions): Promise<ModelReply> {
    if (this.missingKey) throw new ModelError("auth", this.missingKey);
    this.#client ??= Promise.all([import("./wire/client.ts"), protocols[this.#preset.api]()]).then(
      ([{ createClient }, { protocol }]) => createClient(protocol, this.#endpoint),
    );
    return (await this.#client)(request, options);
  }
}
