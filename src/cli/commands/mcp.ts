import manifest from "../../../package.json" with { type: "json" };
import { serveMcp } from "../../mcp/server.ts";
import { continueDetached } from "../background.ts";
import type { Invocation } from "../invocation.ts";
import { tell, warning } from "../story.ts";
import { interruptible, progress } from "../terminal.ts";

export async function mcp({ options }: Invocation): Promise<number> {
  if (process.stdin.isTTY)
    progress("This command is for an MCP client to start. It is waiting for one; Ctrl-C ends it.");
  // A client may send this more than once, and the runs are to be handed over first.
  process.on("SIGTERM", () => {});
  await interruptible(({ signal }) =>
    serveMcp({
      settings: options,
      version: manifest.version,
      narrate: tell,
      handOver: (runId) => continueDetached(runId, options),
      onProblem: (text) => progress(warning(text)),
      signal,
    }),
  );
  return 0;
}
