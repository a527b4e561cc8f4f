import type { Protocol } from "../wire/protocol.ts";
import { reader } from "./reply.ts";
import { layout } from "./request.ts";

export const protocol: Protocol = { path: (base) => `${base}/chat/completions`, layout, reader };
