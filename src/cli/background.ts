import { spawn } from "node:child_process";
import { once } from "node:events";
import type { RunEvent } from "../sdk/events.ts";
import { Runs } from "../sdk/runs.ts";
import { exitCodes } from "./exit-codes.ts";
import { commandLine, type Invocation } from "./invocation.ts";
import { result, resultAsJson } from "./terminal.ts";

export const mustDetach = ({ flags }: Invocation): boolean => flags.background === true && !flags.detached;

/**
 * `--background` runs the same command again as a process of its own. That one's output is passed on until its run is
 * queued or going, so a mistake shows here, with its exit code.
 */
export async function detach({ flags, options }: Invocation): Promise<number> {
  const [script = "", ...args] = process.argv.slice(1);
  const child = spawn(process.execPath, [...process.execArgv, script, "--detached", ...args], {
    detached: true,
    stdio: ["ignore", "pipe", "pipe", "ipc"],
  });
  child.stdout?.pipe(process.stdout);
  child.stderr?.pipe(process.stderr);
  const [news] = await Promise.race([once(child, "message"), once(child, "close")]);
  if (typeof news !== "string") return news ?? exitCodes.failed;

  const { runs, runId } = await Runs.find(news, options);
  const run = await runs.get(runId);
  for (const stream of [child.stdout, child.stderr]) stream?.destroy();
  if (child.connected) child.disconnect();
  child.unref();
  if (flags.json) resultAsJson(run);
  else {
    result(`Run ${runId} is ${run.status} in the background.\n`);
    result(`Watch:    ${commandLine(`show ${runId} --follow`)}\nCancel:   ${commandLine(`cancel ${runId}`)}`);
  }
  return 0;
}

/** For the detached process. Given each event, it says whether there is still a terminal to tell. */
export function handOver(): (event?: RunEvent) => boolean {
  let runId: string | undefined;
  let detached = false;
  return (event) => {
    if (event?.type === "attempt") runId = event.runId;
    if (event?.type === "queue" && !detached) {
      detached = true;
      // The command that waits for this may have been stopped meanwhile.
      process.send?.(runId, () => {});
    }
    return !detached;
  };
}
