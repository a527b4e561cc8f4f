import { UsageError } from "../../base/errors.ts";
import { isText } from "../../base/text.ts";
import type { Template } from "../definition.ts";
import type { Setting } from "../work.ts";

/** Fills in text that is bound for a model or a person. */
export function requiredText(key: string, template: Template, { facts, context }: Setting): string {
  const text = facts.text(template);
  if (!isText(text)) throw new UsageError("bad_input", `Its ${key} came out empty.`);
  return context.workspace.redact(text);
}
