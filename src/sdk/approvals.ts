import type { Answer, Wait } from "../journal/records.ts";
import type { Asker } from "../journal/waits.ts";

/** `detail` is exactly what would happen. `signal` aborts if the question is answered elsewhere, or the run stops. */
export type ApprovalRequest = Pick<Wait, "id" | "summary" | "detail" | "reason"> & {
  runId: string;
  signal: AbortSignal;
};

type Response = boolean | Answer | undefined;

/** Answers a run's questions. Undefined leaves one open. */
export type OnApproval = (request: ApprovalRequest) => Response | Promise<Response>;

export function askerOf(onApproval: OnApproval | undefined, runId: string): Asker | undefined {
  if (!onApproval) return undefined;
  return async ({ id, summary, detail, reason }, signal) => {
    const response = await onApproval({ runId, id, summary, detail, reason, signal });
    if (response === undefined || response === null) return undefined;
    // Nothing but a plain yes approves.
    return typeof response === "object"
      ? { approved: response.approved === true, reason: response.reason }
      : { approved: response === true };
  };
}

/** The lines with which a huge diff, a long list of files and a long text say that a part is missing. */
const omission = /^(?:\\ \d+ more lines left out|And \d+ more: .*|\[… .*(?:left out|is shortened).* …\])$/m;

export const isShortened = (detail = ""): boolean => omission.test(detail);
