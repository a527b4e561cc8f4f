import type { Workspace } from "../workspace/types.ts";
import { bashTool } from "./bash.ts";
import { editTool } from "./edit.ts";
import { readTool } from "./read.ts";
import { grepTool, listTool } from "./search.ts";
import type { Tool } from "./tool.ts";
import { writeTool } from "./write.ts";

/** The file and shell tools, always in the same order, so that a provider's prompt cache holds. */
export const builtInTools = (workspace: Workspace): Tool[] =>
  [readTool, listTool, grepTool, writeTool, editTool, bashTool].map((tool) => tool(workspace));
