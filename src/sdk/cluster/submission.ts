import { UsageError } from "../../base/errors.ts";
import { depart } from "../../cluster/departure.ts";
import { Luggage } from "../../cluster/luggage.ts";
import { Journal } from "../../journal/journal.ts";
import type { Casting } from "../casting.ts";
import { keylessJson } from "../keyless.ts";
import type { Pinned, PinnedGoal } from "../pinned.ts";
import { clusterHost } from "../run-origin.ts";
import type { Link } from "./link.ts";
import type { ScratchSpace } from "./scratch-space.ts";

export interface Submission {
  runId: string;
  kind: "goal" | "workflow";
  title: string;
  /** What the run would pin if it were to run here. */
  pinned: Pinned;
  casting: Casting;
}

/** Sends the tree, stores the run, and then signals. A crash in between leaves a ref too many, or a short delay. */
export async function submit(
  { runId, kind, title, pinned, casting: { setup, workspace } }: Submission,
  link: Link,
  scratch: ScratchSpace,
  warn: (text: string) => void,
): Promise<void> {
  const { setup: line } = setup.config;
  keylessJson(workspace, line, "bad_config", "`setup`");
  const luggage = new Luggage(setup.dir, scratch.pathFor(`project ${setup.dir}`), pinned.logs);
  await luggage.readRules();
  await requireTravelling(luggage, pinned);
  const origin = await depart({ runId, luggage, remote: await link.remote(), env: setup.env, warn });
  // This machine's paths mean nothing on a worker, and its config is not there to be read again.
  const input = {
    ...pinned,
    configFile: undefined,
    logs: [],
    budget: { ...setup.config.budget, ...pinned.budget },
    cluster: { ...origin, setup: line },
  };
  await (await Journal.create(link.store, { runId, kind, title, host: clusterHost, input })).close();
  if ((await link.wake(runId)) && (await link.isDeserted()))
    warn(`No worker is listening to the queue "${link.queue}". The run waits for one.`);
}

/** A flow's workspace and its own folder must travel, or what is written there would be lost with its worker. */
async function requireTravelling(luggage: Luggage, { root, goal }: Partial<PinnedGoal>): Promise<void> {
  for (const folder of [root, goal?.flow?.folder]) {
    if (!folder || (await luggage.covers(folder))) continue;
    const message = `${folder} is ignored by git or lies outside the project, so it would not reach a worker. Change that, or run the flow here.`;
    throw new UsageError("stays_behind", message);
  }
}
