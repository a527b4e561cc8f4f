import { initProject } from "../../sdk/init.ts";
import { commandLine, type Invocation } from "../invocation.ts";
import { quoted, result, resultAsJson, safe } from "../terminal.ts";

export async function init({ flags, options }: Invocation): Promise<number> {
  const made = await initProject(options, flags.check);
  if (flags.json) resultAsJson(made);
  else if (!made.settings) result(`${safe(made.file)} exists already, and is left as it is.`);
  else {
    const noChecks =
      'No test command was found. Put yours under "checks": without one, only a model judges the work.\n';
    result(`Wrote and trusted ${safe(made.file)}:\n${quoted(JSON.stringify(made.settings, null, 2))}\n`);
    result(
      `${made.settings.checks?.length ? "" : noChecks}Next: ${commandLine("doctor")}, then ${commandLine('run "<goal>"')}`,
    );
  }
  return 0;
}
