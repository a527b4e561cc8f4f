import { paragraphs } from "../../base/prompt-text.ts";
import { oneLine } from "../../base/text.ts";
import { rejectionOf } from "../../journal/at-most-once.ts";
import type { ApprovalTask } from "../definition.ts";
import type { ApprovalResult } from "../results.ts";
import { type Setting, succeeded, type Work } from "../work.ts";
import { requiredText } from "./required-text.ts";

/** A screen shows this much of a summary. */
const longestSummary = 200;

export function approvalWork(task: ApprovalTask, setting: Setting): Work {
  const message = requiredText("message", task.message, setting).trim();
  const detail = setting.context.workspace.redact(setting.facts.text(task.detail ?? ""));
  const summary = oneLine(message, longestSummary);
  const question = { summary, detail: paragraphs(summary !== message && message, detail) || undefined };
  return {
    files: { "prompt.md": paragraphs(message, detail) },
    async run(scope) {
      const { approved, reason = "" } = await scope.wait("answer", question);
      const verdict = approved ? succeeded : { ok: false, error: rejectionOf(`"${summary}"`, reason) };
      const result: ApprovalResult = { ...verdict, reason };
      return approved
        ? { result, files: { "output.md": "Approved.\n" } }
        : { result, reason: "rejected", noRetry: true };
    },
  };
}
