import type { Agent, RunContext } from "../agent/agent.ts";
import { Conversation } from "../agent/conversation.ts";
import { runTurn } from "../agent/turn.ts";
import { paragraphs } from "../base/prompt-text.ts";
import type { Scope } from "../journal/scope.ts";
import type { Harness } from "./harness.ts";
import { outsideHand } from "./outside-agent.ts";
import type { Step } from "./plan.ts";
import type { Progress } from "./progress.ts";
import { fromColleagues } from "./prompts/worker.ts";
import { type Hand, reportBlocked, type Shift } from "./roles.ts";
import { look } from "./tree.ts";

/** The agents of one step, as one: each request goes to all of them in order, and each remembers its earlier ones. */
export async function crewFor(scope: Scope, harness: Harness, progress: Progress, step: Step): Promise<Hand> {
  const names = step.team?.length ? step.team : [step.agent];
  const members = await scope.load(() => Promise.all(names.map((name) => harness.castWorker(name))));
  const hands = members.map((member) =>
    "command" in member ? outsideHand(member, harness) : ownHand(member, harness, progress),
  );
  return async (at, request) => {
    const replies: string[] = [];
    for (const [index, hand] of hands.entries()) {
      const turn =
        hands.length > 1 &&
        fromColleagues(
          members.map(({ name }) => name),
          index,
          replies,
        );
      const shift = await hand(at.child(index === 0 ? "worker" : `worker.${index + 1}`), paragraphs(request, turn));
      if (shift.outcome !== "completed" || hands.length === 1) return shift;
      replies.push(`${members[index]?.name}:\n${shift.reply}`);
    }
    return { outcome: "completed", reply: paragraphs(...replies) };
  };
}

function ownHand(agent: Agent, harness: Harness, progress: Progress): Hand {
  const { agents, limits } = harness.goal;
  const conversation = new Conversation(agent);
  const maxModelCalls = agents.find(({ name }) => name === agent.name)?.maxModelCalls ?? limits.workerCalls;
  const context: RunContext = {
    ...harness.context,
    afterChanges(scope, key, results) {
      for (const { details } of results) if (details?.wrote) progress.written.add(details.wrote);
      // With the tree on record, a resumed run can tell what others changed while it was stopped.
      return look(scope, key, harness);
    },
  };
  return async (scope, prompt): Promise<Shift> => {
    const turn = await runTurn(scope, context, conversation, { prompt, maxModelCalls, stopTool: reportBlocked.name });
    if (turn.outcome === "stopped") return { outcome: "blocked", why: (turn.call.input as { reason: string }).reason };
    return turn.outcome === "failed" ? { outcome: "failed", why: turn.error.message } : turn;
  };
}
