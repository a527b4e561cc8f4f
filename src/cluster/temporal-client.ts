import { Client, Connection } from "@temporalio/client";
import { loadClientConnectConfig } from "@temporalio/envconfig";
import { messageOf, StorageError, UsageError } from "../base/errors.ts";

export type TemporalSettings = ReturnType<typeof temporalSettings>;

const signalTimeoutMs = 3000;

/** Temporal's own variables and profiles, as its command line reads them. An `address` from Vera's config comes first. */
export function temporalSettings(address: string | undefined, env: NodeJS.ProcessEnv) {
  try {
    const { connectionOptions, namespace = "default" } = loadClientConnectConfig({
      overrideEnvVars: env as Record<string, string>,
    });
    const { tls, apiKey, metadata, address: usual = "localhost:7233" } = connectionOptions;
    return { namespace, connection: { address: address ?? usual, tls, apiKey, metadata } };
  } catch (cause) {
    throw new UsageError("bad_config", `Temporal's settings cannot be read: ${messageOf(cause)}`, { cause });
  }
}

/** Its libraries wrap the cause in layers of their own, of which the innermost says most. */
export function temporalFailure({ connection }: TemporalSettings, cause: unknown): StorageError {
  const said = messageOf((cause as Error).cause ?? cause);
  const why = /DEADLINE_EXCEEDED/.test(said) ? "it did not answer" : (/.*message: "(.+?)"/s.exec(said)?.[1] ?? said);
  return new StorageError("temporal_failed", `Cannot use Temporal at ${connection.address}: ${why}.`, { cause });
}

/** Tells Temporal that runs need a worker. */
export class Signaller {
  readonly #connection: Connection;
  readonly #client: Client;
  readonly #settings: TemporalSettings;

  constructor(settings: TemporalSettings) {
    const { connection, namespace } = settings;
    this.#settings = settings;
    this.#connection = Connection.lazy(connection as Parameters<typeof Connection.lazy>[0]);
    this.#client = new Client({ connection: this.#connection, namespace });
  }

  /** Starts the run's workflow unless it is open. One signal too many costs a look at the journal. */
  async wake(runId: string, taskQueue: string): Promise<void> {
    await this.#briefly(() =>
      this.#client.workflow.signalWithStart("veraRun", {
        workflowId: `vera-${runId}`,
        taskQueue,
        args: [runId],
        signal: "wake",
        // A task that was sent to a worker as it died goes to another after this.
        workflowTaskTimeout: "5 seconds",
      }),
    );
  }

  /** Temporal remembers a worker for five minutes. Undefined where it will not say. */
  hasWorkers(name: string): Promise<boolean | undefined> {
    const question = { namespace: this.#settings.namespace, taskQueue: { name } };
    return this.#briefly(() => this.#connection.workflowService.describeTaskQueue(question)).then(
      ({ pollers }) => pollers.length > 0,
      () => undefined,
    );
  }

  close(): Promise<void> {
    return this.#connection.close();
  }

  #briefly<T>(call: () => Promise<T>): Promise<T> {
    return this.#client
      .withDeadline(Date.now() + signalTimeoutMs, call)
      .catch((error) => Promise.reject(temporalFailure(this.#settings, error)));
  }
}
