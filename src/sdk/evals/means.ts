import { Conversation } from "../../agent/conversation.ts";
import { runConversation } from "../../agent/run-agent.ts";
import type { Case } from "../../evals/case.ts";
import { type Bench, OutOfBudget } from "../../evals/trial.ts";
import { readJsonReply } from "../../harness/json-reply.ts";
import { confines } from "../../workspace/confinement.ts";
import { modelOf } from "../goal-cast.ts";
import { routeFor } from "../model-choice.ts";
import type { Lab } from "./lab.ts";

/** How trials are graded: by a judge that has no tools, and by commands that are confined as the subject's were. */
export async function meansOf(
  lab: Lab,
  cases: readonly Case[],
  judge: string | undefined,
  signal: AbortSignal,
): Promise<Bench["meansFor"]> {
  const { setup, workspace } = lab.origin;
  const judgeRoute = () => routeFor(setup, { model: judge ?? modelOf(setup, "challenger") });
  if (judge !== undefined || cases.some(({ expectation }) => expectation.kind === "llm_judge")) await judgeRoute();

  return (copy, charge) => ({
    run: async (command) => (await lab.castingIn(copy)).workspace.shell.run({ ...command, ...placed(lab), signal }),
    async judge({ system, prompt, schema }) {
      const result = await runConversation(
        new Conversation({ name: "judge", system, tools: [], route: await judgeRoute() }),
        {
          prompt,
          maxModelCalls: 3,
          output: { schema, retries: 1, read: (text) => readJsonReply(text, { whole: true }) },
        },
        { workspace, signal, budget: setup.config.budget, sponsor: lab.sponsor() },
      );
      charge(result.usage);
      if (result.outcome === "completed") return result.output;
      if (result.error.kind === "budget") throw new OutOfBudget();
      throw new Error(`The judge gave no verdict. ${result.error.message}`);
    },
  });
}

const placed = ({ permissions }: Lab) =>
  ({ placement: permissions.posture === "full_access" ? "direct" : "sandbox" }) as const;

/** What a person should know before they trust the figures. `folder` is any empty one. */
export async function exposure(lab: Lab, cases: readonly Case[], folder: string): Promise<string[]> {
  const hasHidden = cases.some(({ hidden }) => hidden);
  if (!hasHidden && cases.every(({ checks }) => checks.length === 0)) return [];
  const { shell } = (await lab.castingIn(folder)).workspace;
  const sandbox = await shell.sandbox();
  const { placement } = placed(lab);
  if (sandbox.kind === "unavailable" && placement === "sandbox")
    return [`There is no sandbox, so agents' commands are refused unless an allow rule covers them. ${sandbox.detail}`];
  if (hasHidden && (!confines(sandbox) || placement === "direct"))
    return ["Commands run with no sandbox, so one could reach the hidden checks, or the originals, by their paths."];
  return [];
}
