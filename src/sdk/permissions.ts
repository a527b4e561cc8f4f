import { isDeepStrictEqual } from "node:util";
import { type Policy, type Posture, stricter } from "../agent/policy.ts";
import type { LoadedConfig } from "../catalog/config.ts";
import type { SandboxSettings } from "../workspace/types.ts";

export interface Permissions extends Policy {
  sandbox: SandboxSettings | "off";
}

/** What a person can choose for one run, over what the config says. */
export interface Choices {
  posture?: Posture | undefined;
  sandbox?: "off" | undefined;
}

export function configuredPermissions({ config, untrusted }: LoadedConfig, byDefault: Posture): Permissions {
  const posture = stricter(config.posture ?? byDefault, untrusted?.postureCeiling ?? "full_access");
  return { posture, allow: config.allow, deny: config.deny, sandbox: config.sandbox };
}

export const chosen = (base: Permissions, { posture, sandbox }: Choices): Permissions => ({
  ...base,
  posture: posture ?? base.posture,
  sandbox: sandbox ?? base.sandbox,
});

/**
 * The stricter of what a run started with and what holds now. A choice made at the start goes on overriding the config,
 * so that the id is enough to resume, until that part of the config is changed. `withheld` names the
 * settings that are wider today than the run may be.
 */
export function onResume(
  pinned: Permissions,
  configuredThen: Permissions | undefined,
  configured: Permissions,
  choices: Choices,
): { permissions: Permissions; withheld: string[] } {
  const unchanged = (key: keyof Choices) => isDeepStrictEqual(configuredThen?.[key], configured[key]);
  const current = chosen(
    {
      ...configured,
      posture: unchanged("posture") ? pinned.posture : configured.posture,
      sandbox: unchanged("sandbox") ? pinned.sandbox : configured.sandbox,
    },
    choices,
  );
  const permissions = {
    posture: stricter(pinned.posture, current.posture),
    allow: both(pinned.allow, current.allow),
    deny: [...new Set([...pinned.deny, ...current.deny])],
    sandbox: tighter(pinned.sandbox, current.sandbox),
  };
  const keys = ["posture", "sandbox", "allow", "deny"] as const;
  return { permissions, withheld: keys.filter((key) => !isDeepStrictEqual(permissions[key], current[key])) };
}

const both = (a: readonly string[], b: readonly string[]) => a.filter((item) => b.includes(item));

function tighter(a: Permissions["sandbox"], b: Permissions["sandbox"]): Permissions["sandbox"] {
  if (a === "off") return b;
  if (b === "off") return a;
  return {
    network: a.network && b.network,
    env: both(a.env, b.env),
    read: both(a.read, b.read),
    write: both(a.write, b.write),
    ...((a.hide || b.hide) && { hide: [...new Set([a.hide ?? [], b.hide ?? []].flat())] }),
  };
}
