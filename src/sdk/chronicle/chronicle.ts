import { resolve } from "node:path";
import type { JournalRecord, RecordOf } from "../../journal/records.ts";
import type { Compiled } from "../../workflow/definition.ts";
import { existing } from "../../workspace/paths.ts";
import { openSnapshots } from "../../workspace/snapshots.ts";
import { type Pinned, type Resumption, treeIn } from "../pinned.ts";
import { snapshotsIn } from "../run-folders.ts";
import { languageOf, type RunSummary } from "../run-summary.ts";
import { RunView } from "../run-view.ts";
import { CodeOutline, SessionOutline } from "./code-outline.ts";
import { Entries, type EntryPage, type EntryQuery } from "./entries.ts";
import { GoalOutline } from "./goal-outline.ts";
import type { Outline, OutlineFold, OutlineStep } from "./outline.ts";
import { YamlOutline } from "./yaml-outline.ts";

/** What a step did to the workspace between two snapshots. */
interface Change {
  part: string | undefined;
  from: string;
  to: string;
}

/** A step that loops has a diff for each of this many of its latest visits. */
const mostPatches = 20;

function foldFor(start: RecordOf<"start">): OutlineFold {
  if (start.kind === "goal") return new GoalOutline();
  if (start.kind !== "workflow") return new SessionOutline();
  if (languageOf(start) === "typescript") return new CodeOutline();
  return new YamlOutline((start.input as { definitions: Compiled }).definitions[0]);
}

/** All that can be browsed of one run: a fold over its records, which is given each of them once. */
export class Chronicle {
  readonly records: JournalRecord[] = [];
  readonly entries = new Entries();
  readonly #view: RunView;
  readonly #fold: OutlineFold;
  readonly #changes = new Map<string, Change[]>();
  #tree: string | undefined;

  constructor(start: RecordOf<"start">) {
    this.#view = new RunView(start);
    this.#fold = foldFor(start);
  }

  /** The latest snapshot of the workspace. */
  get tree(): string | undefined {
    return this.#tree;
  }

  apply(record: JournalRecord): void {
    this.records.push(record);
    const events = this.#view.apply(record);
    const place = this.#fold.apply(record, events);
    // Each turn of a session resumes it and completes it, which is no news.
    const routine = record.type === "resume" || (record.type === "stop" && record.status === "completed");
    this.entries.apply(record, routine && this.#view.history.start.kind === "session" ? [] : events, place);

    // What others changed while the run was stopped belongs to no step.
    if (record.type === "resume") this.#tree = (record.data as Resumption | undefined)?.drift?.tree ?? this.#tree;
    const [from, to] = [this.#tree, treeIn(record)];
    this.#tree = to ?? from;
    if (!place || from === undefined || to === undefined || from === to) return;
    const changes = this.#changes.getOrInsert(place.step, []);
    const last = changes.at(-1);
    if (last?.to === from) last.to = to;
    else changes.push({ part: place.part, from, to });
  }

  summary(held: boolean, due?: boolean): RunSummary<unknown> {
    return this.#view.summary(held, due);
  }

  page(query: EntryQuery, held: boolean): EntryPage {
    return this.entries.page(query, { held, open: new Set(this.#openWaits()) });
  }

  outline(held: boolean): Outline {
    const { status } = this.summary(held);
    const { steps, links } = this.#fold.outline(status);
    const asking = new Set(this.#openWaits().map((hash) => this.entries.askerOf(hash)));
    const unended = held ? "running" : status === "failed" ? "failed" : "stopped";
    const settled = (step: OutlineStep): OutlineStep =>
      step.status === "running" ? { ...step, status: asking.has(step.id) ? "waiting" : unended } : step;
    return { steps: steps.map(settled), links };
  }

  /** A step's diffs, each of at most about `limit` characters. One that was shortened says so. */
  async patches(project: string, step: string, limit: number): Promise<{ part: string | undefined; patch: string }[]> {
    const changes = this.#changes.get(step)?.slice(-mostPatches) ?? [];
    if (changes.length === 0) return [];
    const { root = "." } = this.#view.history.start.input as Pinned;
    const snapshots = openSnapshots(existing(resolve(project, root)) ?? project, snapshotsIn(project));
    const patches = [];
    for (const { part, from, to } of changes) patches.push({ part, patch: await snapshots.diff(from, to, limit) });
    return patches.filter(({ patch }) => patch !== "");
  }

  #openWaits(): string[] {
    return [...this.#view.history.waits.values()].map(({ hash }) => hash);
  }
}
