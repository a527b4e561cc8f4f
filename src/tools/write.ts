import * as z from "zod";
import type { Workspace } from "../workspace/types.ts";
import { changeCall, settleChange } from "./file-change.ts";
import { filePath, toolInput } from "./input.ts";
import { endingAt, withEndingsOf } from "./line-endings.ts";
import type { Tool } from "./tool.ts";

const input = toolInput(z.object({ path: filePath, content: z.string() }));

export const writeTool = (workspace: Workspace): Tool => ({
  name: "write",
  description:
    "Create a file, with any missing folders, or replace all of its text. An existing file keeps its line endings. " +
    "To change part of a file, use edit.",
  inputSchema: input.inputSchema,
  access: "write",
  open(raw) {
    const { path, content } = input.parse(raw);
    const rewrite = (text = "") => ({ text: withEndingsOf(text, content, endingAt(text, 0)) });
    return changeCall(workspace, "write", path, rewrite, () => `All of it is replaced by:\n${content}`);
  },
  settle: (intent) => settleChange(workspace, intent),
});
