import { UsageError } from "../../base/errors.ts";
import { ask as askOnce } from "../../sdk/ask.ts";
import type { RunEvent } from "../../sdk/events.ts";
import { exitCodes } from "../exit-codes.ts";
import type { Invocation } from "../invocation.ts";
import { tell, warning } from "../story.ts";
import { interruptible, paint, progress, quoted, result, resultAsJson, safe } from "../terminal.ts";

/** More than any model's context window holds. */
const longestInputMb = 8;

async function pipedInput(): Promise<string> {
  if (process.stdin.isTTY) return "";
  const hint = setTimeout(() => progress("Waiting for piped input to end. If there is none, add </dev/null."), 3000);
  try {
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of process.stdin) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > longestInputMb * 2 ** 20) {
        throw new UsageError(
          "input_too_large",
          `Piped input can be ${longestInputMb} MB at most. Save it to a file, and ask about that.`,
        );
      }
    }
    return new TextDecoder().decode(Buffer.concat(chunks));
  } finally {
    clearTimeout(hint);
  }
}

export async function ask({ flags, options }: Invocation, prompt: string): Promise<number> {
  if (prompt.trim() === "") throw new UsageError("bad_prompt", "The prompt is empty. Say what you want to know.");
  const input = await pipedInput();
  const onEvent = (event: RunEvent) => {
    const line = event.type === "model_reply" ? undefined : tell(event);
    if (line) progress(line);
  };
  const onWarning = (text: string) => progress(warning(text));
  const turn = await interruptible(({ signal }) =>
    askOnce(prompt, { ...options, agent: flags.agent, input, signal, onEvent, onWarning }),
  );

  const { runId, usage } = turn;
  const [reply, error] = turn.outcome === "completed" ? [turn.reply, undefined] : [null, turn.error];
  const status = turn.outcome === "aborted" ? "interrupted" : turn.outcome;
  if (flags.json) {
    const ending = { status, reason: error?.kind ?? null, message: error?.message ?? null };
    resultAsJson({ runId, kind: "ask", ...ending, output: reply, verifiedBy: null, waits: [], usage });
  } else if (reply !== null) result(quoted(reply, ""));
  if (error) progress(`${paint("red", "error:")} ${safe(error.message)}`);
  return exitCodes[status];
}
