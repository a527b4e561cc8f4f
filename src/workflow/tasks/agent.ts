import { Conversation } from "../../agent/conversation.ts";
import { runTurn } from "../../agent/turn.ts";
import { reportBlocked } from "../../harness/roles.ts";
import { asJson } from "../artifacts.ts";
import type { AgentTask } from "../definition.ts";
import type { AgentResult } from "../results.ts";
import { failedResult, type Setting, succeeded, type Work } from "../work.ts";
import { requiredText } from "./required-text.ts";

/** Every try is a fresh conversation. */
export function agentWork(task: AgentTask, setting: Setting): Work {
  const { host, context } = setting;
  const prompt = requiredText("prompt", task.prompt, setting);
  return {
    files: { "prompt.md": prompt },
    timeoutMs: task.timeoutMs,
    async run(scope) {
      const { agent, turn } = await scope.load(() => host.castAgent(task, prompt));
      const ended = await runTurn(host.artifacts.logging(scope), context, new Conversation(agent), {
        ...turn,
        stopTool: reportBlocked.name,
      });
      if (ended.outcome === "failed") return { result: failedResult(task, ended.error.message) };
      if (ended.outcome === "stopped") {
        const { reason } = ended.call.input as { reason: string };
        return { result: failedResult(task, reason), reason: "blocked", noRetry: true };
      }
      const { reply: text, output } = ended;
      const result: AgentResult = { ...succeeded, text, ...(task.output && { output }) };
      return { result, files: task.output ? { "output.json": asJson(output) } : { "output.md": text } };
    },
  };
}
