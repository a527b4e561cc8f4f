import { type ComponentChildren, Fragment } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { EntryPage, OutlineStep, RunPage, StepDiff } from "../../protocol.ts";
import { useData } from "../api.ts";
import { Diff } from "../parts/diff.tsx";
import { Empty, Pending } from "../parts/states.tsx";
import { Text } from "../parts/text.tsx";
import { runPath } from "../route.ts";
import { EntryView } from "./entry.tsx";
import { Criteria } from "./verdict.tsx";

interface PaneProps {
  run: RunPage;
  step: OutlineStep;
}

const pageSize = 100;

interface ListProps extends PaneProps {
  /** Only these, each unfolded. */
  types?: string;
  newestFirst?: boolean;
  /** Shown where there is no entry. */
  children: ComponentChildren;
}

function EntryList({ run, step, types, newestFirst = false, children }: ListProps) {
  const [from, setFrom] = useState<number>();
  const query = { step: step.id, types, from, count: pageSize, blocks: "" };
  const { data, error } = useData<EntryPage>(runPath(run.runId, "entries", query), run.version);
  const pane = useRef<HTMLDivElement>(null);
  const following = useRef(step.status === "running" || step.status === "waiting");
  useLayoutEffect(() => {
    if (following.current && !newestFirst && from === undefined) pane.current?.scrollTo(0, pane.current.scrollHeight);
  }, [data]);
  if (!data) return <Pending error={error} />;
  if (data.total === 0) return <div class="pane">{children}</div>;

  // A reply that only calls tools is told by those calls.
  const told = data.entries.filter(({ type, status, blocks }) => type !== "reply" || status !== "plain" || blocks[0]);
  const entries = newestFirst ? told.toReversed() : told;
  const parts = new Set(entries.map(({ part }) => part).filter(Boolean));
  const end = data.from + data.entries.length;
  let part: string | undefined;
  const onScroll = ({ currentTarget: box }: { currentTarget: HTMLElement }) => {
    following.current = box.scrollHeight - box.scrollTop - box.clientHeight < 40;
  };
  return (
    <>
      <div class="pane" ref={pane} onScroll={onScroll}>
        {entries.map((entry) => {
          const opens = parts.size > 1 && entry.part !== undefined && entry.part !== part;
          part = entry.part ?? part;
          return (
            <Fragment key={entry.index}>
              {opens && <Part name={part} />}
              <EntryView runId={run.runId} entry={entry} unfolded={types !== undefined} />
            </Fragment>
          );
        })}
      </div>
      {data.total > pageSize && (
        <div class="pager">
          <span>{`${data.from + 1}–${end} of ${data.total}`}</span>
          <button type="button" disabled={data.from === 0} onClick={() => setFrom(0)}>
            First
          </button>
          <button type="button" disabled={data.from === 0} onClick={() => setFrom(Math.max(0, data.from - pageSize))}>
            Earlier
          </button>
          <button
            type="button"
            disabled={end === data.total}
            onClick={() => setFrom(end + pageSize < data.total ? end : undefined)}
          >
            Later
          </button>
        </div>
      )}
    </>
  );
}

const Part = ({ name }: { name: string | undefined }) => (
  <h3 class="part">
    <Text>{name}</Text>
  </h3>
);

function Transcript({ run, step }: PaneProps) {
  return (
    <EntryList run={run} step={step}>
      <Empty title={step.tries === 0 ? "This step has not begun" : "Nothing was said or run here"}>
        {step.status === "dropped" && <p>A later plan took its place.</p>}
      </Empty>
    </EntryList>
  );
}

function Checks({ run, step }: PaneProps) {
  return (
    <EntryList run={run} step={step} types="check,tests" newestFirst>
      <Empty title="No check has run in this step" />
    </EntryList>
  );
}

function Verdict({ run, step }: PaneProps) {
  return (
    <EntryList run={run} step={step} types="verdict,tests" newestFirst>
      {step.criteria ? (
        <>
          <Part name="Not judged yet. It has to meet:" />
          <Criteria criteria={step.criteria} />
        </>
      ) : (
        <Empty title="No verdict on this step">
          <p>The Challenger judges a goal's plan, each of its steps, and then the whole.</p>
        </Empty>
      )}
    </EntryList>
  );
}

function StepChanges({ run, step }: PaneProps) {
  const { data, error } = useData<StepDiff>(runPath(run.runId, "step-diff", { step: step.id }), run.treeVersion);
  if (!data) return <Pending error={error} />;
  return (
    <div class="pane">
      {data.length === 0 && (
        <Empty title="This step has changed no file">
          <a href={runPath(run.runId, "changes")}>See what the whole run changed</a>
        </Empty>
      )}
      {data.map(({ part, patch }, at) => (
        <Fragment key={at}>
          {data.length > 1 && <Part name={part} />}
          <Diff patch={patch} />
        </Fragment>
      ))}
    </div>
  );
}

export const panes = { transcript: Transcript, checks: Checks, diff: StepChanges, verdict: Verdict };
