import { useState } from "preact/hooks";
import { count, duration } from "../../../base/figures.ts";
import type { Resumption, RunPage } from "../../protocol.ts";
import { act } from "../api.ts";
import { Dialog } from "../parts/dialog.tsx";
import { runPath } from "../route.ts";
import { price } from "../words.ts";

const limits = { usd: "Dollars", tokens: "Tokens", minutes: "Minutes" };

export function Controls({ run }: { run: RunPage }) {
  const [asking, setAsking] = useState<"cancel" | "resume">();
  const [pausing, setPausing] = useState(false);
  const { runId, status, held, resumable, untrusted, otherHost, approvals } = run;
  const unfinished = !["completed", "failed", "cancelled"].includes(status);
  const mayResume = !held && resumable && !untrusted && !otherHost && approvals.length === 0;
  const verb = status === "failed" ? "Retry" : "Resume";
  const close = () => setAsking(undefined);

  async function pause() {
    setPausing(true);
    await act(runPath(runId, "pause"));
    setPausing(false);
  }

  return (
    <div class="buttons">
      {held && unfinished && (
        <button type="button" disabled={pausing} onClick={pause}>
          {pausing ? "Pausing…" : "Pause"}
        </button>
      )}
      {unfinished && (
        <button type="button" onClick={() => setAsking("cancel")}>
          Cancel…
        </button>
      )}
      {mayResume && (
        <button type="button" class="primary" onClick={() => setAsking("resume")}>
          {verb}…
        </button>
      )}
      {asking === "cancel" && (
        <Dialog
          title="Cancel this run?"
          closeLabel="Keep it"
          onClose={close}
          action={{ label: "Cancel the run", danger: true, run: () => act(runPath(runId, "cancel")) }}
        >
          <p>It ends for good, with its commands, and cannot be resumed. The files stay as they are.</p>
        </Dialog>
      )}
      {asking === "resume" && <ResumeDialog run={run} verb={verb} onClose={close} />}
    </div>
  );
}

function ResumeDialog({ run, verb, onClose }: { run: RunPage; verb: string; onClose(): void }) {
  const { usage, runningMs, pauses } = run;
  const used: Record<string, string> = {
    usd: price(usage.inputTokens === 0 ? 0 : usage.usd),
    tokens: count(usage.inputTokens - usage.cacheReadTokens + usage.outputTokens),
    minutes: duration(runningMs),
  };

  function resume(form: FormData) {
    const given = Object.keys(limits).filter((name) => form.get(name));
    const budget = Object.fromEntries(given.map((name) => [name, Number(form.get(name))]));
    return act(runPath(run.runId, "resume"), { note: form.get("note") as string, budget } satisfies Resumption);
  }

  return (
    <Dialog title={`${verb} this run`} closeLabel="Back" onClose={onClose} action={{ label: verb, run: resume }}>
      <label>
        Note
        <textarea name="note" rows={3} maxLength={20_000} placeholder="Anything that the agents should know" />
      </label>
      <fieldset>
        <legend>A new budget, for the whole run. An empty field keeps its limit.</legend>
        {Object.entries(limits).map(([name, label]) => (
          <label key={name}>
            {label}
            <input name={name} type="number" min="0.000001" step="any" />
            <small>
              {pauses.some(({ limit }) => limit === name) && <b>Reached · </b>}
              {used[name] === "–" ? "price unknown" : `${used[name]} used`}
            </small>
          </label>
        ))}
      </fieldset>
    </Dialog>
  );
}
