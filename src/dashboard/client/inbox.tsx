import type { Approval } from "../protocol.ts";
import { usePoll } from "./api.ts";
import { useKeys } from "./keys.ts";
import { Approvals } from "./parts/approval.tsx";
import { Empty, Pending } from "./parts/states.tsx";
import { counted } from "./words.ts";

function move(by: number): void {
  const cards = [...document.querySelectorAll<HTMLElement>(".approval")];
  cards[Math.max(0, cards.findIndex((card) => card.contains(document.activeElement)) + by)]?.focus();
}

export function Inbox() {
  const { data, error } = usePoll<Approval[]>("/inbox");
  useKeys({ j: () => move(1), k: () => move(-1) });
  if (!data) return <Pending error={error} />;
  return (
    <div class="page reading">
      <header class="page-head">
        <h1>Inbox</h1>
        {data.length > 0 && <p>{counted(data.length, "approval")}, oldest run first</p>}
      </header>
      {data.length === 0 && (
        <Empty title="Nothing waits for you">
          <p>When a run needs approval for a command, an edit or a plan, you see here exactly what would happen.</p>
        </Empty>
      )}
      <Approvals approvals={data} namesRun />
    </div>
  );
}
