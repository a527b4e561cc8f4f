import { Dialog } from "./parts/dialog.tsx";

const shortcuts = [
  ["g r", "Go to the runs"],
  ["g i", "Go to the inbox"],
  ["g l", "Go to the lessons"],
  ["/", "Filter the runs"],
  ["j k", "Next and previous run, step, event or approval"],
  ["Enter", "Open it"],
  ["1 2 3 4", "A run's steps, timeline, changes and report"],
  ["[ ]", "A step's transcript, checks, diff and verdict"],
  ["t", "Light or dark"],
  ["?", "This help"],
] as const;

export function Help({ onClose }: { onClose(): void }) {
  return (
    <Dialog title="Keyboard" onClose={onClose}>
      <dl class="shortcuts">
        {shortcuts.map(([keys, does]) => (
          <div key={keys}>
            <dt>
              {keys.split(" ").map((key) => (
                <kbd key={key}>{key}</kbd>
              ))}
            </dt>
            <dd>{does}</dd>
          </div>
        ))}
      </dl>
      <p>No single key approves anything. Tab reaches every button.</p>
    </Dialog>
  );
}
