import type { ServerContext } from "@modelcontextprotocol/server";
import { oneLine } from "../base/text.ts";
import type { RunEvent } from "../sdk/events.ts";
import type { Listener } from "../sdk/front-desk/following.ts";

/** Puts an event into words, if it is worth telling. */
export type Narrator = (event: RunEvent) => string | undefined;

/** Some clients put off their time-out for as long as progress comes. */
const heartbeatMs = 5000;
const mostAtOnce = 20;

/** Tells a request that has a progress token what its run does. The total is not known, so `progress` only counts. */
export function progressTo({ mcpReq: request }: ServerContext, narrate: Narrator): Listener["onNews"] {
  const progressToken = request._meta?.progressToken;
  if (progressToken === undefined) return undefined;
  let progress = 0;
  let toldAt = 0;
  return (events, { runId, status }) => {
    const lines = events.flatMap((event) => narrate(event) ?? []).slice(-mostAtOnce);
    if (Date.now() - toldAt >= heartbeatMs && (progress === 0 || lines.length === 0))
      lines.unshift(`Run ${runId} is ${status}.`);
    for (const line of lines) {
      toldAt = Date.now();
      const params = { progressToken, progress: ++progress, message: oneLine(line, 300) };
      // It fails only once the client has gone, which the transport reports.
      request.notify({ method: "notifications/progress", params }).catch(() => {});
    }
  };
}
