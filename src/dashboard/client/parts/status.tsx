import type { OutlineStep, RunRow } from "../../protocol.ts";
import { capital } from "../words.ts";
import { Icon, type IconName } from "./icon.tsx";

const icons: Record<RunRow["status"], IconName> = {
  queued: "queued",
  running: "running",
  waiting: "waiting",
  paused: "paused",
  interrupted: "stopped",
  completed: "done",
  failed: "failed",
  cancelled: "dropped",
};

export function RunStatus({ status, reason }: Pick<RunRow, "status" | "reason">) {
  return (
    <span class="status">
      <Icon name={icons[status] ?? "open"} />
      {capital(status)}
      {reason && <span class="faint">{reason.replace("_", " ")}</span>}
    </span>
  );
}

export const stepStatuses: Record<OutlineStep["status"], string> = {
  open: "Not begun",
  running: "Running",
  waiting: "Waiting",
  done: "Done",
  failed: "Failed",
  stopped: "Stopped",
  dropped: "Dropped",
};
