import { oneLine, sha256 } from "../base/text.ts";
import type { Effect } from "../journal/scope.ts";
import { confines } from "../workspace/confinement.ts";
import type { Placement } from "../workspace/types.ts";
import type { RunContext } from "./agent.ts";
import { permit } from "./permission.ts";

interface Check {
  line: string;
  /** A person gave it, so it runs without asking. Any other goes through the gate. */
  trusted: boolean;
  network?: boolean;
  /** All that a person would approve, where that is more than the line. */
  shown?: string;
}

/** A script of several lines stops at the first that fails. Otherwise only its last line would count. */
export const failingEarly = (line: string): string => (line.trim().includes("\n") ? `set -e; ${line}` : line);

/** Where a check may run. It runs many times, and a person is asked about it once, and again only after a retry. */
export async function permitCheck(
  effect: Effect,
  context: RunContext,
  { line, trusted, network = false, shown = line }: Check,
  retries: number,
): Promise<{ placement: Placement } | { refusal: string }> {
  if (!trusted) {
    const request = {
      summary: `check: ${oneLine(line, 100)}`,
      access: { kind: "shell", line, network } as const,
      prepare: () => ({ preview: () => shown }),
    };
    return permit(effect, context, request, `check.${retries}.${sha256(shown)}`);
  }
  const { posture } = context.policy;
  if (posture === "full_access") return { placement: "direct" };
  return {
    placement: posture === "readonly" && confines(await context.workspace.shell.sandbox()) ? "view" : "sandbox",
  };
}
