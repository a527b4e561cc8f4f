const ring = "M8 1.75a6.25 6.25 0 1 0 0 12.5 6.25 6.25 0 0 0 0-12.5";

const paths = {
  done: `${ring}M5.3 8.2l1.9 1.9 3.6-4`,
  failed: `${ring}M5.9 5.9l4.2 4.2M10.1 5.9l-4.2 4.2`,
  running: "M8 1.75A6.25 6.25 0 1 1 1.75 8",
  waiting: "M8 1.4 14.6 8 8 14.6 1.4 8zM8 5.2v3.2M8 10.7v.1",
  paused: `${ring}M6.5 5.8v4.4M9.5 5.8v4.4`,
  stopped: `${ring}M6.3 6.3h3.4v3.4H6.3z`,
  dropped: `${ring}M3.7 12.3l8.6-8.6`,
  queued: `${ring}M8 4.8V8l2 1.4`,
  open: ring,
  prompt: "M2.5 8h10M9 4.5 12.5 8 9 11.5",
  reply: "M2.5 3h11v8H8l-3 2.5V11H2.5z",
  tool: "M3 4.5 6.5 8 3 11.5M8.5 12H13",
  hook: "M9 1.8 3.5 9H8l-1 5.2L12.5 7H8z",
  note: "M8 7.3a.7.7 0 1 0 0 1.4.7.7 0 0 0 0-1.4",
  chevron: "M6 4l4 4-4 4",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M10.3 10.3l3.2 3.2",
  theme: `${ring}M8 1.75v12.5M8 5.5l3.6-2.4M8 9l5.6-3.6M8 12.5l6-4`,
  help: `${ring}M6.2 6.4a1.8 1.8 0 1 1 2.6 1.6c-.5.3-.8.6-.8 1.1M8 11.3v.1`,
  close: "M4 4l8 8M12 4l-8 8",
};

export type IconName = keyof typeof paths;

/** Without a `label`, it is for the eye alone, and words beside it say the same. */
export function Icon({ name, label }: { name: IconName; label?: string | undefined }) {
  return (
    <svg class={`icon is-${name}`} viewBox="0 0 16 16" role="img" aria-label={label} aria-hidden={!label}>
      <path d={paths[name]} />
    </svg>
  );
}
