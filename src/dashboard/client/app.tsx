import { useEffect, useErrorBoundary, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Pulse } from "../protocol.ts";
import { connection, notice, usePoll } from "./api.ts";
import { Help } from "./help.tsx";
import { Inbox } from "./inbox.tsx";
import { useKeys } from "./keys.ts";
import { Lessons } from "./lessons.tsx";
import { Icon } from "./parts/icon.tsx";
import { Empty, Pending, Tabs } from "./parts/states.tsx";
import { Text } from "./parts/text.tsx";
import { navigate, useRoute } from "./route.ts";
import { Run } from "./run/run.tsx";
import { Runs } from "./runs.tsx";
import { useStore } from "./store.ts";
import { switchTheme } from "./theme.ts";

const noticeMs = 10_000;

export function App() {
  const { path } = useRoute();
  const [section = "runs", runId] = path;
  const link = useStore(connection);
  const pulse = usePoll<Pulse>("/pulse").data;
  const [helping, setHelping] = useState(false);
  const main = useRef<HTMLElement>(null);
  const folder = pulse?.root.split(/[\\/]/).at(-1);

  useKeys({
    "g r": () => navigate("/"),
    "g i": () => navigate("/inbox"),
    "g l": () => navigate("/lessons"),
    "?": () => setHelping(true),
    t: switchTheme,
  });
  useEffect(() => {
    document.title = `${pulse?.approvals ? `(${pulse.approvals}) ` : ""}${folder ? `${folder} · ` : ""}Vera`;
  }, [pulse, folder]);
  useLayoutEffect(() => {
    main.current?.scrollTo(0, 0);
    main.current?.focus();
  }, [section, runId]);

  if (link === "refused") return <NoToken />;
  const tabs = [
    { label: "Runs", href: "/", current: section === "runs" },
    { label: "Inbox", href: "/inbox", current: section === "inbox", count: pulse?.approvals || undefined },
    { label: "Lessons", href: "/lessons", current: section === "lessons" },
  ];
  return (
    <>
      <header class="top">
        <a class="brand" href="/" aria-label="Vera">
          <img src="/assets/icon.svg" alt="" />
          <span>Vera</span>
        </a>
        <Tabs label="Sections" look="pills" tabs={tabs} />
        <span class="folder ellipsis" title={pulse?.root}>
          <Text>{folder}</Text>
        </span>
        <button type="button" class="quiet" title="Light or dark (t)" onClick={switchTheme}>
          <Icon name="theme" label="Light or dark" />
        </button>
        <button type="button" class="quiet" title="Keyboard (?)" onClick={() => setHelping(true)}>
          <Icon name="help" label="Keyboard" />
        </button>
      </header>
      {link === "gone" && (
        <p class="gone" role="alert">
          <b>The dashboard's server is gone.</b> What you see is out of date, and runs go on without it. Run{" "}
          <code>vera ui</code> again, and open the address that it prints.
        </p>
      )}
      <main ref={main} tabIndex={-1}>
        <Page key={`${section}/${runId}`} />
      </main>
      <Notice />
      {helping && <Help onClose={() => setHelping(false)} />}
    </>
  );
}

function Page() {
  const { path, query } = useRoute();
  const [section = "runs", runId, view] = path;
  const [error] = useErrorBoundary();
  if (error) return <Pending error={String(error)} />;
  if (section === "runs") return runId ? <Run runId={runId} view={view} query={query} /> : <Runs query={query} />;
  if (section === "inbox") return <Inbox />;
  if (section === "lessons") return <Lessons />;
  return (
    <Empty title="There is no such page">
      <a href="/">Show all runs</a>
    </Empty>
  );
}

function NoToken() {
  return (
    <main class="alone">
      <img src="/assets/icon.svg" alt="Vera" />
      <Empty title="This page needs its token">
        <p>Open the whole address that this command prints. It makes a new token each time it starts.</p>
        <pre>vera ui</pre>
      </Empty>
    </main>
  );
}

/** A popover, so that it also shows above a dialog. A failure stays until it is dismissed. */
function Notice() {
  const said = useStore(notice);
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    box.current?.togglePopover(false);
    box.current?.togglePopover(said !== undefined);
    if (!said || said.failed) return;
    const timer = setTimeout(() => notice.set(undefined), noticeMs);
    return () => clearTimeout(timer);
  }, [said]);
  return (
    <div ref={box} class="notice" popover="manual" role="status">
      <Icon name={said?.failed ? "failed" : "done"} />
      <p>
        <Text>{said?.message}</Text>
      </p>
      <button type="button" class="quiet" onClick={() => notice.set(undefined)}>
        <Icon name="close" label="Dismiss" />
      </button>
    </div>
  );
}
