import { oneLine } from "../../base/text.ts";
import type { Carrier } from "../../cluster/carrier.ts";
import type { PostgresWriter } from "../../cluster/postgres-writer.ts";
import type { GoalReport } from "../../harness/goal-report.ts";
import type { Journal } from "../../journal/journal.ts";
import type { Ending } from "../../journal/records.ts";
import { workMessage } from "../commit-message.ts";
import { type RunEvent, stationKey } from "../events.ts";
import { reachOf, writtenInProject } from "../run-stretches.ts";
import type { Station } from "../station.ts";

/** Effects that may write files with no record of their beginning: a flow's hand-over, lessons, an application's hook. */
const writingUnannounced = ["files", "lessons", "hook"];

export function recordIn(journal: Journal, { type, ...data }: RunEvent): void {
  if (!journal.closed && !(journal.writer as PostgresWriter).failed.aborted)
    journal.append({ type: "mark", key: stationKey, kind: type, data });
}

export function stationFor(
  journal: Journal,
  carrier: Carrier,
  { tools = [], drain }: { tools: Station["tools"] | undefined; drain: AbortSignal },
): Station {
  const records = [...journal.past];
  journal.observe((record) => records.push(record));

  function beforeEnd(key: string, kind: string): Promise<void> | undefined {
    const begun = journal.history.unfinished.get(key);
    const mayHaveWritten = begun ? reachOf({ kind, intent: begun.intent }) : writingUnannounced.includes(kind);
    return mayHaveWritten ? carrier.keep() : undefined;
  }

  async function deliver(ending: Ending): Promise<Ending> {
    const { branch, leftOut } = await carrier.deliver(messageFor(journal, ending));
    const warn = (what: string, paths: readonly string[]) =>
      paths.length > 0 && recordIn(journal, { type: "warning", text: `${what}: ${oneLine(paths.join(", "), 300)}` });
    warn("The run's diff has these changes in submodules, and the branch does not", leftOut);
    const lost = await carrier.leftBehind(writtenInProject(records));
    warn("Agents wrote these ignored or secret files, which do not leave the worker", lost);
    return { ...ending, result: { ...(ending.result as object), branch } };
  }

  return {
    tools,
    hooks: { drain, beforeEnd, firstAttempt: journal.history.attemptsStopped + 1 },
    keepTree: (tree) => carrier.keepTree(tree),
    record: (event) => recordIn(journal, event),
    deliver,
  };
}

function messageFor({ runId, history: { start } }: Journal, { result }: Ending): string {
  const { checks = [] } = result as Partial<GoalReport>;
  return workMessage(runId, {
    action: start.kind === "goal" ? start.title : `Run the workflow ${start.title}`,
    checks: checks.map(({ command, role }) => ({ command, proof: role === "proof" })),
    examinations: checks.flatMap(({ tests }) => tests ?? []),
  });
}
