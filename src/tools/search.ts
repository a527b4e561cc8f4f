import * as z from "zod";
import { oneLine } from "../base/text.ts";
import { maxPathLength } from "../workspace/paths.ts";
import type { Workspace } from "../workspace/types.ts";
import { targetOf } from "./file-access.ts";
import type { Search } from "./find-files.ts";
import { systemText, toolInput } from "./input.ts";
import type { Call, Tool } from "./tool.ts";

const scope = z.object({
  path: systemText.max(maxPathLength).optional().describe("The workspace root by default"),
  glob: systemText.max(500).optional().describe("Only files that match, such as *.ts or src/**/*.{c,h}"),
});
const listInput = toolInput(scope);
const grepInput = toolInput(z.object({ pattern: systemText.min(1).max(10_000), ...scope.shape }));

const results = () => import("./search-results.ts");

export const listTool = (workspace: Workspace): Tool => ({
  name: "list",
  description:
    "List the files under a folder, at any depth. Skips links, ignored files, dependency folders and secret files.",
  inputSchema: listInput.inputSchema,
  access: "read",
  open: (raw) =>
    searchCall(workspace, "list", listInput.parse(raw), async (search) => (await results()).listFiles(search)),
});

export const grepTool = (workspace: Workspace): Tool => ({
  name: "grep",
  description:
    "Find the lines that match a regular expression in a folder or a file, as path:line:text. The syntax is " +
    "ripgrep's: no look-around, and (?i) ignores case. Skips the files that list skips.",
  inputSchema: grepInput.inputSchema,
  access: "read",
  open(raw) {
    const { pattern, ...where } = grepInput.parse(raw);
    const verb = `grep ${oneLine(pattern, 80)} in`;
    return searchCall(workspace, verb, where, async (search) => (await results()).grepFiles(search, pattern));
  },
});

function searchCall(
  workspace: Workspace,
  verb: string,
  { path, glob }: z.output<typeof scope>,
  find: (search: Search) => Promise<string>,
): Call {
  const { location, use } = targetOf(workspace, path || ".");
  return {
    summary: `${verb} ${location.shown}${glob ? ` (${glob})` : ""}`,
    access: { kind: "read", location },
    prepare: () => ({
      run: async ({ signal }) => ({ text: await use(() => find({ workspace, start: location, glob, signal })) }),
    }),
  };
}
