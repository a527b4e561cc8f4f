import { useMemo, useRef } from "preact/hooks";
import { duration } from "../../base/figures.ts";
import type { RunList, RunRow } from "../protocol.ts";
import { usePoll } from "./api.ts";
import { useKeys } from "./keys.ts";
import { Icon } from "./parts/icon.tsx";
import { Callout, Empty, Pending, Tabs } from "./parts/states.tsx";
import { RunStatus } from "./parts/status.tsx";
import { Text } from "./parts/text.tsx";
import { Window } from "./parts/window.tsx";
import { navigate, runPath, withQuery } from "./route.ts";
import { capital, counted, price, when } from "./words.ts";

const groups: Record<string, RunRow["status"][] | undefined> = {
  all: undefined,
  active: ["running", "queued"],
  stopped: ["waiting", "paused", "interrupted"],
  completed: ["completed"],
  failed: ["failed", "cancelled"],
};

const inGroup = (runs: RunRow[], group: string) => runs.filter(({ status }) => groups[group]?.includes(status) ?? true);

function matching(runs: RunRow[], search: string): RunRow[] {
  const words = search.toLowerCase().split(/\s+/);
  return runs.filter(({ runId, title, kind, status, reason }) => {
    const text = [runId, title, kind, status, reason].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  });
}

export function Runs({ query }: { query: URLSearchParams }) {
  const { data, error } = usePoll<RunList>("/runs");
  const search = query.get("q") ?? "";
  const group = Object.keys(groups).find((name) => name === query.get("status")) ?? "all";
  const found = useMemo(() => matching(data?.runs ?? [], search), [data, search]);
  const shown = useMemo(() => inGroup(found, group), [found, group]);
  const field = useRef<HTMLInputElement>(null);
  useKeys({ "/": () => field.current?.select() });
  if (!data) return <Pending error={error} />;

  const address = (status: string, q: string) =>
    withQuery("/", { status: status === "all" ? undefined : status, q: q || undefined });
  const tabs = Object.keys(groups).map((name) => ({
    label: name === "stopped" ? "Needs you" : capital(name),
    href: address(name, search),
    current: name === group,
    count: inGroup(found, name).length,
  }));
  const spent = shown.reduce((sum, { usd }) => sum + (usd ?? 0), 0);

  return (
    <div class="page fills">
      <header class="page-head">
        <h1>Runs</h1>
        {spent > 0 && <p>{`${counted(shown.length, "run")} · ${price(spent)} in known costs`}</p>}
      </header>
      <Damage damaged={data.damaged} />
      {data.runs.length === 0 ? (
        <Empty title="No runs here yet">
          <p>Give Vera a goal in this folder. The run appears here as soon as it starts.</p>
          <pre>vera run "Fix the failing tests" --check "npm test"</pre>
        </Empty>
      ) : (
        <>
          <div class="toolbar">
            <Tabs label="Status" look="pills" tabs={tabs} />
            <label class="search">
              <Icon name="search" />
              <input
                ref={field}
                type="search"
                aria-label="Filter runs"
                placeholder="Filter runs"
                value={search}
                onInput={({ currentTarget }) => navigate(address(group, currentTarget.value), { replace: true })}
                onKeyDown={({ key }) => key === "Enter" && document.querySelector<HTMLElement>("a.run-row")?.focus()}
              />
              <kbd>/</kbd>
            </label>
          </div>
          <div class="card table">
            <div class="run-row columns" aria-hidden="true">
              {["Status", "Run", "Kind", "Started", "Time", "Cost"].map((name) => (
                <span key={name}>{name}</span>
              ))}
            </div>
            {shown.length === 0 ? (
              <Empty title="No run matches">
                <a href="/">Show all runs</a>
              </Empty>
            ) : (
              <Window
                key={address(group, search)}
                label="Runs"
                count={shown.length}
                row={(at) => <Row run={shown[at] as RunRow} />}
              />
            )}
          </div>
        </>
      )}
    </div>
  );
}

/** Scrolling draws the window again, and a row that has not changed costs nothing then. */
const Row = ({ run }: { run: RunRow }) =>
  useMemo(
    () => (
      <a class="run-row" href={runPath(run.runId)}>
        <RunStatus status={run.status} reason={run.reason} />
        <span class="title">
          <Text>{run.title}</Text>
        </span>
        <span>{capital(run.kind)}</span>
        <time dateTime={run.startedAt}>{when(run.startedAt)}</time>
        <span>{duration(run.runningMs)}</span>
        <span>{price(run.usd)}</span>
      </a>
    ),
    [run],
  );

function Damage({ damaged }: Pick<RunList, "damaged">) {
  if (damaged.length === 0) return null;
  return (
    <Callout>
      <details>
        <summary>{counted(damaged.length, "run")} could not be read</summary>
        {damaged.slice(0, 20).map(({ runId, message }) => (
          <p key={runId}>
            <Text>{message}</Text>
          </p>
        ))}
      </details>
    </Callout>
  );
}
