import { failingEarly, permitCheck } from "../../agent/check-permission.ts";
import { StorageError, VeraError } from "../../base/errors.ts";
import { paragraphs } from "../../base/prompt-text.ts";
import { clip, oneLine, spanOf, tellingLines } from "../../base/text.ts";
import { look } from "../../harness/tree.ts";
import { beginOnce, rejectionOf } from "../../journal/at-most-once.ts";
import type { Effect, Scope } from "../../journal/scope.ts";
import type { Command, CommandResult } from "../../workspace/types.ts";
import type { CheckTask } from "../definition.ts";
import { type CheckResult, Withheld } from "../results.ts";
import { failedResult, type Outcome, type Setting, type Work } from "../work.ts";

/** The result of a `command` effect. `output` is left out where it is just the two streams, one after the other. */
type Ran = (Omit<CommandResult, "output"> & { output?: string }) | ({ error: string } & Omit<Outcome, "result">);

/** In characters, for each stream. */
const longestStream = 8 * 2 ** 20;
const longestShownInput = 20_000;

export function checkWork(task: CheckTask, { facts, context, host, alterations }: Setting): Work {
  const { run: line, network, timeoutMs } = task;
  const { shell, redact } = context.workspace;
  const env = Object.fromEntries(Object.entries(task.env).map(([name, value]) => [name, facts.text(value)]));
  const stdin = task.stdin === undefined ? undefined : facts.text(task.stdin);
  const name = `\`${oneLine(redact(line), 100)}\``;
  const variables = Object.entries(env).map(([name, value]) => `# ${name}=${JSON.stringify(value)}\n`);
  const command = `${network ? "# With network access\n" : ""}${variables.join("")}${line}`;
  const shown = paragraphs(command, stdin && `# Standard input:\n${clip(stdin, longestShownInput)}`);

  /** A try was given up on. It may be repeated unasked only by the process that stopped it, as `retries` says to. */
  let unsettled = false;
  let begunHere = false;

  async function allow(effect: Effect, retries: number): Promise<Command | { refusal: string }> {
    const allowed = await permitCheck(effect, context, { line, network, shown, trusted: host.trusted }, retries);
    return "refusal" in allowed
      ? allowed
      : {
          line: failingEarly(line),
          placement: allowed.placement,
          env,
          stdin,
          network,
          timeoutMs,
          signal: effect.signal,
        };
  }

  async function execute(effect: Effect, { path, retries }: Scope, doubted: boolean): Promise<Ran> {
    const allowed = await allow(effect, retries);
    if ("refusal" in allowed)
      return { error: `${name} may not run. ${allowed.refusal}`, reason: "rejected", fatal: true };
    const refusal = await beginOnce(effect, name, { repeatable: task.repeatable, doubted });
    if (refusal)
      return { error: rejectionOf(`running ${name} again`, refusal.reason), reason: "rejected", noRetry: true };
    begunHere = true;
    try {
      const { output, ...ran } = await shell.run({
        ...allowed,
        wholeUpTo: longestStream,
        onOutput: host.artifacts.following(path, longestStream),
      });
      return output === ran.stdout + ran.stderr ? ran : { ...ran, output };
    } catch (error) {
      if (!(error instanceof VeraError) || error instanceof StorageError) throw error;
      return { error: error.message, fatal: true };
    }
  }

  return {
    files: { "command.sh": `${command}\n`, "stdin.txt": stdin },
    async run(scope) {
      const began = task.protect && (await look(scope, "tree", { ...host, era: host.eraOf("") }));
      const doubted = unsettled && !begunHere;
      unsettled = true;
      const ran = await scope.effect("run", "command", (effect) => execute(effect, scope, doubted));
      // A "no" leaves the doubt as it was.
      unsettled = "error" in ran && ran.noRetry === true;
      if ("error" in ran) return { ...ran, result: failedResult(task, ran.error) };
      const { exitCode, timedOut, stdout, stderr, denial, output: log = stdout + stderr } = ran;
      const ok = exitCode === 0 && !timedOut;
      const commandFor = (effect: Effect) => allow(effect, scope.retries);
      if (ok && began) await alterations.examine(scope, { id: shown, line, commandFor }, began.tree);
      const how = timedOut ? `did not end within ${spanOf(timeoutMs)}` : `exited with ${exitCode}`;
      const whole = (stream: "stdout" | "stderr") =>
        ran.cut?.includes(stream)
          ? new Withheld(`${name} printed more than 8 MB to ${stream}. Use "log", or have it write a file`)
          : ran[stream];
      const result: CheckResult = {
        ok,
        error: ok ? "" : `${name} ${how}.`,
        exitCode: timedOut ? -1 : exitCode,
        stdout: whole("stdout"),
        stderr: whole("stderr"),
        log,
        timedOut,
      };
      const detail = ok ? undefined : paragraphs(tellingLines(log, 6).join("\n"), denial) || undefined;
      return { result, detail, files: { "stdout.log": stdout, "stderr.log": stderr || undefined } };
    },
  };
}
