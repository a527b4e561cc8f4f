import type { ExtensionUIContext } from "@earendil-works/pi-coding-agent";
import { oneLine, printable } from "../base/text.ts";
import type { Answer } from "../journal/records.ts";
import type { ApprovalRequest, OnApproval } from "../sdk/approvals.ts";

/** The first is selected when the question appears, perhaps while the person is typing, so it must decide nothing. */
const choices = { later: "Decide later", approve: "Approve", reject: "Reject" };

/** What fits in a dialog on a small terminal. */
const dialog = { lines: 8, characters: 500 };

type Dialogs = Pick<ExtensionUIContext, "select" | "input">;

/** Shows what a question is about, where the dialog itself is no place for a long text. */
type Preview = (text: string) => void;

async function ask(ui: Dialogs, request: ApprovalRequest, preview: Preview | undefined): Promise<Answer | undefined> {
  const { runId, summary, detail, reason, signal } = request;
  if (signal.aborted) return undefined;
  const heading = `Run ${runId} asks: ${summary}`;
  const body = detail && detail !== summary ? detail.replace(/\n$/, "").replace(/^/gm, "│ ") : undefined;
  const whole = printable([heading, reason && `Asked because ${reason}.`, body].filter(Boolean).join("\n"));
  const long = preview && (whole.length > dialog.characters || whole.split("\n").length > dialog.lines);
  if (long) preview(whole);
  const title = long ? `${printable(oneLine(heading, 150))}\nThe whole request is shown above.` : whole;
  const choice = await ui.select(title, Object.values(choices), { signal, blockedKind: "permission" });
  if (choice === choices.approve) return { approved: true };
  if (choice !== choices.reject) return undefined;
  const why = await ui.input("Why not? The run is told.", "Enter to skip", { signal });
  return why === undefined ? undefined : { approved: false, reason: why.trim() || undefined };
}

/** Puts the questions of all runs to the person, one at a time. One that is dismissed leaves its run parked. */
export function askInTurn(ui: Dialogs, preview?: Preview): OnApproval {
  let previous: Promise<unknown> = Promise.resolve();
  return (request) => {
    const answer = previous.then(() => ask(ui, request, preview));
    previous = answer.catch(() => {});
    return answer;
  };
}
