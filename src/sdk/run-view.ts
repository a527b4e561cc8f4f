import { Spend } from "../agent/spend.ts";
import type { Move } from "../harness/flow.ts";
import type { FlowState } from "../harness/flow-state.ts";
import { isUnder } from "../journal/flights.ts";
import { History } from "../journal/history.ts";
import type { Journal } from "../journal/journal.ts";
import { abandonmentIn, type JournalRecord, type RecordOf, type Stop } from "../journal/records.ts";
import { labelOf, Trail } from "../workflow/trail.ts";
import { eventOf, type RunEvent, type Standing } from "./events.ts";
import { isOver, type RunSummary, summarize } from "./run-summary.ts";

/** How many finished visits a workflow's standing holds. */
const shownVisits = 3;

/** A run as people see it: a fold over its records, the same for a live run and a stored one. */
export class RunView {
  readonly history: History;
  readonly trail = new Trail();
  readonly #spend = new Spend();
  #state: FlowState = "intaking";
  /** The harness's own last move, which the flow comes back to after waiting. */
  #move: Move = { state: "intaking" };
  #steps: Standing["steps"] = [];
  /** The summaries of the calls in flight, by key. */
  readonly #tools = new Map<string, string>();
  /** A worker has the run, though it may not have begun its attempt. */
  #taken = false;

  constructor(start: JournalRecord) {
    // Looking needs no key: signatures matter only to the process that acts on a run.
    this.history = new History(start as RecordOf<"start">, () => "");
  }

  /** Returns the events that the record stands for. */
  apply(record: JournalRecord): RunEvent[] {
    this.history.apply(record);
    this.#spend.apply(record);
    const event = eventOf(record);
    if (event?.type === "worker" || record.type === "stop") this.#taken = record.type !== "stop";
    const abandoned = abandonmentIn(record);
    const cutOff = record.type === "resume" || record.type === "stop" || abandoned ? this.cutOff(abandoned?.path) : [];
    if (record.type === "begin" && event?.type === "tool_call") this.#tools.set(record.key, event.summary);
    if (record.type === "end") this.#tools.delete(record.key);
    if (this.history.start.kind !== "goal") return [...cutOff, ...this.#workflowEvents(record, event)];
    const moved = this.#advance(record);
    const events = [...cutOff, ...(record.type === "stop" ? [moved, event] : [event, moved])].filter(
      (event) => event !== undefined,
    );
    const changes = events.filter((event) => this.#track(event));
    return changes.length > 0 ? [...events, this.#standing()] : events;
  }

  /** Gives up on the calls in flight, or those under `path`, since they will not end. */
  cutOff(path?: string): RunEvent[] {
    const cut = [...this.#tools].filter(([key]) => path === undefined || isUnder(path, key));
    for (const [key] of cut) this.#tools.delete(key);
    return cut.map(([, summary]) => ({ type: "tool_cut_off", summary }));
  }

  /** `held` says whether a live process has the run, and `due` whether a cluster's worker is to take it on. */
  summary<Output = unknown>(held: boolean, due = false): RunSummary<Output> {
    const { start, ran, queued } = this.history;
    const waits = [...this.history.waits.values()];
    const awaitsWorker = due && !(held && this.#taken);
    const stop = due && !isOver(this.history.stop?.status) ? undefined : this.history.stop;
    const asking = waits.some(({ type }) => type === "approval");
    const live = queued || awaitsWorker ? "queued" : asking ? "waiting" : "running";
    return summarize(start, { status: held || due ? live : "interrupted", ...stop, waits, ran }, this.#spend.usage);
  }

  #workflowEvents(record: JournalRecord, event: RunEvent | undefined): RunEvent[] {
    const visits = this.trail.apply(record).map((visit): RunEvent => ({ type: "visit", visit }));
    const move = record.type === "end" && record.kind === "state" && (record.value as Move);
    const events: RunEvent[] = [
      ...visits,
      ...(event ? [event] : move ? [{ type: "state" as const, own: true, ...move }] : []),
    ];
    if (this.trail.count === 0 || (visits.length === 0 && !(event && this.#track(event)))) return events;
    this.#steps = this.trail.rows(shownVisits).map(({ path, item, type, status }) => ({
      id: labelOf(path, item),
      action: type,
      status: status === "ok" ? "accepted" : status === "running" ? "current" : "failed",
    }));
    return [...events, this.#standing()];
  }

  #standing(): RunEvent {
    return { type: "standing", steps: this.#steps, usage: { ...this.#spend.usage }, runningMs: this.history.ran };
  }

  /** Keeps the checklist, and says whether the event changes the standing. */
  #track(event: RunEvent): boolean {
    const accepted = this.#steps.filter(({ status }) => status === "accepted");
    if (event.type === "plan") {
      this.#steps = [
        ...accepted,
        ...event.plan.steps.map(({ id, action }) => ({
          id,
          action: action.split("\n", 1).join(""),
          status: "open" as const,
        })),
      ];
    } else if (event.type === "state" && event.step) {
      const status = event.state === "dispatching" ? "accepted" : "current";
      this.#steps = this.#steps.map((step, at) => (at === accepted.length ? { ...step, status } : step));
    } else
      return (
        event.type === "model_reply" ||
        event.type === "answer" ||
        event.type === "resume" ||
        (event.type === "state" && event.state === "intaking")
      );
    return true;
  }

  #advance(record: JournalRecord): RunEvent | undefined {
    const own = record.type === "end" && record.kind === "state" ? (record.value as Move) : undefined;
    this.#move = own ?? this.#move;
    const state = this.#derive();
    if (state === this.#state && !own) return undefined;
    // After a failure, nothing moves until a retry begins a new flow.
    if (this.#state === "failed" && !own) return undefined;
    this.#state = state;
    return { type: "state", own: own !== undefined, ...(own ?? { state }) };
  }

  #derive(): FlowState {
    const { stop, waits } = this.history;
    if (stop?.status === "completed") return "completed";
    if (stop?.returned || stop?.status === "cancelled") return "failed";
    if (stop && stop.status !== "waiting") return "paused";
    if (stop || [...waits.values()].some(({ type }) => type === "approval")) return "waiting_approval";
    return this.#move.state === "executing" && this.#tools.size > 0 ? "waiting_tool" : this.#move.state;
  }
}

export function viewOf(records: readonly JournalRecord[], onEvent?: (event: RunEvent) => void): RunView {
  const view = new RunView(records[0] as JournalRecord);
  for (const record of records) for (const event of view.apply(record)) onEvent?.(event);
  return view;
}

/** Stops a run that has no attempt under way, and gives how it then stands. */
export function stopUnattended(journal: Journal, how: Stop): RunSummary<unknown> {
  const view = viewOf(journal.past);
  view.apply(journal.append({ type: "stop", ...how, waits: [], digest: view.summary(false).usage }));
  return view.summary(false);
}
