import { Store, useStore } from "./store.ts";

/** The address holds all that decides what is shown, so that every view can be linked to. */

const here = () => location.pathname + location.search;
const address = new Store(here());

export function navigate(to: string, { replace = false } = {}): void {
  if (to !== here()) history[replace ? "replaceState" : "pushState"](null, "", to);
  address.set(here());
}

export function useRoute(): { path: string[]; query: URLSearchParams } {
  const { pathname, searchParams } = new URL(location.origin + useStore(address));
  return { path: pathname.split("/").filter(Boolean), query: searchParams };
}

type Query = Record<string, string | number | undefined>;

export function withQuery(path: string, query: Query): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]]));
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

/** The same path serves a run's page and, under `/api`, its data. */
export const runPath = (runId: string, view = "", query: Query = {}): string =>
  withQuery(`/runs/${encodeURIComponent(runId)}${view && `/${view}`}`, query);

export function followLinks(): void {
  addEventListener("popstate", () => address.set(here()));
  addEventListener("click", (event) => {
    const href = (event.target as Element).closest("a")?.getAttribute("href");
    if (!href?.startsWith("/") || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(href);
  });
}
