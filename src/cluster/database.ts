import pRetry from "p-retry";
import pg from "pg";
import { codeOf, messageOf, StorageError } from "../base/errors.ts";
import { shownAddress } from "./address.ts";

export type Query = <Row>(text: string, values?: unknown[]) => Promise<Row[]>;

/** Lost connections, a server that is starting, stopping or failing over, and conflicts that a second try settles. */
const passing = /^(08...|57P0[123]|53300|25006|40001|40P01)$/;

const isPassing = (error: unknown) => !(error instanceof pg.DatabaseError) || passing.test(error.code ?? "");

/**
 * A pool of connections. Each statement is a transaction of its own, so a process that freezes holds no lock. Each must
 * also be safe to repeat, since one whose reply was lost is sent again.
 */
export class Database {
  readonly shown: string;
  readonly #pool: pg.Pool;
  readonly #patienceMs: number;
  readonly #closing = new AbortController();

  /** `patienceMs` is how long a statement outlasts an outage. */
  constructor(url: string, patienceMs: number) {
    this.shown = shownAddress(url);
    this.#patienceMs = patienceMs;
    this.#pool = new pg.Pool({
      connectionString: url,
      application_name: "vera",
      max: 8,
      connectionTimeoutMillis: 10_000,
      query_timeout: 60_000,
      keepAlive: true,
      allowExitOnIdle: true,
    });
    // An idle connection that breaks is replaced on the next statement.
    this.#pool.on("error", () => {});
  }

  readonly query: Query = (text, values) => this.#run(text, values, this.#patienceMs);

  /** Fails at once in an outage. */
  readonly queryOnce: Query = (text, values) => this.#run(text, values, 0);

  async close(): Promise<void> {
    if (this.#closing.signal.aborted) return;
    this.#closing.abort();
    await this.#pool.end();
  }

  async #run<Row>(text: string, values: unknown[] | undefined, maxRetryTime: number): Promise<Row[]> {
    try {
      const result = await pRetry(() => this.#pool.query(text, values), {
        retries: Number.POSITIVE_INFINITY,
        minTimeout: 100,
        maxTimeout: 1000,
        maxRetryTime,
        shouldRetry: ({ error }) => isPassing(error) && !this.#closing.signal.aborted,
      });
      return result.rows;
    } catch (cause) {
      const why = messageOf(cause) || codeOf(cause);
      throw new StorageError("database_failed", `Cannot use the cluster's database, ${this.shown}: ${why}.`, { cause });
    }
  }
}
