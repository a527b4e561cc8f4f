import type { RecordOf } from "../../journal/records.ts";
import type { Outcome } from "./span-tree.ts";

/** What the folds from records to spans have in common. */

export type EffectRecord = RecordOf<"begin" | "mark" | "end">;

export type Fold = (record: EffectRecord) => void;

export const scopeOfKey = (key: string): string => key.slice(0, Math.max(key.lastIndexOf("/"), 0));

export const lastOfKey = (key: string): string => key.slice(key.lastIndexOf("/") + 1);

export const completed: Outcome = { status: "completed" };

export const failed = (error: string, message?: string): Outcome => ({ status: "failed", error, message });
