import type { ChatDialectName } from "../presets.ts";

/** One provider's server, with everything settled from options, variables and its preset. */
export interface Endpoint {
  provider: string;
  dialect: ChatDialectName;
  baseUrl: URL;
  headers: Record<string, string>;
  secrets: readonly string[];
  /** Where the key came from, for the message that says it was refused. */
  keySource: string;
  idleTimeoutMs: number;
}
