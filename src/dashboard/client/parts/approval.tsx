import { useLayoutEffect, useState } from "preact/hooks";
import type { Approval } from "../../protocol.ts";
import { act, notice } from "../api.ts";
import { runPath } from "../route.ts";
import { Dialog } from "./dialog.tsx";
import { Diff } from "./diff.tsx";
import { Icon } from "./icon.tsx";
import { Text } from "./text.tsx";

export function Untrusted({ runId }: { runId: string }) {
  return (
    <p>
      This run was not started from your Vera home. Look it over, then run <code>vera trust {runId}</code>.
    </p>
  );
}

/** A card that has just appeared or moved takes no "yes" for this long, so that a click meant for another cannot land on it. */
const settlingMs = 600;

export function Approvals({ approvals, namesRun = false }: { approvals: Approval[]; namesRun?: boolean }) {
  const keys = approvals.map(({ runId, id }) => `${runId} ${id}`);
  const order = keys.join();
  const [settled, setSettled] = useState("");
  useLayoutEffect(() => {
    const timer = setTimeout(() => setSettled(order), settlingMs);
    return () => clearTimeout(timer);
  }, [order]);
  return (
    <>
      {approvals.map((approval, at) => (
        <Card key={keys[at]} approval={approval} namesRun={namesRun} settled={settled === order} />
      ))}
    </>
  );
}

/** The buttons come after the last line of what would happen, which is never folded, cut or scrolled out of a box. */
function Card({ approval, namesRun, settled }: { approval: Approval; namesRun: boolean; settled: boolean }) {
  const { id, runId, summary, reason, detail, isDiff, shortened, untrusted, otherHost } = approval;
  const [whole, setWhole] = useState(!isDiff);
  const [busy, setBusy] = useState(false);
  const [rejecting, setRejecting] = useState(false);

  const ready = whole && settled && !busy;

  async function answer(approved: boolean, reason?: string) {
    setBusy(true);
    const answered = await act(runPath(runId, "answer"), { waitId: id, approved, reason });
    setBusy(answered);
    return answered;
  }

  function approve() {
    if (ready) answer(true);
    else if (!busy) notice.set({ message: "Not approved: this card had only just appeared. Try again.", failed: true });
  }

  return (
    <article class="approval" tabIndex={-1}>
      <header>
        <Icon name="waiting" label="Waiting for approval" />
        <div>
          <h2>
            <Text>{summary}</Text>
          </h2>
          {reason && (
            <p>
              Asked because <Text>{reason}</Text>.
            </p>
          )}
        </div>
        <code class="faint">{id}</code>
      </header>
      {detail && isDiff && <Diff patch={detail} verbatim onWhole={() => setWhole(true)} />}
      {detail && !isDiff && (
        <pre>
          <Text>{detail}</Text>
        </pre>
      )}
      <footer>
        <div>
          {namesRun && (
            <a class="ellipsis" href={runPath(runId)}>
              <Text>{approval.runTitle}</Text>
            </a>
          )}
          {untrusted && <Untrusted runId={runId} />}
          {shortened && (
            <p>
              The run recorded only a part of this. To approve it unseen, run{" "}
              <code>
                vera approve {runId} {id}
              </code>
              .
            </p>
          )}
          {otherHost && !untrusted && (
            <p>
              If the run has stopped, only <Text>{otherHost}</Text> can resume it.
            </p>
          )}
        </div>
        {!untrusted && (
          <div class="buttons">
            <button type="button" disabled={busy} onClick={() => setRejecting(true)}>
              Reject…
            </button>
            {!shortened && (
              <button type="button" class="primary" aria-disabled={!ready} onClick={approve}>
                Approve
              </button>
            )}
          </div>
        )}
      </footer>
      {rejecting && (
        <Dialog
          title="Reject this?"
          closeLabel="Back"
          onClose={() => setRejecting(false)}
          action={{ label: "Reject", danger: true, run: (form) => answer(false, form.get("reason") as string) }}
        >
          <p class="quoted">
            <Text>{summary}</Text>
          </p>
          <label>
            Reason
            <textarea
              name="reason"
              rows={3}
              maxLength={20_000}
              placeholder="The run is told why. An answer is final."
            />
          </label>
        </Dialog>
      )}
    </article>
  );
}
