import type { RunStatus } from "../sdk/run-summary.ts";

export const exitCodes = {
  completed: 0,
  failed: 1,
  cancelled: 1,
  usage: 2,
  queued: 3,
  running: 3,
  waiting: 3,
  paused: 3,
  interrupted: 130,
} as const satisfies Record<RunStatus | "usage", number>;
