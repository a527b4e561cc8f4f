import { ordinaryChange } from "../../agent/policy.ts";
import type { ApprovalRequest } from "../approvals.ts";

/** What a person can allow for the rest of a conversation. Two requests with one `key` are allowed together. */
export interface Grant {
  key: string;
  /** What it covers, to show before the person agrees. */
  scope: string;
}

/** Undefined for what is asked every time: a high-risk file, a plan, an altered test, a workflow's own question. */
export function grantFor({ summary, detail, reason }: Pick<ApprovalRequest, "summary" | "detail" | "reason">) {
  if (!reason || !detail) return undefined;
  if (/^(write|edit) /.test(summary) && reason === ordinaryChange)
    return { key: "edits", scope: "edits inside the workspace, except to secret files" } satisfies Grant;
  const key = JSON.stringify([summary, detail, reason]);
  if (summary.startsWith("bash ")) return { key, scope: "this exact command" } satisfies Grant;
  return summary.startsWith("mcp__") ? { key, scope: "this tool with these exact arguments" } : undefined;
}
