import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import * as z from "zod";
import { messageOf, UsageError } from "../base/errors.ts";
import { isShortened } from "../sdk/approvals.ts";
import { whereAsked } from "../sdk/relay.ts";
import { untrustedRun } from "../sdk/run-origin.ts";
import { hasEnded } from "../sdk/run-summary.ts";
import { type Desk, otherHostOf } from "./desk.ts";
import { bodyOf, Words } from "./input.ts";

const Answer = z.strictObject({ waitId: z.string().min(1), approved: z.boolean(), reason: Words });
const Amount = z.number().positive().optional();
const Resumption = z.strictObject({
  note: Words,
  budget: z.strictObject({ usd: Amount, tokens: Amount, minutes: Amount }).optional(),
});

/** The routes that steer a run. Each answers with a message for the person. */
export function actions(desk: Desk) {
  const { runs } = desk.board;

  async function answer(shownIn: string, { waitId: shown, ...given }: z.output<typeof Answer>): Promise<string> {
    const { runId, waitId } = await whereAsked(runs, shownIn, shown);
    const run = await runs.get(runId);
    const wait = run.waits.find(({ id }) => id === waitId);
    if (given.approved && isShortened(wait?.detail)) {
      const advice = `To approve it unseen, run \`vera approve ${runId} ${waitId}\`.`;
      throw new UsageError("shortened", `Only a part of this can be shown. ${advice}`);
    }
    const { parked } = await runs.answer(runId, given, waitId);
    const said = given.approved ? "Approved." : "Rejected.";
    const otherHost = otherHostOf(desk, run);
    if (parked && otherHost) return `${said} The answer is stored. Only ${otherHost} can resume this run.`;
    try {
      if (parked) await desk.resume(runId, {});
      return `${said} The run goes on.`;
    } catch (cause) {
      const message = `${said} The answer is stored, but the run could not go on: ${messageOf(cause)}`;
      throw new UsageError("not_resumed", message, { cause });
    }
  }

  async function resume(runId: string, how: z.output<typeof Resumption>): Promise<string> {
    const run = await runs.get(runId);
    const otherHost = otherHostOf(desk, run);
    if (await runs.untrusted(runId)) throw untrustedRun(runId);
    if (otherHost) throw new UsageError("other_host", `Only ${otherHost} can resume this run.`);
    if (!run.resumable) throw new UsageError("run_ended", `This run is ${run.status}, and cannot go on.`);
    await desk.resume(runId, how);
    return "Resumed.";
  }

  async function pause(runId: string): Promise<string> {
    const { status } = await runs.pause(runId);
    return status === "running" ? "The run will pause when its current action ends." : `The run is ${status}.`;
  }

  async function cancel(runId: string): Promise<string> {
    const { status } = await runs.cancel(runId);
    return hasEnded(status)
      ? `The run is ${status}.`
      : "The run does not respond. It ends as soon as its process does.";
  }

  return new Hono()
    .post(
      "*",
      bodyLimit({ maxSize: 256 * 1024, onError: (c) => c.json({ message: "The request is too large." }, 413) }),
    )
    .post("/runs/:id/answer", async (c) =>
      c.json({ message: await answer(c.req.param("id"), await bodyOf(c, Answer)) }),
    )
    .post("/runs/:id/resume", async (c) =>
      c.json({ message: await resume(c.req.param("id"), await bodyOf(c, Resumption)) }),
    )
    .post("/runs/:id/pause", async (c) => c.json({ message: await pause(c.req.param("id")) }))
    .post("/runs/:id/cancel", async (c) => c.json({ message: await cancel(c.req.param("id")) }));
}
