import type { ComponentChildren } from "preact";
import type { Loaded } from "../api.ts";
import { Icon } from "./icon.tsx";
import { Text } from "./text.tsx";

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Callout({ failed = false, children }: { failed?: boolean; children: ComponentChildren }) {
  return (
    <div class={failed ? "callout failed" : "callout"}>
      <Icon name={failed ? "failed" : "waiting"} />
      <div>{children}</div>
    </div>
  );
}

/** Stands in for data that has not come. */
export function Pending({ error }: Pick<Loaded<unknown>, "error">) {
  if (error === undefined) return <p class="loading">Loading…</p>;
  return (
    <Empty title="This cannot be shown">
      <p>
        <Text>{error}</Text>
      </p>
    </Empty>
  );
}

export interface Tab {
  label: string;
  href: string;
  current: boolean;
  count?: number | undefined;
}

export function Tabs({ label, tabs, look = "tabs" }: { label: string; tabs: Tab[]; look?: "tabs" | "pills" }) {
  return (
    <nav class={look} aria-label={label}>
      {tabs.map(({ label, href, current, count }) => (
        <a key={label} href={href} aria-current={current && "page"}>
          {label}
          {count !== undefined && <span class="count">{count.toLocaleString("en")}</span>}
        </a>
      ))}
    </nav>
  );
}
