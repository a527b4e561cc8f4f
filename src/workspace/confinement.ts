import type { SandboxStatus } from "./types.ts";

/** Whether commands can be confined, and so whether there are views. */
export const confines = ({ kind }: SandboxStatus): boolean => kind !== "off" && kind !== "unavailable";
