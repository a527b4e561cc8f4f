import type { Context, Tracer } from "@opentelemetry/api";
import { turnKey } from "../../agent/session.ts";
import { Spend } from "../../agent/spend.ts";
import type { Journal } from "../../journal/journal.ts";
import { abandonmentIn, type JournalRecord, type RecordOf, type Stop } from "../../journal/records.ts";
import { languageOf } from "../run-summary.ts";
import { commandSpans } from "./command-spans.ts";
import type { Content } from "./content.ts";
import { agentLabel, workflowLabel } from "./conventions.ts";
import type { Fold } from "./fold.ts";
import { goalSpans } from "./goal-spans.ts";
import { SpanTree } from "./span-tree.ts";
import { enterCodeStep, stepSpans } from "./step-spans.ts";
import { turnSpans } from "./turn-spans.ts";

interface Options {
  tracer: Tracer;
  parent: Context;
  content: Content | undefined;
  /** Given for a turn that is a run of its own. */
  agent: string | undefined;
}

const flowOf = ({ input }: RecordOf<"start">) => (input as { goal?: { flow?: { name: string } } } | null)?.goal?.flow;

/** A wait may have the key of the effect that asks. */
const waitId = (key: string) => `${key}?`;

/** One attempt at a run as a tree of spans: a fold over its records. */
export class RunSpans {
  /** Holds the span of the whole attempt. */
  readonly context: Context;
  readonly #journal: Journal;
  readonly #options: Options;
  readonly #tree: SpanTree;
  readonly #enter: (key: string) => void;
  readonly #folds: Fold[];
  readonly #spend = new Spend();
  #stop: Stop = { status: "interrupted" };

  constructor(journal: Journal, options: Options) {
    const { tracer, parent, content, agent } = options;
    const { runId, history } = journal;
    const { start, attempt } = history;
    const flow = flowOf(start);
    // A goal's title is its text.
    const name = start.kind === "workflow" ? start.title : (flow?.name ?? start.kind);
    const label = agent === undefined ? workflowLabel(name) : agentLabel(agent);
    const attributes = {
      ...label.attributes,
      "vera.run.kind": flow ? "flow" : start.kind,
      "vera.run.attempt": attempt,
    };
    const shared = { "vera.run.id": runId, "gen_ai.conversation.id": runId };
    const tree = new SpanTree(tracer, parent, { ...label, attributes }, shared);
    const goals = goalSpans(tree, content, flow !== undefined);
    const isCode = start.kind === "workflow" && languageOf(start) === "typescript";
    this.#journal = journal;
    this.#options = options;
    this.#tree = tree;
    this.#enter = isCode ? (key) => enterCodeStep(tree, key) : goals.enter;
    this.#folds = [
      turnSpans(tree, content, agent === undefined ? undefined : turnKey(attempt)),
      commandSpans(tree, content),
      stepSpans(tree, content),
      goals.apply,
    ];

    // Earlier attempts say which steps and turns this one goes on with. A session's earlier turns are all over.
    if (agent === undefined) for (const record of journal.past) this.#fold(record);
    tree.now = journal.clock.now();
    tree.touch(tree.root);
    this.context = tree.root.open?.context ?? parent;
  }

  apply(record: JournalRecord): void {
    this.#tree.now = record.at;
    this.#spend.apply(record);
    if (record.type === "stop") this.#stop = record;
    else this.#fold(record);
  }

  /** Ends every span, also where a storage error has left the attempt without a stop record. */
  close(): void {
    const tree = this.#tree;
    const { agent, content } = this.#options;
    const { status, reason, message, result } = this.#stop;
    const { inputTokens, outputTokens, usd } = this.#spend.usage;
    // A turn cannot be resumed, so the limit that would pause another run ends it.
    const isFailure = status === "failed" || (agent !== undefined && status === "paused");
    tree.now = this.#journal.clock.now();
    tree.end(tree.root, {
      status: isFailure ? "failed" : status,
      error: isFailure ? (reason ?? tree.root.resting?.error ?? "failed") : undefined,
      message: content?.text(message),
      attributes: {
        "vera.run.reason": reason,
        "vera.run.verified_by": (result as { verifiedBy?: string } | undefined)?.verifiedBy,
        "vera.run.input_tokens": inputTokens,
        "vera.run.output_tokens": outputTokens,
        "vera.run.cost_usd": usd ?? undefined,
      },
    });
  }

  #fold(record: JournalRecord): void {
    const tree = this.#tree;
    if (record.type === "queue") {
      if (record.waiting) tree.begin(waitId(""), { name: "queue" });
      else tree.end(tree.get(waitId("")), { status: "completed" });
    } else if (record.type === "answer") {
      const key = this.#journal.history.asked.get(record.hash);
      if (key) tree.end(tree.get(waitId(key)), { status: record.approved ? "approved" : "rejected" });
    } else if (record.type === "wait") {
      const { key, wait } = record;
      this.#enter(key);
      if (wait.type === "approval")
        tree.begin(waitId(key), { name: "approval", attributes: { "vera.wait.id": wait.id } });
    } else if ("key" in record) {
      this.#enter(record.key);
      for (const fold of this.#folds) fold(record);
      tree.touch(tree.around(record.key));
      const abandoned = abandonmentIn(record);
      const part = abandoned && tree.get(abandoned.path);
      if (part) tree.clear(part, { status: "abandoned" });
    }
  }
}
