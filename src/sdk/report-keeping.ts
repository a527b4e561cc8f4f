import type { Journal } from "../journal/journal.ts";
import { writeReport } from "./report/report.ts";

/** Writes `report.md` with the stop record, so that it is there by the time the run is let go of. */
export function keepReport(journal: Journal, folder: string): void {
  const records = [...journal.past];
  journal.observe((record) => {
    records.push(record);
    if (record.type === "stop") writeReport(folder, records);
  });
}
