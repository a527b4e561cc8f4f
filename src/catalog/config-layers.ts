import { join, resolve } from "node:path";
import type { SandboxSettings } from "../workspace/types.ts";
import type { ConfigFile } from "./config-schema.ts";

type Filled = "roles" | "allow" | "deny" | "checks" | "protect" | "budget";

/**
 * The settings in force. `posture` and the parts of `budget` are present only where somebody set them: the first has a
 * default for each entry point, and only an explicit dollar limit needs a model with a price.
 */
export interface Config extends Omit<ConfigFile, "$schema" | "sandbox" | Filled>, Required<Pick<ConfigFile, Filled>> {
  sandbox: SandboxSettings | "off";
}

/** How many background runs work at once where `background.concurrency` is not set. */
export const defaultBackgroundConcurrency = 4;

const closedSandbox = (): SandboxSettings => ({ network: false, env: [], read: [], write: [] });

const union = (below: readonly string[], above: readonly string[] = []) => [...new Set([...below, ...above])];

/** Makes a layer's sandbox paths absolute. */
export function anchorPaths(layer: ConfigFile, base: string, home: string): ConfigFile {
  if (typeof layer.sandbox !== "object") return layer;
  const absolute = (path: string) => resolve(base, /^~(\/|$)/.test(path) ? join(home, path.slice(1)) : path);
  const { read = [], write = [], hide } = layer.sandbox;
  return {
    ...layer,
    sandbox: {
      ...layer.sandbox,
      read: read.map(absolute),
      write: write.map(absolute),
      ...(hide && { hide: hide.map(absolute) }),
    },
  };
}

function overlaySandbox(below: Config["sandbox"], above: ConfigFile["sandbox"]): Config["sandbox"] {
  if (typeof above !== "object") return above ?? below;
  const { network, env, read, write, hide } = below === "off" ? closedSandbox() : below;
  return {
    network: above.network ?? network,
    env: union(env, above.env),
    read: union(read, above.read),
    write: union(write, above.write),
    ...((hide || above.hide) && { hide: union(hide ?? [], above.hide) }),
  };
}

/** Entries of these are replaced whole, so that one layer's key is never sent to another layer's address. */
const records = [
  "models",
  "roles",
  "providers",
  "prices",
  "limits",
  "budget",
  "background",
  "mcpServers",
  "cluster",
] as const;

function overlay(below: Config, { $schema, ...above }: ConfigFile): Config {
  const merged = records.filter((key) => above[key]).map((key) => [key, { ...below[key], ...above[key] }]);
  return {
    ...below,
    ...above,
    ...Object.fromEntries(merged),
    allow: union(below.allow, above.allow),
    deny: union(below.deny, above.deny),
    protect: union(below.protect, above.protect),
    sandbox: overlaySandbox(below.sandbox, above.sandbox),
  };
}

/** Lays each file over the one before, and the overrides over all. An overriding `model` replaces the files' roles. */
export function mergeLayers(files: readonly ConfigFile[], overrides: ConfigFile = {}): Config {
  const empty: Config = {
    roles: {},
    allow: [],
    deny: [],
    checks: [],
    protect: [],
    budget: {},
    sandbox: closedSandbox(),
  };
  const config = files.reduce(overlay, empty);
  return overlay(overrides.model ? { ...config, roles: {} } : config, overrides);
}
