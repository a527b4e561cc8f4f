import { messageOf } from "../base/errors.ts";
import { lastLines, oneLine, printable } from "../base/text.ts";
import type { Journal } from "../journal/journal.ts";
import type { Casting } from "./casting.ts";
import type { RunSummary } from "./run-summary.ts";
import type { RunView } from "./run-view.ts";

const timeoutMs = 30_000;
/** A question that code answers at once is no news, and neither is each of several that come together. */
const patienceMs = 1000;

/** Runs the config's `notify` command when an attempt waits for a person or stops. Call what it returns once it has. */
export function notifying(line: string, casting: Casting, journal: Journal, view: RunView): () => Promise<void> {
  const told = new Set<string>();
  let sending = Promise.resolve();
  let timer: NodeJS.Timeout | undefined;

  function tell(run: RunSummary<unknown>): void {
    const fresh = run.waits.filter(({ id }) => !told.has(id));
    // Whoever interrupted a run knows of it.
    if (["running", "queued", "interrupted"].includes(run.status) || (run.status === "waiting" && fresh.length === 0))
      return;
    for (const { id } of fresh) told.add(id);
    sending = sending.then(() => sendNotice(line, casting, run));
  }

  journal.observe(({ type }) => {
    if (type !== "wait") return;
    timer ??= setTimeout(() => {
      timer = undefined;
      if (!view.history.stop) tell(view.summary(true));
    }, patienceMs);
  });
  return () => {
    clearTimeout(timer);
    tell(view.summary(false));
    return sending;
  };
}

export async function sendNotice(
  line: string,
  { setup, permissions, warn }: Casting,
  run: RunSummary<unknown>,
): Promise<void> {
  const short = (text: string) => printable(oneLine(text, 300));
  const env = {
    VERA_RUN_ID: run.runId,
    VERA_STATUS: run.status,
    VERA_TITLE: short(run.title),
    VERA_MESSAGE: short(run.message ?? run.waits.map(({ summary }) => summary).join("; ")),
  };
  try {
    const { shell } = setup.openWorkspace(permissions, { root: setup.configDir });
    const ran = await shell.run({ line, placement: "direct", env, stdin: `${JSON.stringify(run)}\n`, timeoutMs });
    const how = ran.timedOut ? "did not end within 30 seconds" : `exited with ${ran.exitCode}`;
    if (ran.exitCode !== 0) warn(`The notify command ${how}. ${lastLines(ran.output, 2).join(" ")}`.trim());
  } catch (error) {
    warn(`The notify command could not run. ${messageOf(error)}`);
  }
}
