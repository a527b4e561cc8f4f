import { defaultLimits, type Limits } from "../../agent/budget.ts";
import { stricter } from "../../agent/policy.ts";
import { onResume, type Permissions } from "../permissions.ts";
import type { Remembered } from "../pinned.ts";

/** What a run gets on a worker: what was asked for, as far as the worker's own settings allow. `cut` says where not. */

export function cappedPermissions(asked: Permissions, { posture }: Remembered, own: Permissions) {
  // Which folders and variables a sandbox opens is a matter of the machine.
  const sandbox =
    own.sandbox === "off" || asked.sandbox === "off"
      ? own.sandbox
      : { ...own.sandbox, network: own.sandbox.network && asked.sandbox.network };
  const wanted = stricter(asked.posture, posture ?? "full_access");
  const { permissions } = onResume({ ...asked, posture: wanted, sandbox }, undefined, own, {});
  const cut = [
    permissions.posture !== wanted && `the posture ${permissions.posture}, not ${wanted}`,
    asked.sandbox !== "off" && asked.sandbox.network && sandbox !== "off" && !sandbox.network && "no network",
    ...asked.allow.map((rule) => !permissions.allow.includes(rule) && `no allow rule ${JSON.stringify(rule)}`),
  ];
  return { permissions, cut: cut.filter((what) => what !== false) };
}

/** A limit that neither side has set stays unset, since only a dollar limit that somebody set needs prices. */
export function cappedBudget(asked: Partial<Limits>, own: Partial<Limits>) {
  const budget: Partial<Limits> = {};
  const cut: string[] = [];
  for (const unit of ["usd", "tokens", "minutes"] as const) {
    if (asked[unit] === undefined && own[unit] === undefined) continue;
    const [wanted = defaultLimits[unit], most = defaultLimits[unit]] = [asked[unit], own[unit]];
    budget[unit] = Math.min(wanted, most);
    if (asked[unit] !== undefined && wanted > most) cut.push(`a budget of ${most} ${unit}, not ${wanted}`);
  }
  return { budget, cut };
}
