import { defaultLimits } from "../agent/budget.ts";
import { type Posture, stricter } from "../agent/policy.ts";
import { type Config, defaultBackgroundConcurrency, mergeLayers } from "./config-layers.ts";
import type { ConfigFile } from "./config-schema.ts";

/** What is held back from a project's config until the user trusts it. */
export interface Withheld {
  /** Key paths that had no effect, such as `sandbox.network`. */
  ignored: string[];
  /** The project's checks. They must pass through the permission gate. */
  checks: string[];
  /** The posture in force is the stricter of this and the one that would apply without it. */
  postureCeiling?: Posture;
}

/** No entry point has a wider default. */
const widestDefault: Posture = "auto";

function modelsNamedBy({ model, roles = {}, models = {}, prices = {}, limits = {} }: ConfigFile): unknown[] {
  const pool = Object.entries(models).flatMap(([name, entry]) => [name, entry.model, ...(entry.fallback ?? [])]);
  return [model, ...Object.values(roles), ...pool, ...Object.keys(prices), ...Object.keys(limits)];
}

const isEmpty = (value: unknown) => typeof value === "object" && Object.keys(value ?? {}).length === 0;

const networkIsOpen = ({ sandbox }: Config) => sandbox !== "off" && sandbox.network;

/**
 * Splits an untrusted project's config into the layer that may apply and what is withheld. A key applies only if it is
 * picked out here, so one that is added to the schema needs trust from the start.
 */
export function narrow(
  project: ConfigFile,
  home: ConfigFile,
  overrides: ConfigFile,
): { layer: ConfigFile; withheld: Withheld } {
  const {
    $schema,
    model,
    roles = {},
    posture,
    deny,
    protect,
    sandbox = {},
    checks = [],
    budget = {},
    background = {},
    ...rest
  } = project;
  const own = mergeLayers([home]);
  const ownModels = new Set([home, overrides].flatMap(modelsNamedBy));
  const ignored: string[] = [];

  function keep<T extends object>(
    prefix: string,
    settings: T,
    allowed: (value: T[keyof T], key: keyof T) => boolean,
  ): Partial<T> {
    const kept: Partial<T> = {};
    for (const key of Object.keys(settings) as (keyof T & string)[]) {
      const value = settings[key];
      if (value === undefined || isEmpty(value)) continue;
      if (allowed(value, key)) kept[key] = value;
      else ignored.push(prefix + key);
    }
    return kept;
  }

  const layer: ConfigFile = {
    ...keep("", { model }, (name) => ownModels.has(name)),
    roles: keep("roles.", roles, (name) => ownModels.has(name)),
    budget: keep("budget.", budget, (limit = 0, key) => limit <= (own.budget[key] ?? defaultLimits[key])),
    deny,
    protect,
  };

  const ownConcurrency = own.background?.concurrency ?? defaultBackgroundConcurrency;
  const { concurrency } = keep("background.", background, (limit = 0) => limit <= ownConcurrency);
  if (concurrency) layer.background = { concurrency };

  if (sandbox === "off") {
    if (own.sandbox !== "off") ignored.push("sandbox");
  } else {
    const { network } = keep("sandbox.", sandbox, (value, key) => key === "network" && (!value || networkIsOpen(own)));
    if (network === false) layer.sandbox = { network };
  }
  keep("", rest, () => false);

  const withheld: Withheld = { ignored, checks: overrides.checks ? [] : checks };
  if (posture && posture !== own.posture) {
    if (stricter(posture, own.posture ?? widestDefault) !== posture) ignored.push("posture");
    else if (!overrides.posture) withheld.postureCeiling = posture;
  }
  return { layer, withheld };
}
