import { UsageError } from "../base/errors.ts";

/** How other programs refer to this one, as the only one that can resume its runs. */
export const applicationHost = (): string => `the application ${process.argv[1] ?? process.title}`;

/** The host of a run that any worker of a cluster can resume. */
export const clusterHost = "cluster";

export const untrustedRun = (runId: string): UsageError =>
  new UsageError(
    "untrusted_run",
    `Run ${runId} was not started from this Vera home. Look it over, then run \`vera trust ${runId}\`.`,
  );
