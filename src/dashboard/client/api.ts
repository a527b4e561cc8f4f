import { useEffect, useState } from "preact/hooks";
import type { Said } from "../protocol.ts";
import { navigate } from "./route.ts";
import { Store } from "./store.ts";

const pollMs = { visible: 600, hidden: 5000 };

export const connection = new Store<"open" | "gone" | "refused">("open");
export const notice = new Store<(Said & { failed: boolean }) | undefined>(undefined);
/** Counts the person's actions, after each of which every poll looks at once. */
const actions = new Store(0);

const bearer = (token: string | null) => ({ authorization: `Bearer ${encodeURIComponent(token ?? "")}` });

/** Moves the token from the address to this origin's storage, which no other port can read. A stale one replaces nothing. */
export async function keepToken(): Promise<void> {
  const url = new URL(location.href);
  const token = url.searchParams.get("token");
  if (token === null) return;
  const earlier = localStorage.getItem("token");
  localStorage.setItem("token", token);
  url.searchParams.delete("token");
  navigate(url.pathname + url.search, { replace: true });
  if (earlier === null || earlier === token) return;
  const tried = await fetch("/api/token", { headers: bearer(token) }).catch(() => undefined);
  if (tried?.status === 401) localStorage.setItem("token", earlier);
}

/** It rejects with the server's message, or with the browser's where there is no server. */
async function request(path: string, { headers, ...init }: RequestInit = {}): Promise<Response> {
  const token = bearer(localStorage.getItem("token"));
  const response = await fetch(`/api${path}`, { ...init, headers: { ...headers, ...token } }).catch((cause) => {
    connection.set("gone");
    throw new Error("The dashboard's server does not answer.", { cause });
  });
  connection.set(response.status === 401 ? "refused" : "open");
  if (response.status >= 400) throw new Error(((await response.json()) as Said).message);
  return response;
}

export const get = async <Data>(path: string): Promise<Data> => (await request(path)).json();

/** Tells the person how it went, and resolves to whether it succeeded. */
export async function act(path: string, body: object = {}): Promise<boolean> {
  const init = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const said = await request(path, init).then(
    async (response) => ({ ...((await response.json()) as Said), failed: false }),
    ({ message }: Error) => ({ message, failed: true }),
  );
  notice.set(said);
  // The button is about to go, and would take the keyboard's place on the page with it.
  if (!said.failed) setTimeout(() => document.querySelector("main")?.focus({ preventScroll: true }));
  actions.set(actions.value + 1);
  return !said.failed;
}

export interface Loaded<Data> {
  data?: Data | undefined;
  error?: string | undefined;
}

/** What was last loaded from a path stays on screen while the server is gone. */
function useLoaded<Data>(path: string) {
  const [state, setState] = useState<Loaded<Data> & { path: string }>({ path });
  return {
    loaded: state.path === path ? state : {},
    succeed: (data: Data) => setState({ path, data }),
    fail: ({ message }: Error) => connection.value === "open" && setState({ path, error: message }),
  };
}

/** Asks again and again. While nothing changes, the server sends no body and nothing is drawn. */
export function usePoll<Data>(path: string): Loaded<Data> {
  const { loaded, succeed, fail } = useLoaded<Data>(path);
  useEffect(() => {
    let [seen, timer, latest] = ["", 0, 0];
    async function poll() {
      const own = ++latest;
      clearTimeout(timer);
      try {
        const response = await request(path, { headers: { "if-none-match": seen } });
        const data = response.status === 304 ? undefined : await response.json();
        if (own !== latest) return;
        seen = response.headers.get("etag") ?? "";
        if (data !== undefined) succeed(data);
      } catch (error) {
        if (own !== latest) return;
        seen = "";
        fail(error as Error);
      }
      timer = window.setTimeout(poll, pollMs[document.visibilityState]);
    }
    poll();
    const unsubscribe = actions.subscribe(poll);
    document.addEventListener("visibilitychange", poll);
    return () => {
      latest++;
      clearTimeout(timer);
      unsubscribe();
      document.removeEventListener("visibilitychange", poll);
    };
  }, [path]);
  return loaded;
}

/** Loads once, and again when `version` changes. One request is out at a time, however fast that happens. */
export function useData<Data>(path: string, version = ""): Loaded<Data> {
  const { loaded, succeed, fail } = useLoaded<Data>(path);
  const [line] = useState({ last: Promise.resolve<unknown>(undefined), path, version });
  useEffect(() => {
    if (line.path !== path) line.last = Promise.resolve();
    Object.assign(line, { path, version });
    const load = () =>
      get<Data>(path).then(
        (data) => line.path === path && succeed(data),
        (error) => line.path === path && fail(error),
      );
    line.last = line.last.then(() => line.path === path && line.version === version && load());
  }, [path, version]);
  return loaded;
}
