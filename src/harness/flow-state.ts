import { VeraError } from "../base/errors.ts";

export type FlowState =
  | "intaking"
  | "planning"
  | "dispatching"
  | "executing"
  | "waiting_tool"
  | "waiting_approval"
  | "critiquing"
  | "replanning"
  | "paused"
  | "completed"
  | "failed";

const working = ["intaking", "planning", "dispatching", "executing", "critiquing", "replanning"] as const;
const stops = ["waiting_approval", "paused", "failed"] as const;

/** Every legal move. Only the Challenger's state leads to `completed`. */
export const transitions: Readonly<Record<FlowState, readonly FlowState[]>> = {
  intaking: ["planning", ...stops],
  planning: ["dispatching", ...stops],
  dispatching: ["executing", "critiquing", ...stops],
  executing: ["waiting_tool", "critiquing", "replanning", ...stops],
  waiting_tool: ["executing", ...stops],
  critiquing: ["executing", "dispatching", "replanning", "completed", ...stops],
  replanning: ["dispatching", ...stops],
  waiting_approval: [...working, "waiting_tool", "paused", "failed"],
  paused: [...working, "failed"],
  completed: [],
  failed: [],
};

/** Returns `to`, or throws if the table does not allow the move. */
export function transition(from: FlowState, to: FlowState): FlowState {
  const moves = Object.hasOwn(transitions, from) ? transitions[from] : [];
  if (moves.includes(to)) return to;
  const allowed = moves.join(", ") || "nowhere";
  throw new VeraError(
    "illegal_transition",
    `A flow cannot go from ${from} to ${to}. From there it can go to: ${allowed}.`,
  );
}
