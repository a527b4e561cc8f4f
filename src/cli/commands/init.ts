import { addExample, chooseExamples, exampleWorkflows, initProject } from "../../sdk/init.ts";
import { exitCodes } from "../exit-codes.ts";
import { commandLine, type Invocation } from "../invocation.ts";
import { canAsk, quoted, result, resultAsJson, safe } from "../terminal.ts";

const leftAlone = (file: string) => `${safe(file)} exists already, and is left as it is.`;

export async function init({ flags, options }: Invocation): Promise<number> {
  const examples = await exampleWorkflows(options.cwd);
  const offered = flags.workflow || flags.json ? [] : examples.filter(({ present }) => !present);
  const asks = canAsk && offered.length > 0;
  // Nothing is written until every choice is known to be good.
  const names = asks
    ? await (await import("../prompts.ts")).askWhich("Add example workflows to .vera/workflows?", offered)
    : (flags.workflow ?? []);
  if (!names) return exitCodes.interrupted;
  const chosen = chooseExamples(examples, names);
  const { file, settings } = await initProject(options, flags.check);
  const workflows = await Promise.all(chosen.map(addExample));

  if (flags.json) {
    resultAsJson({ file, settings, workflows });
    return 0;
  }
  result(
    settings ? `Wrote and trusted ${safe(file)}:\n${quoted(JSON.stringify(settings, null, 2))}\n` : leftAlone(file),
  );
  if (settings && !settings.checks?.length)
    result('No test command was found. Put yours under "checks": without one, only a model judges the work.');
  for (const { file, added } of workflows) result(added ? `Wrote ${safe(file)}` : leftAlone(file));
  if (offered.length > 0 && !asks) {
    const list = offered.map(({ name }) => name).join(", ");
    result(`Example workflows: ${list}. Add them with ${commandLine("init --workflow <name|all>")}`);
  }
  if (workflows.length > 0) result(`Next: ${commandLine("workflow list")}`);
  else if (settings) result(`Next: ${commandLine("doctor")}, then ${commandLine('run "<goal>"')}`);
  return 0;
}
