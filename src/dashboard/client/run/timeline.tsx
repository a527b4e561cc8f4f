import { useCallback, useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Entry, EntryPage, RunPage } from "../../protocol.ts";
import { useData } from "../api.ts";
import { useKeys } from "../keys.ts";
import { Icon } from "../parts/icon.tsx";
import { Empty, Pending } from "../parts/states.tsx";
import { Text } from "../parts/text.tsx";
import { Window } from "../parts/window.tsx";
import { navigate, runPath } from "../route.ts";
import { elapsed, timeOfDay } from "../words.ts";
import { Blocks, EntryIcon, EntryLine } from "./entry.tsx";
import type { ViewProps } from "./view.ts";

/** Three pages are fetched at a time: the one in sight, and its neighbours. */
const pageSize = 100;

export function Timeline({ run, query }: ViewProps) {
  const { runId, entries: total } = run;
  const chosen = /^\d+$/.test(query.get("entry") ?? "") ? Number(query.get("entry")) : undefined;
  const [page, setPage] = useState(0);
  const onRange = useCallback((first: number, end: number) => setPage(Math.floor((first + end) / 2 / pageSize)), []);
  const range = { from: Math.max(0, page - 1) * pageSize, count: 3 * pageSize };
  const { data, error } = useData<EntryPage>(runPath(runId, "entries", range), run.version);
  // The rows in sight stay while the next pages come.
  const known = useRef(data);
  known.current = data ?? known.current;
  const labels = useMemo(() => new Map(run.steps.map(({ id, label }) => [id, label])), [run.steps]);
  useKeys({ Escape: () => navigate(runPath(runId, "timeline")) });

  if (error) return <Pending error={error} />;
  if (total === 0) return <Empty title="Nothing has happened yet" />;
  const row = (index: number) => {
    const entry = known.current?.entries[index - known.current.from];
    if (!entry) return null;
    return (
      <a class="event" href={runPath(runId, "timeline", { entry: index })} aria-current={index === chosen}>
        <time>{timeOfDay(entry.at)}</time>
        <span>
          <Text>{labels.get(entry.step ?? "")}</Text>
        </span>
        <EntryIcon entry={entry} />
        <EntryLine entry={entry} />
        <span>{entry.ms !== undefined && elapsed(entry.ms)}</span>
        <Bar entry={entry} whole={run.runningMs} />
      </a>
    );
  };
  return (
    <div class="card split">
      <div class="table timeline">
        <div class="event columns" aria-hidden="true">
          {["Time", "Step", "", "Event", "Took", `0 to ${elapsed(run.runningMs)}`].map((name) => (
            <span key={name}>{name}</span>
          ))}
        </div>
        <Window label="Events" count={total} row={row} start={chosen} follow={run.held} onRange={onRange} />
      </div>
      {chosen !== undefined && <Detail run={run} index={chosen} />}
    </div>
  );
}

/** Where an entry lies in the run's running time. */
function Bar({ entry: { ran, ms, status }, whole }: { entry: Entry; whole: number }) {
  const share = (time: number) => `${(100 * time) / Math.max(whole, 1)}%`;
  const length = status === "running" ? whole - ran : (ms ?? 0);
  return (
    <span class="bar">
      <i class={`is-${status}`} style={{ left: share(ran), width: share(length) }} />
    </span>
  );
}

function Detail({ run: { runId, version }, index }: { run: RunPage; index: number }) {
  const { data, error } = useData<EntryPage>(runPath(runId, "entries", { from: index, count: 1, blocks: "" }), version);
  const [entry] = data?.entries ?? [];
  const panel = useRef<HTMLElement>(null);
  useEffect(() => void panel.current?.scrollIntoView({ block: "nearest" }), [entry?.index]);
  return (
    <section ref={panel} class="panel detail" aria-label="The chosen event">
      <header>
        {entry && <EntryIcon entry={entry} />}
        {entry && <EntryLine entry={entry} />}
        <a class="quiet" href={runPath(runId, "timeline")} title="Close (Esc)">
          <Icon name="close" label="Close" />
        </a>
      </header>
      {entry ? (
        <div class="pane">
          <Blocks key={index} runId={runId} entry={entry} />
          {entry.step !== undefined && <a href={runPath(runId, "", { step: entry.step })}>Open its step</a>}
        </div>
      ) : (
        <Pending error={data ? "The run has no such event." : error} />
      )}
    </section>
  );
}
