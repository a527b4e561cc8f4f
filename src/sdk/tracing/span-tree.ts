import {
  type Attributes,
  type Context,
  type Span,
  type SpanKind,
  SpanStatusCode,
  type Tracer,
  trace,
} from "@opentelemetry/api";
import { scopesAbove } from "../../journal/flights.ts";

export interface Label {
  name: string;
  kind?: SpanKind;
  attributes?: Attributes;
}

export interface Outcome {
  /** Also given to whatever is still at work underneath. */
  status?: string | undefined;
  /** A stable code, for a failure. */
  error?: string | undefined;
  /** It may quote anything, so it is given only where content is captured. */
  message?: string | undefined;
  attributes?: Attributes;
}

/** A part of a run. It has a span once something happens in it during this attempt. */
export interface Part {
  readonly id: string;
  label: Label;
  readonly parent: Part | undefined;
  readonly children: Set<Part>;
  open?: { span: Span; context: Context };
  /** When something last happened in it. */
  last: number;
  /** No record ends a turn, so this says how it ended if nothing more happens in it. */
  resting?: Outcome | undefined;
  onEnd?: () => void;
}

/** A turn shares its scope with the step or the tool call that it belongs to, so its id is the path with a slash. */
export const turnId = (scope: string): string => `${scope}/`;

/** The parts of a run that have not ended, by their paths in the journal. Ending one ends all that is under it. */
export class SpanTree {
  readonly root: Part;
  /** The time of the record in hand. While it is undefined, as for the records of earlier attempts, no span is made. */
  now: number | undefined;
  readonly #parts = new Map<string, Part>();
  readonly #tracer: Tracer;
  readonly #outside: Context;
  readonly #shared: Attributes;

  /** Every span gets the `shared` attributes. */
  constructor(tracer: Tracer, outside: Context, root: Label, shared: Attributes) {
    this.#tracer = tracer;
    this.#outside = outside;
    this.#shared = shared;
    this.root = { id: "", label: root, parent: undefined, children: new Set(), last: 0 };
  }

  get(id: string): Part | undefined {
    return this.#parts.get(id);
  }

  /** The innermost part that holds the key. */
  around(key: string): Part {
    for (const scope of scopesAbove(key).reverse()) {
      const part = this.#parts.get(turnId(scope)) ?? this.#parts.get(scope);
      if (part) return part;
    }
    return this.root;
  }

  /** Begins a part, unless it is there already. `since` is for one whose beginning was not recorded. */
  begin(id: string, label: Label, since?: number): Part {
    let part = this.#parts.get(id);
    if (!part) {
      part = { id, label, parent: this.around(id), children: new Set(), last: 0 };
      part.parent?.children.add(part);
      this.#parts.set(id, part);
    }
    // One that an earlier attempt left unfinished may come back changed, as with another model.
    part.label = label;
    this.touch(part, since);
    return part;
  }

  /** Notes that something has happened in the part, and so in all that hold it. */
  touch(part: Part, since?: number): void {
    const { now } = this;
    if (now === undefined) return;
    if (part.parent) this.touch(part.parent, since);
    part.last = now;
    if (part.open) return;
    const { name, kind, attributes } = part.label;
    const outer = part.parent?.open?.context ?? this.#outside;
    const options = { kind, attributes: { ...this.#shared, ...attributes }, startTime: new Date(since || now) };
    const span = this.#tracer.startSpan(name, options, outer);
    part.open = { span, context: trace.setSpan(outer, span) };
  }

  /** Ends a part by the record in hand. */
  end(part: Part | undefined, outcome: Outcome): void {
    if (!part) return;
    this.touch(part);
    this.#finish(part, outcome);
  }

  /** Ends a part when something last happened in it. */
  leave(part: Part): void {
    this.#finish(part, part.resting ?? { status: "completed" }, part.last);
  }

  /** Ends all that is under a part. */
  clear(part: Part, { status, error }: Outcome, at = this.now): void {
    for (const child of part.children) {
      if (child.resting) this.leave(child);
      else this.#finish(child, { status, error }, at);
    }
  }

  #finish(part: Part, outcome: Outcome, at = this.now): void {
    this.clear(part, outcome, at);
    part.parent?.children.delete(part);
    this.#parts.delete(part.id);
    part.onEnd?.();
    if (!part.open || at === undefined) return;
    const { span } = part.open;
    const { status, error, message, attributes } = outcome;
    span.setAttributes({ ...attributes, "vera.status": status, "error.type": error });
    if (error) span.setStatus({ code: SpanStatusCode.ERROR, message });
    span.end(new Date(at));
  }
}
