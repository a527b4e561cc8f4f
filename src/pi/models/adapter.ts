import { randomUUID } from "node:crypto";
import type * as Pi from "@earendil-works/pi-ai";
import { clampThinkingLevel } from "@earendil-works/pi-ai";
import type { ModelRegistry } from "@earendil-works/pi-coding-agent";
import type { CallOptions, Effort, ModelAdapter, ModelReply, ModelRequest } from "../../models/types.ts";
import { presentable } from "../../models/wire/failure.ts";
import { withEffort } from "../../models/wire/reply.ts";
import { toPiContext } from "./messages.ts";
import { failureOf, replyOf, usageOf } from "./reply.ts";

export type PiModel = Pi.Model<Pi.Api>;

/** What pi lends to the runs that one tool call starts. */
export interface Loan {
  registry: ModelRegistry;
  /** For a step that names no effort. */
  thinkingLevel: Pi.ModelThinkingLevel;
  /** Gets each reply that used tokens, failed ones included. */
  onSpent?: ((reply: Pi.AssistantMessage) => void) | undefined;
}

/** The least that holds both a thinking budget and an answer, as pi divides them. */
const leastWithThinking = 2048;

const levelOf = (effort: Effort): Pi.ModelThinkingLevel => (effort === "none" ? "off" : effort);
const effortOf = (level: Pi.ModelThinkingLevel): Effort | undefined =>
  level === "off" ? "none" : level === "minimal" ? undefined : level;

/** Calls one model through pi, which finds the credentials anew for each request. */
export function piAdapter(loan: Loan, model: PiModel, secrets: () => Promise<string[]>): ModelAdapter {
  const { provider } = model;
  // Not that of pi's own conversation, whose place in a provider's cache these requests would take.
  const sessionId = randomUUID();

  async function complete(request: ModelRequest, { signal, onStart, onDelta }: CallOptions = {}): Promise<ModelReply> {
    signal?.throwIfAborted();
    const level = clampThinkingLevel(model, request.effort ? levelOf(request.effort) : loan.thinkingLevel);
    // pi adds a thinking budget to the limit, up to the model's own, which would pass what the run has reserved.
    const capped = { ...model, maxTokens: Math.max(request.maxOutputTokens, leastWithThinking) };
    let response: Pi.ProviderResponse | undefined;
    const stream = loan.registry.streamSimple(capped, toPiContext(request), {
      signal,
      sessionId,
      reasoning: level === "off" ? undefined : level,
      maxTokens: request.maxOutputTokens,
      toolChoice: request.tools.length > 0 ? request.toolChoice : undefined,
      // Vera retries, within the budget and on the record. Each request stands alone, and leaves no socket open.
      maxRetries: 0,
      disableContinuation: true,
      transport: "sse",
      onResponse(received) {
        response = received;
      },
    });
    for await (const event of stream) {
      if (event.type === "start") onStart?.();
      if (event.type === "text_delta") onDelta?.({ type: "text", delta: event.delta });
      if (event.type === "thinking_delta") onDelta?.({ type: "reasoning", delta: event.delta });
    }
    const message = await stream.result();
    signal?.throwIfAborted();
    const usage = usageOf(message);
    if (usage) loan.onSpent?.(message);
    const reply = replyOf(message);
    if (reply) return withEffort(reply, request.effort, effortOf(level));
    const sender = { provider, secrets: await secrets(), keySource: `pi's credentials for ${provider} (/login)` };
    throw presentable(failureOf(message, response), sender, model.id, usage);
  }

  return { provider, complete };
}
