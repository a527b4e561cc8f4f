import { useLayoutEffect, useRef } from "preact/hooks";

/** How long `g` waits for its second key. */
const chordMs = 1200;
let chordBegan = Number.NEGATIVE_INFINITY;
const listeners = new Set<{ current: Record<string, () => void> }>();

export function listenToKeys(): void {
  addEventListener("keydown", (event) => {
    const typing = (event.target as Element).closest("input, textarea, select");
    const modified = event.metaKey || ((event.ctrlKey || event.altKey) && !event.getModifierState("AltGraph"));
    if (typing || modified || document.querySelector("dialog[open]")) return;
    const name = event.timeStamp - chordBegan < chordMs ? `g ${event.key}` : event.key;
    chordBegan = name === "g" ? event.timeStamp : Number.NEGATIVE_INFINITY;
    const action = [...listeners].map(({ current }) => current[name]).findLast(Boolean);
    if (!action) return;
    event.preventDefault();
    action();
  });
}

/** Binds keys, such as `j` or `g r`, for as long as the component is shown. */
export function useKeys(actions: Record<string, () => void>): void {
  const latest = useRef(actions);
  latest.current = actions;
  useLayoutEffect(() => {
    listeners.add(latest);
    return () => void listeners.delete(latest);
  }, []);
}
