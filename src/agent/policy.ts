import type { Placement } from "../workspace/types.ts";

/** From the strictest to the widest. */
export const postures = ["readonly", "ask", "auto", "full_access"] as const;
export type Posture = (typeof postures)[number];

export const stricter = (a: Posture, b: Posture): Posture =>
  postures.find((posture) => posture === a || posture === b) ?? "readonly";

/** What a run's agents may do. */
export interface Policy {
  posture: Posture;
  /** Patterns for single commands, such as `git status *`. A match turns "ask" into "run". */
  allow: readonly string[];
  /** A match refuses the command under every posture. */
  deny: readonly string[];
}

/** The gate's answer. `reason` is a phrase for both a person and the model, such as "it deletes recursively". */
export type Decision =
  | { answer: "run"; placement: Placement }
  | { answer: "ask"; placement: Placement; reason: string }
  | { answer: "refuse"; reason: string };

/** The gate's reason for a change with no other risk. A secret file, or one outside the workspace, gets another. */
export const ordinaryChange = "it makes a change";
