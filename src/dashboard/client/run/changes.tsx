import type { FileChange, RunChanges } from "../../protocol.ts";
import { useData } from "../api.ts";
import { Diff } from "../parts/diff.tsx";
import { Callout, Empty, Pending } from "../parts/states.tsx";
import { Text } from "../parts/text.tsx";
import { runPath } from "../route.ts";
import { capital, counted } from "../words.ts";
import type { ViewProps } from "./view.ts";

const mostNamed = 200;

const leftOut = {
  unseen: "No snapshot holds these, which are ignored or secret",
  unsure: "These changed after the run's process died in a command, and are left out",
  others: "Someone else changed these meanwhile, and they are left out",
};

export function Files({ files }: { files: FileChange[] }) {
  return (
    <section class="card">
      <header>
        <h2>{counted(files.length, "changed file")}</h2>
      </header>
      <ul class="items files">
        {files.slice(0, mostNamed).map(({ path, status, lines, unseen }, at) => (
          <li key={at}>
            <code>
              <Text>{path}</Text>
            </code>
            <span class="aside">
              {status !== "modified" && `${capital(status)} `}
              {lines && <ins>+{lines.added}</ins>} {lines && <del>−{lines.removed}</del>}
              {!lines && (unseen ? "not in the snapshots" : "binary")}
            </span>
          </li>
        ))}
        {files.length > mostNamed && <li class="faint">and {files.length - mostNamed} more</li>}
      </ul>
    </section>
  );
}

export function Changes({ run }: ViewProps) {
  if (run.hasDiff) return <WholeDiff runId={run.runId} version={`${run.treeVersion} ${run.held}`} />;
  return (
    <Empty title="This run takes no snapshots">
      <p>Goals, flows and YAML workflows have a diff. Any edits of this run are in its transcripts.</p>
    </Empty>
  );
}

function WholeDiff({ runId, version }: { runId: string; version: string }) {
  const { data, error } = useData<RunChanges>(runPath(runId, "changes"), version);
  if (!data) return <Pending error={error} />;
  return (
    <div class="stack">
      {(Object.keys(leftOut) as (keyof typeof leftOut)[])
        .filter((name) => data[name].length > 0)
        .map((name) => (
          <Callout key={name}>
            {leftOut[name]}: <Text>{data[name].slice(0, mostNamed).join(", ")}</Text>
          </Callout>
        ))}
      {data.shortened && (
        <Callout>
          The middle of this diff is left out. <code>vera diff {runId}</code> prints all of it.
        </Callout>
      )}
      {data.files.length === 0 ? <Empty title="This run has changed no file" /> : <Files files={data.files} />}
      {data.patch && <Diff patch={data.patch} />}
    </div>
  );
}
