import type { Answer } from "./records.ts";
import type { Effect } from "./scope.ts";

/**
 * Records the intent to do `what`. If a crash cut an earlier go at it off, only a person can say that it may run again.
 * `doubted` says that such a go was made under another key. It returns the person's refusal, if they give one.
 */
export async function beginOnce(
  effect: Effect,
  what: string,
  { repeatable = false, doubted = false }: { repeatable?: boolean | undefined; doubted?: boolean },
): Promise<Answer | undefined> {
  const begun = (effect.cutOff?.intent as { begun: number } | undefined)?.begun ?? Number(doubted);
  if (begun > 0 && !repeatable) {
    const answer = await effect.ask({
      summary: `run ${what} again`,
      reason: `it was cut off on try ${begun}, and may have done all, part or none of its work`,
    });
    if (!answer.approved) return answer;
  }
  await effect.begin({ begun: begun + 1, what });
  return undefined;
}

export const rejectionOf = (what: string, reason: string | undefined): string =>
  `A person rejected ${what}${reason ? `: ${reason}` : "."}`;
