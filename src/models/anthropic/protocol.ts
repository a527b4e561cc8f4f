import type { Protocol } from "../wire/protocol.ts";
import { reader } from "./reply.ts";
import { layout } from "./request.ts";

export const protocol: Protocol = {
  // Anthropic's base URL has no version, but people add one by analogy with OpenAI's.
  path: (base) => `${base.replace(/\/v1$/, "")}/v1/messages`,
  headers: { "anthropic-version": "2026-10-21" },
  layout,
  reader,
};
