/** A fault that a review found. */
export interface Finding {
  text: string;
  evidence: string;
}

export interface Lesson extends Finding {
  step: string;
  /** How many runs found it. It is 0 for one that only a person wrote down. */
  count: number;
}

interface Review {
  runId: string;
  /** A step's id, `plan` or `goal`. */
  step: string;
  /** The goal's text, with the step's action. */
  about: string;
}

export interface Query extends Review {
  /** The step has the same id in every run, as in a Markdown flow. */
  exact: boolean;
}

/** Neither call fails over a file that cannot be read or written. */
export interface Lessons {
  /** At most eight, leaving out those that only this run has found. */
  recall(query: Query): Promise<Lesson[]>;
  /** Safe to repeat, and to call from several processes at once. */
  record(entry: Review & { findings: Finding[] }): Promise<void>;
}
