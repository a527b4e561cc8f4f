import type { Definition, ParallelTask, Placed, WorkflowTask } from "../definition.ts";
import type { Surroundings } from "./entry.ts";
import type { Report } from "./mistakes.ts";
import type { Node, Pair } from "./yaml-tree.ts";

/** When the expressions of some part of a step are evaluated. */
export interface Moment {
  step: string;
  /** The step, if this is the branch of its `each`. */
  each?: ParallelTask;
  /** Whether every visit to the step evaluates them. */
  always: boolean;
}

/** Where a step leads, as far as that could be read. */
export interface Exits {
  /** Of the step's id. */
  offset: number;
  targets: Node[];
  /** The target after a success, for a task that has another after a failure. */
  success?: Node | undefined;
  ends: boolean;
  /** A transition is missing or unreadable, so it may have been meant to lead anywhere. */
  open: boolean;
  /** For a step with a mistake, every string in it, since some may be transitions under a wrong key. */
  mentions: Node[];
}

/** What reading a file notes down for the checks that need all of it. */
export interface Notes {
  report: Report;
  surroundings: Surroundings;
  exits: Map<string, Exits>;
  sites: { node: Node; kind: "template" | "condition" | "list"; moment: Moment }[];
  calls: { task: WorkflowTask; node: Node; inputs: Map<string, Pair> | undefined; moment: Moment }[];
  /** Steps and branches whose kind of result could not be told. */
  vague: Set<Placed>;
}

/** A workflow as far as it could be read. Where there are mistakes, its definition has stand-ins and must not run. */
export interface Draft extends Notes {
  definition: Definition;
  start?: Node | undefined;
}
