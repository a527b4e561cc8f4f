import * as z from "zod";
import type { Workspace } from "../workspace/types.ts";
import { changeCall, settleChange } from "./file-change.ts";
import { filePath, toolInput } from "./input.ts";
import { countNewlines, endingAt, offsetBeforeToLf, toLf, withEndingsOf } from "./line-endings.ts";
import { type Tool, ToolError } from "./tool.ts";
import type { Kept } from "./unified-diff.ts";

const editSchema = z.object({ old: z.string().min(1), new: z.string() });
type Edit = z.output<typeof editSchema>;

const input = toolInput(z.object({ path: filePath, edits: z.array(editSchema).min(1) }));

export const editTool = (workspace: Workspace): Tool => ({
  name: "edit",
  description:
    "Replace text in a file. Each `old` must match exactly one place in the file as it was before this call, " +
    "whitespace included, and edits must not overlap. Either all edits are made or none.",
  inputSchema: input.inputSchema,
  access: "write",
  open(raw) {
    const { path, edits } = input.parse(raw);
    const rewrite = (text: string | undefined) => {
      if (text === undefined) throw new ToolError(`${path} does not exist. Use write to create it.`);
      return applyEdits(text, edits);
    };
    const asked = () => edits.map((edit) => `Replace:\n${edit.old}\nWith:\n${edit.new}`).join("\n");
    return changeCall(workspace, "edit", path, rewrite, asked);
  },
  settle: (intent) => settleChange(workspace, intent),
});

const refusal = (problem: string) => new ToolError(`${problem} No edit was made.`);

/** Matches without regard to line endings, and leaves every character outside the matches as it was. */
function applyEdits(text: string, edits: Edit[]): { text: string; kept: Kept[] } {
  const searched = toLf(text);
  const matches = edits
    .map((edit, index) => match(searched, edit, `edits[${index}]`))
    .sort((a, b) => a.start - b.start);
  const kept: Kept[] = [];
  let result = "";
  let rest = text;
  for (const [index, { name, start, end, replacement }] of matches.entries()) {
    const previous = matches[index - 1];
    const done = previous?.end ?? 0;
    if (start < done) throw refusal(`${previous?.name} and ${name} overlap. Merge them into one edit.`);
    const [from, to] = [offsetBeforeToLf(rest, start - done), offsetBeforeToLf(rest, end - done)];
    const ending = endingAt(text, text.length - rest.length + from);
    if (previous) kept.push({ before: text.length - rest.length, after: result.length, length: from });
    result += rest.slice(0, from) + withEndingsOf(rest.slice(from, to), replacement, ending);
    rest = rest.slice(to);
  }
  result += rest;
  if (result === text) throw refusal("Together these edits leave the file as it is.");
  return { text: result, kept };
}

function match(text: string, edit: Edit, name: string) {
  const old = toLf(edit.old);
  if (old === toLf(edit.new)) throw refusal(`${name} changes nothing: old and new are the same.`);
  const start = text.indexOf(old);
  if (start < 0) throw refusal(`${name}.old was not found. ${advice(text, old)}`);
  const again = text.indexOf(old, start + 1);
  if (again >= 0) {
    const lines = `first at lines ${lineAt(text, start)} and ${lineAt(text, again)}`;
    throw refusal(
      `${name}.old matches more than one place, ${lines}. Include enough text around it to match only one.`,
    );
  }
  return { name, start, end: start + old.length, replacement: edit.new };
}

/** A miss is most often wrong indentation or a stale later line, so the first line is the best lead. */
function advice(text: string, old: string): string {
  const firstLine = old.trim().split("\n", 1)[0]?.trim();
  const at = firstLine ? text.indexOf(firstLine) : -1;
  const lead =
    at < 0 ? "" : `Its first line appears at line ${lineAt(text, at)}, but whitespace or later lines differ. `;
  return `${lead}Read the file and copy the text exactly, without line numbers.`;
}

const lineAt = (text: string, offset: number) => countNewlines(text, offset) + 1;
