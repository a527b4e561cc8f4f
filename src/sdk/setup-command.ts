import { clip } from "../base/text.ts";
import type { Command, Workspace } from "../workspace/types.ts";

const setupMinutes = 60;
const keptOutput = 4000;

/** Runs the config's `setup` in a new copy of the project. A failure is returned, in words. */
export async function runSetupCommand(
  { shell, root }: Workspace,
  command: Omit<Command, "timeoutMs">,
): Promise<string | undefined> {
  const { exitCode, timedOut, output, denial } = await shell.run({ ...command, timeoutMs: setupMinutes * 60_000 });
  if (exitCode === 0 && !timedOut) return undefined;
  const how = timedOut ? `was stopped after ${setupMinutes} minutes` : `exited with ${exitCode}`;
  const failure = `The config's setup command ${how} in ${root}. Fix the cause, and resume the run.`;
  return [failure, clip(output.trim(), keptOutput), denial].filter(Boolean).join("\n");
}
