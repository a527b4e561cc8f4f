import type { Scope } from "../journal/scope.ts";
import { type FlowState, transition } from "./flow-state.ts";

/** The result of a `state` effect. */
export interface Move {
  state: FlowState;
  /** The step that is being worked on or reviewed. */
  step?: string | undefined;
  /** Why the flow turned back. */
  why?: string | undefined;
}

/** The harness's own moves through the table. Those into and out of waiting follow from other records. */
export class Flow {
  readonly #scope: Scope;
  #state: FlowState = "intaking";
  #moves = 0;

  private constructor(scope: Scope) {
    this.#scope = scope;
  }

  static async begin(scope: Scope): Promise<Flow> {
    const flow = new Flow(scope);
    await flow.#record({ state: "intaking" });
    return flow;
  }

  async to(state: FlowState, about: Omit<Move, "state"> = {}): Promise<void> {
    this.#state = transition(this.#state, state);
    await this.#record({ state, ...about });
  }

  /** The journal's stop record stands for this last move. */
  end(state: "completed" | "failed"): void {
    this.#state = transition(this.#state, state);
  }

  #record(move: Move): Promise<Move> {
    return this.#scope.effect(`state.${this.#moves++}`, "state", () => move);
  }
}
