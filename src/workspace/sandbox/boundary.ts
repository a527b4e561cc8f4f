import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { findRepository, type Repository } from "../git.ts";
import { ancestors, existing, tryTrace, within } from "../paths.ts";
import { isPlainNpmrc } from "../secret-files.ts";
import type { SandboxSettings } from "../types.ts";
import { privateEntries, secretsDirectlyIn, surveyor } from "./survey.ts";
import { findToolchains } from "./toolchains.ts";

/** What one command may reach, whichever back end enforces it. Every path is real, and nothing else is there. */
export interface Boundary {
  root: string;
  /** The user's home folder, for which the command gets a private one. */
  home: string;
  network: boolean;
  env: Record<string, string>;
  readable: string[];
  /** Readable, and writable only where the writes can be thrown away. */
  caches: string[];
  /** Besides the root. */
  writable: string[];
  /** Symbolic links on the way to those paths. */
  links: string[];
  masked: string[];
  /** Not real paths, and they need not exist. */
  guarded: string[];
  repository: Repository | undefined;
}

const systemFolders = [
  ...["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/nix/store", "/gnu/store"],
  "/sys/devices/system/cpu",
];
/** Tools look for these in the folders above the workspace, and would silently behave differently without them. */
const inheritedFiles = [
  ...[".python-version", ".node-version", ".nvmrc", ".ruby-version", ".tool-versions"],
  ...["rust-toolchain", "rust-toolchain.toml", ".gitignore", ".gitattributes"],
];
const plainVariables = new RegExp(
  "^(PATH|USER|LOGNAME|LANG|LANGUAGE|LC_[A-Z]+|TZ|TERM|CI|NO_COLOR|VIRTUAL_ENV|PYTHONPATH|NODE_PATH|CONDA_PREFIX|GOROOT|GOPATH|NVM_DIR|" +
    "(CARGO|RUSTUP|JAVA|VOLTA)_HOME|RUSTUP_TOOLCHAIN|(PY|RB|NOD)ENV_(ROOT|VERSION)|ASDF_(DIR|DATA_DIR))$",
);
const proxyVariables = /^(https?|all|no)_proxy$/i;
const certificateVariables = /^(SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE|CARGO_HTTP_CAINFO)$/;
/** With these, package managers use their caches and fail at once, instead of retrying for a minute. */
const offline = { CARGO_NET_OFFLINE: "true", npm_config_fetch_retries: "0", PIP_RETRIES: "0" };

function clearedEnvironment(env: Record<string, string>, allowed: readonly string[], network: boolean) {
  const passes = ([name, value]: [string, string]) =>
    allowed.includes(name) ||
    plainVariables.test(name) ||
    (network && (certificateVariables.test(name) || (proxyVariables.test(name) && !value.includes("@"))));
  return {
    ...(network ? {} : offline),
    npm_config_update_notifier: "false",
    GIT_DISCOVERY_ACROSS_FILESYSTEM: "1",
    ...Object.fromEntries(Object.entries(env).filter(passes)),
  };
}

/** Looks at the machine once, and returns a function that draws the boundary for each command. */
export function boundaries(
  root: string,
  { settings, env, guarded }: { settings: SandboxSettings; env: Record<string, string>; guarded: readonly string[] },
): (command: { network: boolean; view: boolean }) => Promise<Boundary> {
  const givenHome = env.HOME?.startsWith("/") && env.HOME !== "/" ? env.HOME : homedir();
  const home = tryTrace(givenHome).real;
  const places = [root, ...settings.write.map((path) => tryTrace(path).real)];
  const isWritable = (path: string) => places.some((place) => within(place, path));
  const toolchains = findToolchains(env, { home, writable: places, system: systemFolders });
  const isSystem = (path: string) => systemFolders.some((folder) => within(folder, path));
  const machineSecrets = [
    ...privateEntries("/etc", 2),
    ...toolchains.folders.filter((path) => !isSystem(path)).flatMap(secretsDirectlyIn),
  ];
  const survey = surveyor(root);
  let repository: Repository | undefined;

  return async ({ network, view }) => {
    const mayHaveOne = ["/", ...ancestors(root), root].some((folder) => existsSync(join(folder, ".git")));
    const found = repository ?? (mayHaveOne ? await findRepository(root).catch(() => undefined) : undefined);
    // A repository that holds the home folder holds far more than this project.
    repository = found && (found.top === root || !within(found.top, home)) ? found : undefined;

    const links = new Set(tryTrace(givenHome).links);
    const reach = (paths: readonly string[]) =>
      paths.flatMap((path) => {
        if (!existsSync(path)) return [];
        if (existing(path) === path) return [path];
        const route = tryTrace(path);
        // A command may have planted a link in a writable place, to widen the next command's boundary.
        if (route.links.some(isWritable)) return [];
        for (const link of route.links) links.add(link);
        return [route.real];
      });

    const variables = clearedEnvironment(env, settings.env, network);
    const certificates = Object.entries(variables).filter(([name]) => certificateVariables.test(name));
    const opened = reach(settings.read);
    const written = reach(settings.write).filter((path) => !guarded.some((folder) => within(folder, path)));
    const caches = [...reach(toolchains.caches).filter((path) => !isWritable(path)), ...(view ? written : [])];
    const readable = reach([
      ...systemFolders,
      ...toolchains.folders,
      ...ancestors(root).flatMap((folder) => inheritedFiles.map((name) => join(folder, name))),
      ...(repository ? [join(repository.top, ".git"), repository.commonDir] : []),
      ...(network ? ["/etc/resolv.conf", ...certificates.map(([, path]) => path)] : []),
      "/etc/localtime",
    ]);

    const findings = survey();
    const visible = (path: string) => [root, ...readable].some((place) => within(place, path));
    const masked = [...machineSecrets, ...findings.secrets]
      .flatMap((path) => (isPlainNpmrc(path) ? [] : (existing(path) ?? [])))
      .filter((path) => visible(path) && !within(path, root) && !opened.includes(path) && !written.includes(path));
    const hidden = (settings.hide ?? []).flatMap((path) => existing(path) ?? []);
    masked.push(
      ...hidden.filter((path) => !within(path, root) && (visible(path) || opened.some((open) => within(open, path)))),
    );
    return {
      root,
      home,
      network,
      env: { ...variables, HOME: givenHome },
      readable: outermost([...readable, ...opened].filter((path) => !isWritable(path))),
      caches,
      writable: view ? [] : written,
      links: [...links],
      masked: outermost(masked),
      guarded: [...guarded, ...findings.guarded],
      repository,
    };
  };
}

/** Drops each path that lies in another. */
function outermost(paths: string[]): string[] {
  const all = new Set(paths);
  return [...all].filter((path) => !ancestors(path).some((folder) => all.has(folder)));
}
