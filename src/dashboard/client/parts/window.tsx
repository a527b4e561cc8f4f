import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useKeys } from "../keys.ts";

interface Props {
  label: string;
  count: number;
  /** A link, or nothing while the row's data is on its way. */
  row(index: number): ComponentChildren;
  /** The row to begin at. */
  start?: number | undefined;
  /** Stays at the end as rows are added, unless the person has scrolled away. */
  follow?: boolean;
  onRange?(first: number, end: number): void;
}

const spare = 10;

/** A list that draws only the rows in sight. They all have the height `--row`. j and k, or the arrows, move through it. */
export function Window({ label, count, row, start, follow = false, onRange }: Props) {
  const box = useRef<HTMLDivElement>(null);
  const [view, setView] = useState({ top: 0, rows: 30, height: 0 });
  const cursor = useRef({ index: start ?? -1, wanted: false, atEnd: false }).current;
  const first = Math.max(0, Math.min(view.top, count - view.rows) - spare);
  const end = Math.min(count, view.top + view.rows + spare);

  function measure() {
    const element = box.current as HTMLDivElement;
    const height = Number.parseFloat(getComputedStyle(element).getPropertyValue("--row"));
    const { scrollTop, scrollHeight, clientHeight } = element;
    cursor.atEnd = scrollHeight - scrollTop - clientHeight < height;
    setView({ top: Math.floor(scrollTop / height), rows: Math.ceil(clientHeight / height) + 1, height });
    return { element, height };
  }

  function moveTo(index: number) {
    if (count === 0) return;
    Object.assign(cursor, { index: Math.max(0, Math.min(count - 1, index)), wanted: true });
    const { element, height } = measure();
    const top = cursor.index * height;
    element.scrollTop = Math.min(top, Math.max(element.scrollTop, top + height - element.clientHeight));
    measure();
  }

  useLayoutEffect(() => {
    const { element, height } = measure();
    element.scrollTop = (start ?? (follow ? count : 0)) * height - element.clientHeight / 2;
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => {
    if (follow && cursor.atEnd && start === undefined) box.current?.scrollTo(0, count * view.height);
  }, [count]);
  useLayoutEffect(() => onRange?.(first, end), [first, end, onRange]);
  useLayoutEffect(() => {
    const link = cursor.wanted && box.current?.querySelector<HTMLElement>(`[data-index="${cursor.index}"] a`);
    if (!link) return;
    link.focus({ preventScroll: true });
    cursor.wanted = false;
  });
  useKeys({ j: () => moveTo(cursor.index + 1), k: () => moveTo(cursor.index - 1) });

  function onKeyDown(event: KeyboardEvent) {
    const page = view.rows - 2;
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: count, Home: -count }[event.key];
    if (step === undefined || event.altKey) return;
    event.preventDefault();
    moveTo(cursor.index + step);
  }

  return (
    <div ref={box} class="window" onScroll={measure}>
      <ul aria-label={label} style={{ "--rows": count }} onKeyDown={onKeyDown}>
        {Array.from({ length: Math.max(0, end - first) }, (_, offset) => first + offset).map((index) => (
          <li
            key={index}
            data-index={index}
            style={{ "--index": index }}
            aria-posinset={index + 1}
            aria-setsize={count}
            onFocusIn={() => Object.assign(cursor, { index })}
          >
            {row(index)}
          </li>
        ))}
      </ul>
    </div>
  );
}
