import type { Answer } from "../journal/records.ts";
import type { Effect } from "../journal/scope.ts";
import { type Action, type Call, ToolError } from "../tools/tool.ts";
import type { Placement } from "../workspace/types.ts";
import type { RunContext } from "./agent.ts";
import { judge } from "./gate.ts";

/** A call, or anything else that the gate can judge and a person can be shown. */
type Request<A> = Pick<Call, "summary" | "access"> & { prepare(): A | Promise<A> };

export type Permission<A> = { action: A; placement: Placement } | { refusal: string };

/**
 * Takes a call through the gate, and to a person if the gate says so. This runs inside the call's effect, so whatever
 * has not finished is judged by the permissions of the current attempt. Calls that pass one `sharedKey` ask only once.
 */
export async function permit<A extends Pick<Action, "preview">>(
  effect: Effect,
  context: RunContext,
  call: Request<A>,
  sharedKey?: string,
): Promise<Permission<A>> {
  const { workspace } = context;
  // A "no" stands even if today's permissions would not have asked.
  const earlier = effect.rejection(sharedKey);
  if (earlier) return rejected(earlier);
  const decision = await judge(call.access, context.policy, workspace);
  if (decision.answer === "refuse") return { refusal: `Refused: ${decision.reason}.` };
  if (decision.answer === "run") return { action: await call.prepare(), placement: decision.placement };
  if (context.unattended) {
    return { refusal: `Refused: this needs approval (${decision.reason}), and nobody can be asked.` };
  }
  const action = await prepareUnapproved(call);
  const preview = action.preview?.();
  const question = {
    summary: workspace.redact(call.summary),
    detail: preview && workspace.redact(preview),
    reason: decision.reason,
  };
  const answer = await effect.ask(question, sharedKey);
  return answer.approved ? { action, placement: decision.placement } : rejected(answer);
}

const rejected = ({ reason }: Answer) => ({ refusal: `A person rejected this${reason ? `, saying: ${reason}` : "."}` });

/** Why an edit does not apply says something about the file, which the model may not have been allowed to read. */
async function prepareUnapproved<A>(call: Request<A>): Promise<A> {
  try {
    return await call.prepare();
  } catch (error) {
    const location = "location" in call.access ? call.access.location : undefined;
    if (!(error instanceof ToolError) || !location || (location.inside && !location.secret)) throw error;
    throw new ToolError(`This cannot be applied to ${location.shown} as it is. Read the file first.`);
  }
}
