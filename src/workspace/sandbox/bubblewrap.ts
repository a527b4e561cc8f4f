import { execFile } from "node:child_process";
import { existsSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { messageOf } from "../../base/errors.ts";
import { oneLine } from "../../base/text.ts";
import { linkTarget, within } from "../paths.ts";
import type { Preparation } from "../supervise.ts";
import { type Backend, type Confinement, copyWorkspace, unavailable } from "./backend.ts";
import { afterApplying } from "./overlay.ts";
import { gitSubstitutes } from "./repository.ts";

const isolation = ["--unshare-all", "--die-with-parent", "--cap-drop", "ALL"];
const deviceArgs = ["--proc", "/proc", "--dev", "/dev"];
/** Bubblewrap's own limit, less room for the command. */
const mostArguments = 8990;
/** A comment in most formats, so that a program which loads `.env` if it can goes on without it. */
const maskText = "# Vera's sandbox masks this secret file. Listing it in sandbox.read shows it.\n";

/** Arguments that put something at `path`. Later ones cover earlier ones. */
interface Mount {
  path: string;
  args: string[];
}

const mount = (option: string, path: string, ...source: string[]): Mount => ({ path, args: [option, ...source, path] });
const overlay = (path: string): Mount => mount("--overlay-src", path, path, "--tmp-overlay");
const readOnly = (path: string): Mount => mount("--ro-bind-try", path, path);
const writable = (path: string): Mount => mount("--bind", path, path);
const isFolder = (path: string) => statSync(path, { throwIfNoEntry: false })?.isDirectory() === true;

async function mounts(
  plan: Confinement,
  preparation: Preparation,
  canOverlay: (folder: string) => Promise<boolean>,
): Promise<string[]> {
  const { root, view, repository } = plan;
  const mask = join(preparation.scratch, "mask");
  writeFileSync(mask, maskText);
  const workspace = async () => {
    if (!view) return writable(root);
    return (await canOverlay(root)) ? overlay(root) : mount("--bind", root, await copyWorkspace(root, preparation));
  };
  const cache = async (path: string) => (isFolder(path) && (await canOverlay(path)) ? overlay(path) : readOnly(path));
  const substitutes = repository ? await gitSubstitutes(repository, root, preparation.scratch) : [];
  const shown = [root, ...plan.readable, ...plan.caches, ...plan.writable];
  const isShown = (path: string) => shown.some((place) => within(place, path));
  const isMasked = (path: string) => plan.masked.some((place) => within(place, path));

  const all = [
    ...["/tmp", "/var/tmp", plan.home].filter((path) => !isShown(path)).map((path) => mount("--tmpfs", path)),
    ...plan.links.filter((link) => !isShown(link)).map((link) => mount("--symlink", link, linkTarget(link) ?? "")),
    ...plan.readable.map(readOnly),
    ...(await Promise.all(plan.caches.map(cache))),
    ...plan.writable.map(writable),
    await workspace(),
    ...(plan.overlay ? [readOnly(plan.overlay.folder)] : []),
    ...plan.pinned.filter((path) => !isMasked(path)).map(writable),
    ...plan.readOnly.filter((path) => !isMasked(path)).map(readOnly),
    ...substitutes.filter(({ path }) => isShown(path)).map(({ path, source }) => mount("--ro-bind", path, source)),
    // A mask could not be removed. What it hides is gone before the command starts.
    ...plan.masked
      .filter((path) => !plan.overlay?.replaced.includes(path))
      .map((path) =>
        isFolder(path) ? { path, args: ["--tmpfs", path, "--remount-ro", path] } : mount("--ro-bind", path, mask),
      ),
  ];
  const depth = ({ path }: Mount) => (path === "/" ? 0 : path.split("/").length);
  const ordered = [...all, mount("--proc", "/proc"), mount("--dev", "/dev")].sort((a, b) => depth(a) - depth(b));
  // A write elsewhere should fail, not vanish.
  return [...ordered.flatMap(({ args }) => args), ...(root === "/" ? [] : ["--remount-ro", "/"])];
}

const tryOut = (bwrap: string, args: string[]) =>
  promisify(execFile)(bwrap, [...args, "/bin/sh", "-c", ":"], { env: {}, timeout: 10_000 });

/**
 * Gives the start of a command line that sees the machine as it is, but for a view at `root`. Undefined where
 * bubblewrap cannot mount one.
 */
export async function openMounter(bwrap: string, root: string, { overlays }: { overlays: boolean }) {
  const over = ({ args }: Mount) => ["--die-with-parent", "--dev-bind", "/", "/", ...args, "--chdir", root, "--"];
  const works = (view: Mount) => tryOut(bwrap, over(view)).then(Boolean, () => false);
  const canOverlay = overlays && (await works(overlay(root)));
  if (!canOverlay && !(await works(writable(root)))) return undefined;
  return async (copy: () => Promise<string>) =>
    [bwrap, ...over(canOverlay ? overlay(root) : mount("--bind", root, await copy()))] as const;
}

export async function openBubblewrap(bwrap: string | undefined, { overlays }: { overlays: boolean }): Promise<Backend> {
  if (!bwrap) return unavailable("bubblewrap is not installed. Install it, for example with `apt install bubblewrap`.");
  const trial = (...args: string[]) => tryOut(bwrap, [...isolation, "--ro-bind", "/", "/", ...deviceArgs, ...args]);
  try {
    await trial();
  } catch (error) {
    const reason = oneLine((error as { stderr?: string }).stderr || messageOf(error), 200);
    const cure = existsSync("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
      ? "Allow user namespaces for bwrap with an AppArmor profile"
      : "Allow unprivileged user namespaces";
    return unavailable(`bubblewrap cannot start here (${reason}). ${cure}, or in a container pass --sandbox off.`);
  }

  // It takes bubblewrap 0.11, and depends on the kernel and on each folder's file system.
  const probes = new Map<string, Promise<boolean>>();
  const canOverlay = async (folder: string) => {
    if (!overlays) return false;
    const probe = probes.get(folder) ?? trial(...overlay(folder).args).then(Boolean, () => false);
    probes.set(folder, probe);
    return probe;
  };

  return {
    status: { kind: "bubblewrap", detail: "Commands run in bubblewrap." },
    async launch(plan, preparation) {
      const args = [
        ...isolation,
        ...(plan.network ? ["--share-net"] : []),
        ...(await mounts(plan, preparation, canOverlay)),
        ...["--chdir", plan.root],
        // Set this way, a variable such as LD_PRELOAD cannot act on bubblewrap itself.
        ...Object.entries(plan.env).flatMap((variable) => ["--setenv", ...variable]),
      ];
      if (args.length > mostArguments) {
        const count = plan.masked.length + plan.readOnly.length;
        throw new Error(`the workspace has ${count} secret files and repositories, too many to mask. Use a subfolder`);
      }
      // The session is new already and has no terminal, so `--new-session` would only split the process group.
      return {
        argv: [bwrap, "--args", "3", "--", ...(plan.overlay ? afterApplying(plan.overlay, plan.argv) : plan.argv)],
        cwd: "/",
        env: {},
        extraInput: `${args.join("\0")}\0`,
      };
    },
  };
}
