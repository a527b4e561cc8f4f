import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";

interface Props {
  title: string;
  onClose(): void;
  children: ComponentChildren;
  /** The dialog closes once `run` has succeeded, and otherwise keeps what was typed. */
  action?: { label: string; danger?: boolean; run(form: FormData): Promise<boolean> };
  closeLabel?: string;
}

export function Dialog({ title, onClose, children, action, closeLabel = "Close" }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [busy, setBusy] = useState(false);
  const heading = useId();
  useLayoutEffect(() => dialog.current?.showModal(), []);

  async function submit(event: SubmitEvent) {
    event.preventDefault();
    if (busy) return;
    setBusy(true);
    if (await action?.run(new FormData(event.target as HTMLFormElement))) dialog.current?.close();
    setBusy(false);
  }

  return (
    <dialog ref={dialog} onClose={onClose} aria-labelledby={heading}>
      <form onSubmit={submit}>
        <h2 id={heading}>{title}</h2>
        {children}
        <div class="buttons">
          <button type="button" onClick={() => dialog.current?.close()}>
            {closeLabel}
          </button>
          {action && (
            <button type="submit" class={action.danger ? "danger" : "primary"} aria-disabled={busy}>
              {action.label}
            </button>
          )}
        </div>
      </form>
    </dialog>
  );
}
