import type { RunPage } from "../../protocol.ts";

/** What each view of a run is given. */
export interface ViewProps {
  run: RunPage;
  query: URLSearchParams;
}
