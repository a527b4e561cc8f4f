import { messageOf } from "../base/errors.ts";
import type { ApprovalRequest } from "../sdk/approvals.ts";
import type { HarnessOptions } from "../sdk/goal-options.ts";
import { HarnessRuntime } from "../sdk/harness-runtime.ts";
import type { RunSummary } from "../sdk/run-summary.ts";
import { closing, question } from "./closing.ts";
import { exitCodes } from "./exit-codes.ts";
import { commandLine, type Invocation } from "./invocation.ts";
import { tell } from "./story.ts";
import { canAsk, interruptible, isLive, progress, result, resultAsJson } from "./terminal.ts";

/** Prints how a run stands, and gives the exit code for that. */
export function conclude({ flags }: Invocation, run: RunSummary<unknown>): number {
  if (flags.json) resultAsJson(run);
  else result(`\n${closing(run)}`);
  return exitCodes[run.status];
}

/** Works on a run in this process: shows its progress, asks in place, and stops cleanly on Ctrl-C. */
export function drive(
  call: Invocation,
  work: (runtime: HarnessRuntime, signal: AbortSignal) => Promise<RunSummary>,
): Promise<number> {
  return interruptible(async (interrupt) => {
    const checklist = isLive ? new (await import("./checklist.ts")).Checklist() : undefined;
    let runId: string | undefined;
    /** While a question is on the screen, lines wait here. */
    let deferred: string[] | undefined;
    let lastQuestion: Promise<unknown> = Promise.resolve();

    const print = (line: string) =>
      deferred ? deferred.push(line) : checklist ? checklist.print(line) : progress(line);
    const onEvent: HarnessOptions["onEvent"] = (event) => {
      if (event.type === "attempt") runId = event.runId;
      checklist?.note(event);
      const line = tell(event);
      if (line) print(line);
    };

    async function askInPlace(request: ApprovalRequest) {
      const { askApproval } = await import("./prompts.ts");
      if (request.signal.aborted) return undefined;
      checklist?.hide();
      deferred = [];
      const answer = await askApproval(`\n${question(request)}`, request.signal);
      deferred.forEach(progress);
      deferred = undefined;
      // A prompt takes Ctrl-C as a key, so no signal comes of it.
      if (!answer && !request.signal.aborted) interrupt.abort();
      checklist?.show();
      return answer;
    }
    const onApproval = (request: ApprovalRequest) => {
      const asked = lastQuestion.then(() => askInPlace(request));
      lastQuestion = asked;
      return asked;
    };

    const runtime = new HarnessRuntime({ ...call.options, onEvent, onApproval: canAsk ? onApproval : undefined });
    checklist?.show();
    const run = await work(runtime, interrupt.signal)
      .catch((error) => {
        if (runId && error instanceof Error)
          error.message = `${messageOf(error)}\nResume:   ${commandLine(`resume ${runId}`)}`;
        throw error;
      })
      .finally(async () => {
        await lastQuestion.catch(() => {});
        checklist?.hide();
      });
    if (call.flags.json && run.status === "interrupted") progress(`Resume:   ${commandLine(`resume ${run.runId}`)}`);
    return conclude(call, run);
  });
}
