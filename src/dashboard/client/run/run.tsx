import { useEffect, useState } from "preact/hooks";
import { cost, duration } from "../../../base/figures.ts";
import type { RunPage } from "../../protocol.ts";
import { usePoll } from "../api.ts";
import { useKeys } from "../keys.ts";
import { Approvals, Untrusted } from "../parts/approval.tsx";
import { Callout, Pending, Tabs } from "../parts/states.tsx";
import { RunStatus } from "../parts/status.tsx";
import { Text } from "../parts/text.tsx";
import { navigate, runPath } from "../route.ts";
import { capital, counted, when } from "../words.ts";
import { Changes } from "./changes.tsx";
import { Controls } from "./controls.tsx";
import { Report } from "./report.tsx";
import { Steps } from "./steps.tsx";
import { Timeline } from "./timeline.tsx";

const views = { "": Steps, timeline: Timeline, changes: Changes, report: Report };
const names = Object.keys(views) as (keyof typeof views)[];

/** A longer title is folded. */
const longestTitle = 140;

export function Run({ runId, view, query }: { runId: string; view: string | undefined; query: URLSearchParams }) {
  const { data: run, error } = usePoll<RunPage>(runPath(runId));
  useKeys(Object.fromEntries(names.map((name, at) => [at + 1, () => navigate(runPath(runId, name))])));
  if (!run) return <Pending error={error} />;
  const shown = names.find((name) => name === view) ?? "";
  const View = views[shown];
  const tabs = names
    .filter((name) => name !== "changes" || run.hasDiff)
    .map((name) => ({
      label: capital(name || (run.kind === "session" ? "turns" : "steps")),
      href: runPath(runId, name),
      current: name === shown,
    }));
  return (
    <div class="page wide run">
      <Head run={run} />
      <Standing run={run} />
      {shown === "" && <Approvals approvals={run.approvals} />}
      {shown !== "" && run.approvals.length > 0 && (
        <Callout>
          <a href={runPath(runId)}>This run waits for {counted(run.approvals.length, "approval")}</a>
        </Callout>
      )}
      <Tabs label="Views of the run" tabs={tabs} />
      <View run={run} query={query} />
    </div>
  );
}

function Head({ run }: { run: RunPage }) {
  const title = run.title.trim();
  const opening = title.slice(0, longestTitle).split("\n")[0];
  return (
    <header class="run-head">
      <div>
        <h1>
          <Text>{opening === title ? title : `${opening} …`}</Text>
        </h1>
        <div class="facts">
          <RunStatus status={run.status} reason={run.reason} />
          {run.verifiedBy && (
            <span>
              {run.verifiedBy === "checks" ? "Verified by checks" : "Judged by a model only"}
              {run.caveat}
            </span>
          )}
          <span>{when(run.startedAt)}</span>
          <Clock run={run} />
          <span>{cost(run.usage)}</span>
          {run.branch && <code>{run.branch}</code>}
          {run.parentRunId && <a href={runPath(run.parentRunId)}>Started by another run</a>}
          <code class="id">{run.runId}</code>
        </div>
        {opening !== title && (
          <details>
            <summary>The whole {run.kind === "goal" ? "goal" : "title"}</summary>
            <p class="prose">
              <Text>{title}</Text>
            </p>
          </details>
        )}
      </div>
      <Controls run={run} />
    </header>
  );
}

/** A run records its time only now and then, so the page counts on from there. */
function Clock({ run }: { run: RunPage }) {
  const [, setNow] = useState(0);
  const going = run.status === "running";
  useEffect(() => {
    const timer = going ? setInterval(() => setNow(Date.now()), 1000) : undefined;
    return () => clearInterval(timer);
  }, [going]);
  return <span>{duration(run.runningMs + (going ? Math.max(0, Date.now() - run.updatedAt) : 0))}</span>;
}

/** Why a run that has stopped did so, and who can go on with it. */
function Standing({ run }: { run: RunPage }) {
  const stopped = !run.held && run.resumable && run.approvals.length === 0 && run.kind !== "session";
  const usual = {
    interrupted: "Its process ended before the run did. Nothing that it finished is lost.",
    waiting: "Its questions are answered. It goes on once it is resumed.",
  }[run.status as string];
  const why = run.pauses.map(({ summary }) => summary).join("\n") || run.message || (stopped ? usual : undefined);
  if (run.status === "completed" || (!why && !stopped)) return null;
  return (
    <Callout failed={run.status === "failed"}>
      <p class="prose">
        <Text>{why}</Text>
      </p>
      {stopped && run.untrusted && <Untrusted runId={run.runId} />}
      {stopped && run.otherHost && (
        <p>
          Only <Text>{run.otherHost}</Text> can resume this run.
        </p>
      )}
    </Callout>
  );
}
