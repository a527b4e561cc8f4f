import type { AiSdkModel } from "./detect.ts";

/** Settings or metadata, filed under the name of the AI SDK provider that they are for. */
export type ByProvider = Record<string, Record<string, unknown>>;

export interface AiSdkOptions {
  /** The name under which prices and limits are filed. By default it follows from the model's provider. */
  provider?: string | undefined;
  /** Makes the models that a run names besides this one. An AI SDK provider, such as `bedrock`, is such a function. */
  models?: ((id: string) => AiSdkModel) | undefined;
  /** Passed to every call, in place of Vera's own settings of the same name. */
  providerOptions?: ByProvider | undefined;
  /** Whether to set cache marks. By default they are set for Claude. */
  cache?: boolean | undefined;
  /** Keys that the provider was given in code, to be kept out of errors, journals and commands. */
  secrets?: readonly string[] | undefined;
  /** Where the provider's usual key variables are looked up, for the same purpose. The default is `process.env`. */
  env?: NodeJS.ProcessEnv | undefined;
  /** How long the model may stay silent before the try fails. The default is ten minutes. */
  idleTimeoutMs?: number | undefined;
}

/** Joins each provider's fields. Those of `later` win. */
export function merged(earlier: ByProvider | undefined, later: ByProvider | undefined): ByProvider | undefined {
  if (!earlier || !later) return earlier ?? later;
  const joined = Object.entries(later).map(([provider, fields]) => [provider, { ...earlier[provider], ...fields }]);
  return { ...earlier, ...Object.fromEntries(joined) };
}
