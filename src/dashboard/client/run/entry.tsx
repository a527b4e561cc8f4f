import { useState } from "preact/hooks";
import { count } from "../../../base/figures.ts";
import type { Block, Entry, EntryPage } from "../../protocol.ts";
import { get, notice } from "../api.ts";
import { Diff } from "../parts/diff.tsx";
import { Icon, type IconName } from "../parts/icon.tsx";
import { Text } from "../parts/text.tsx";
import { runPath } from "../route.ts";
import { capital, elapsed } from "../words.ts";
import { Ruling } from "./verdict.tsx";

type FullEntry = EntryPage["entries"][number];

const outcomes = { done: "Succeeded", failed: "Failed", running: "Running", stopped: "Cut off", waiting: "Waiting" };
const icons: Partial<Record<Entry["type"], IconName>> = {
  prompt: "prompt",
  reply: "reply",
  tool: "tool",
  hook: "hook",
};

export function EntryIcon({ entry: { type, status } }: { entry: Entry }) {
  // A tool that worked is routine, and a tick on each would drown the checks and verdicts.
  if (status === "plain" || (type === "tool" && status === "done")) return <Icon name={icons[type] ?? "note"} />;
  return <Icon name={status} label={outcomes[status]} />;
}

function leadOf({ type, who = "" }: Entry): string | undefined {
  const leads: Partial<Record<Entry["type"], string>> = {
    prompt: `To ${who}`,
    reply: capital(who),
    hook: `Hook ${who}`,
    check: who || "Check",
    tests: "Tests",
    verdict: "Verdict",
    question: "Asked",
  };
  return leads[type];
}

export function EntryLine({ entry }: { entry: Entry }) {
  const lead = leadOf(entry);
  return (
    <span class={`line is-${entry.type}`}>
      {lead && (
        <b>
          <Text>{lead}</Text>
        </b>
      )}
      <span>
        <Text>{entry.title}</Text>
      </span>
    </span>
  );
}

/** What a reader wants to see without asking: an agent's words, its edits, verdicts, and whatever went wrong. */
function isNotable({ type, status, blocks: [first] }: FullEntry): boolean {
  if (type === "reply") return first?.type === "text";
  return type === "verdict" || type === "plan" || status === "failed" || (type === "tool" && first?.type === "diff");
}

export function EntryView({ runId, entry, unfolded }: { runId: string; entry: FullEntry; unfolded: boolean }) {
  const [chosen, setChosen] = useState<boolean>();
  const open = chosen ?? (unfolded || isNotable(entry));
  const head = (
    <>
      <EntryIcon entry={entry} />
      <EntryLine entry={entry} />
      {entry.ms !== undefined && <small>{elapsed(entry.ms)}</small>}
    </>
  );
  if (entry.blocks.length === 0) return <div class="entry bare">{head}</div>;
  return (
    <div class={`entry is-${entry.type}`}>
      <button type="button" aria-expanded={open} onClick={() => setChosen(!open)}>
        {head}
        <Icon name="chevron" />
      </button>
      {open && <Blocks runId={runId} entry={entry} />}
    </div>
  );
}

export function Blocks({ runId, entry }: { runId: string; entry: FullEntry }) {
  const [whole, setWhole] = useState<FullEntry>();
  const load = () =>
    get<FullEntry>(runPath(runId, `entries/${entry.index}`)).then(setWhole, ({ message }) =>
      notice.set({ message, failed: true }),
    );
  const { blocks } = whole?.status === entry.status ? whole : entry;
  return (
    <div class="blocks">
      {blocks.map((block, at) => (
        <div key={at}>
          <BlockView block={block} />
          {"length" in block && block.length && (
            <button type="button" class="more" onClick={load}>
              Show all {count(block.length)} characters
            </button>
          )}
        </div>
      ))}
    </div>
  );
}

function BlockView({ block }: { block: Block }) {
  if (block.type === "ruling") return <Ruling ruling={block.ruling} />;
  const { type, label, text } = block;
  const Tag = type === "text" ? "p" : "pre";
  return (
    <>
      {label && <h4>{label}</h4>}
      {type === "diff" ? (
        <Diff patch={text} />
      ) : (
        <Tag class="prose">
          <Text>{text.trimEnd()}</Text>
        </Tag>
      )}
    </>
  );
}
