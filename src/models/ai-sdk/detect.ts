import type { ModelAdapter } from "../types.ts";
import { isRecord } from "../wire/json.ts";

const versions = ["v2", "v3", "v4"] as const;

/** A language model from an AI SDK provider, such as `bedrock("…")`. Only its shape counts, so no package is needed. */
export interface AiSdkModel {
  readonly specificationVersion: (typeof versions)[number];
  readonly provider: string;
  readonly modelId: string;
  doStream(options: never): PromiseLike<{ stream: unknown }>;
}

/** What an `adapter` option takes. */
export type AnyAdapter = ModelAdapter | AiSdkModel;

export const isAiSdkModel = (value: unknown): value is AiSdkModel =>
  isRecord(value) &&
  versions.some((version) => version === value.specificationVersion) &&
  typeof value.provider === "string" &&
  typeof value.modelId === "string" &&
  typeof value.doStream === "function";
