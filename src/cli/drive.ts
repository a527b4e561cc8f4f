import { messageOf } from "../base/errors.ts";
import type { ApprovalRequest, OnApproval } from "../sdk/approvals.ts";
import type { HarnessOptions } from "../sdk/goal-options.ts";
import type { RunSummary } from "../sdk/run-summary.ts";
import { detach, handOver, mustDetach } from "./background.ts";
import { closing, question } from "./closing.ts";
import { exitCodes } from "./exit-codes.ts";
import { commandLine, type Invocation } from "./invocation.ts";
import { tell } from "./story.ts";
import { canAsk, interruptible, isLive, progress, result, resultAsJson, resultAsLine } from "./terminal.ts";

/** Prints how a run stands, and gives the exit code for that. */
export function conclude({ flags }: Invocation, run: RunSummary<unknown>): number {
  if (flags.events && flags.json) resultAsLine(run);
  else if (flags.json) resultAsJson(run);
  else (flags.events ? progress : result)(`\n${closing(run)}`);
  return exitCodes[run.status];
}

type Work = (
  options: HarnessOptions,
  control: { signal: AbortSignal; background: boolean | undefined },
) => Promise<RunSummary<unknown>>;

/** `drive` for a new run. It first offers to trust a config that would be held back. */
export async function start(call: Invocation, work: Work): Promise<number> {
  const offers = canAsk && !call.flags.unattended;
  if (offers && !(await (await import("./commands/trust.ts")).offerTrust(call))) return exitCodes.interrupted;
  return drive(call, work);
}

const askWithPrompts: OnApproval = async (request) =>
  (await import("./prompts.ts")).askApproval(`\n${question(request)}`, request.signal);

/** Works on a run in this process: shows its progress, asks in place, and stops cleanly on Ctrl-C. */
export function drive(call: Invocation, work: Work, ask: OnApproval = askWithPrompts): Promise<number> {
  if (mustDetach(call)) return detach(call);
  const { background } = call.flags;
  const isShown = background ? handOver() : () => true;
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
      const line = isShown(event) && tell(event);
      if (line) print(line);
    };

    async function askInPlace(request: ApprovalRequest) {
      if (request.signal.aborted) return undefined;
      checklist?.hide();
      deferred = [];
      const answer = await ask(request);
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

    const options = {
      ...call.options,
      onEvent,
      onRecord: call.flags.events ? resultAsLine : undefined,
      onApproval: canAsk ? onApproval : undefined,
    };
    checklist?.show();
    const run = await work(options, { signal: interrupt.signal, background })
      .catch((error) => {
        if (runId && error instanceof Error && !call.flags.remote)
          error.message = `${messageOf(error)}\nResume:   ${commandLine(`resume ${runId}`)}`;
        throw error;
      })
      .finally(async () => {
        await lastQuestion.catch(() => {});
        checklist?.hide();
      });
    if (!isShown()) return exitCodes[run.status];
    if (call.flags.json && run.status === "interrupted") progress(`Resume:   ${commandLine(`resume ${run.runId}`)}`);
    return conclude(call, run);
  });
}
