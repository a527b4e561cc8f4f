import { isPrivate } from "../tools/file-access.ts";
import type { Access } from "../tools/tool.ts";
import { confines } from "../workspace/confinement.ts";
import type { Location, Placement, Workspace } from "../workspace/types.ts";
import { allows, allowsTool, denial, doubt, isMcpRule, toolDenial } from "./command-rules.ts";
import { type Decision, ordinaryChange, type Policy, type Posture } from "./policy.ts";
import { guardedWrite, riskOf } from "./risky-commands.ts";
import { parseLine } from "./shell-line.ts";

const placements: Record<Posture, Placement> = {
  readonly: "view",
  ask: "sandbox",
  auto: "sandbox",
  full_access: "direct",
};

/** Decides whether a call runs, needs a person's approval, or is refused. It runs nothing of the call. */
export async function judge(access: Access, policy: Policy, workspace: Workspace): Promise<Decision> {
  const { posture } = policy;
  if (access.kind === "shell") return judgeLine(access, policy, workspace);
  const { name } = access;
  const denied = name && toolDenial(policy.deny, name);
  if (denied) return refuse(denied);
  if (posture === "full_access") return decide(posture);
  // An allow rule answers a question, and `readonly` asks none.
  const allowed = posture !== "readonly" && name !== undefined && allowsTool(policy.allow, name);
  if (access.kind === "external") return decide(posture, allowed ? undefined : "it acts outside the workspace");

  const { kind, location } = access;
  if (kind === "read")
    return decide(
      posture,
      location?.readable && !location.secret && !isPrivate(location) ? undefined : location && riskAt(location),
    );
  if (location?.guarded) return refuseGuarded(location);
  const ordinary = posture === "auto" || allowed ? undefined : ordinaryChange;
  return decide(posture, (location && riskAt(location)) ?? ordinary);
}

async function judgeLine(access: Access & { kind: "shell" }, policy: Policy, workspace: Workspace): Promise<Decision> {
  const { posture, allow } = policy;
  const deny = policy.deny.filter((rule) => !isMcpRule(rule));
  if (posture === "full_access" && deny.length === 0) return decide(posture);

  const { commands, unclear } = await parseLine(access.line);
  const denied = denial(deny, commands);
  if (denied) return refuse(denied);
  const mayBeDenied = deny.length > 0 ? (unclear ?? doubt(deny, commands)) : undefined;
  if (posture === "full_access") return decide(posture, mayBeDenied);

  const sandbox = await workspace.shell.sandbox();
  const confined = confines(sandbox);
  if (!confined && posture === "readonly") return refuse(`a read-only command needs a sandbox (${sandbox.detail})`);
  const guarded = confined ? undefined : guardedWrite(commands, workspace);
  if (guarded) return refuseGuarded(guarded);

  const network = access.network ? "it asks for the network" : undefined;
  const risk = (some: typeof commands) => network ?? some.map((one) => riskOf(one, workspace, confined)).find(Boolean);
  // The view contains a line that cannot be read. Allow rules do not apply, since nothing here would have asked.
  if (posture === "readonly") return decide(posture, risk(commands) ?? mayBeDenied);

  const unlisted = commands.filter((command) => !allows(allow, command));
  if (commands.length > 0 && unlisted.length === 0) return decide(posture, unclear ?? mayBeDenied);
  const unconfined = sandbox.kind === "unavailable" ? "there is no sandbox to run it in" : undefined;
  const ordinary = posture === "ask" ? "it runs a command" : unconfined;
  return decide(posture, risk(unlisted) ?? unclear ?? mayBeDenied ?? ordinary);
}

function riskAt(location: Location): string | undefined {
  if (location.secret) return `${location.shown} is a secret file`;
  if (isPrivate(location)) return `${location.shown} is part of Vera's own records`;
  return location.inside ? undefined : `${location.shown} is outside the workspace`;
}

/** A call with no reason for concern runs. One with a reason asks, except that `readonly` never asks. */
function decide(posture: Posture, reason?: string): Decision {
  const placement = placements[posture];
  if (reason === undefined) return { answer: "run", placement };
  return posture === "readonly"
    ? refuse(`${reason}, and the posture is readonly`)
    : { answer: "ask", placement, reason };
}

const refuse = (reason: string): Decision => ({ answer: "refuse", reason });

const refuseGuarded = ({ shown }: Location) => refuse(`${shown} belongs to git or Vera, and agents may not change it`);
