import * as z from "zod";
import { clip, oneLine } from "../base/text.ts";
import type { Workspace } from "../workspace/types.ts";
import { systemText, toolInput } from "./input.ts";
import type { Tool } from "./tool.ts";

const defaultSeconds = 120;
const maxSeconds = 3600;
const maxOutput = 30_000;

const input = toolInput(
  z.object({
    command: systemText.min(1),
    timeoutSeconds: z.number().positive().max(maxSeconds).optional().describe(`${defaultSeconds} by default`),
    network: z.boolean().optional().describe("Set only if the command needs the network; a person may have to approve"),
  }),
);

export const bashTool = (workspace: Workspace): Tool => ({
  name: "bash",
  description:
    "Run a bash command in the workspace root and get its output and exit code. Each call is a new shell with no input, " +
    "and its background processes end with it. Long output keeps its start and end.",
  inputSchema: input.inputSchema,
  access: "shell",
  open(raw) {
    const { command: line, timeoutSeconds = defaultSeconds, network = false } = input.parse(raw);
    return {
      summary: `bash ${oneLine(line, 120)}`,
      access: { kind: "shell", line, network },
      prepare: () => ({
        preview: () => (network ? `# With network access\n${line}` : line),
        async run({ signal, placement }) {
          const timeoutMs = Math.ceil(timeoutSeconds * 1000);
          const result = await workspace.shell.run({ line, placement, network, timeoutMs, signal });
          const { exitCode, timedOut, denial } = result;
          // Redacts before cutting, since half a key would no longer be recognised.
          const output = clip(workspace.redact(result.output).trimEnd(), maxOutput);
          const ending = timedOut
            ? `[Timed out after ${timeoutSeconds} s and was stopped. timeoutSeconds can be up to ${maxSeconds}.]`
            : `[Exit code ${exitCode}]`;
          return {
            text: [output, ending, denial].filter(Boolean).join("\n"),
            isError: timedOut || exitCode !== 0,
            details: { exitCode },
          };
        },
      }),
    };
  },
});
