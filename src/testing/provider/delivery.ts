import type { ServerResponse } from "node:http";
import { firstHalf } from "../draft.ts";
import type { Fault } from "../script.ts";
import type { Frame, Protocol, Rendering } from "./protocol.ts";
import type { Problem } from "./refusal.ts";

const json = { "content-type": "application/json" };

export function sendProblem(response: ServerResponse, protocol: Protocol, problem: Problem, retryAfterMs?: number) {
  if (retryAfterMs !== undefined) {
    response.setHeader("retry-after", Math.ceil(retryAfterMs / 1000));
    if (retryAfterMs % 1000 !== 0) response.setHeader("retry-after-ms", retryAfterMs);
  }
  response.writeHead(problem.status, json).end(JSON.stringify(protocol.errorBody(problem)));
}

/** The error that a fault reports inside a stream. Without a stream it becomes the response's status. */
export function streamProblem({ faults }: Protocol, fault: Fault | undefined): Problem | undefined {
  if (fault === "overloaded_in_stream") return faults.overloaded;
  return fault === "quota_in_stream" ? faults.quota : undefined;
}

const breaksOff = (fault: Fault | undefined) => fault !== undefined && fault !== "failed_stop";

function finish(response: ServerResponse, fault: Fault | undefined) {
  // The empty write calls back once all that came before it has left.
  if (fault === "reset") response.write("", () => response.destroy());
  else if (fault !== "hang") response.end();
}

export function sendBody(response: ServerResponse, { body }: Rendering, fault: Fault | undefined) {
  const text = JSON.stringify(body);
  response.writeHead(200, json).write(breaksOff(fault) ? text.slice(0, text.length / 2) : text);
  finish(response, fault);
}

function beforeBreak(rendering: Rendering): Frame[] {
  const frames = rendering.frames();
  const last = firstHalf(frames.filter(({ delta }) => delta)).at(-1);
  return frames.slice(0, last ? frames.indexOf(last) + 1 : rendering.openingFrames);
}

export function sendStream(response: ServerResponse, rendering: Rendering, fault?: Fault, problem?: Problem) {
  const frames = breaksOff(fault) ? beforeBreak(rendering) : rendering.frames();
  if (problem) frames.push(...rendering.errorFrames(problem, frames.length));
  response.writeHead(200, { "content-type": "text/event-stream; charset=utf-8", "cache-control": "no-cache" });
  for (const { text } of frames) response.write(text);
  finish(response, fault);
}
