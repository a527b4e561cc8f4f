import { mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { ancestors, within } from "../paths.ts";
import { findProgram } from "../programs.ts";
import type { Launch, Preparation } from "../supervise.ts";
import type { Overlay, WorkspaceOptions } from "../types.ts";
import { copyWorkspace } from "./backend.ts";
import { openMounter } from "./bubblewrap.ts";
import { afterApplying, applyTo, stage } from "./overlay.ts";
import { relocate } from "./relocation.ts";

/** Makes the folders above `root` anew in `top`, with links to all else in them, so that `../shared` still resolves. */
function mirrorSurroundings(root: string, top: string): void {
  for (const step of [...ancestors(root), root]) {
    const folder = dirname(step);
    mkdirSync(join(top, folder), { recursive: true });
    for (const path of namesIn(folder).map((name) => join(folder, name))) {
      if (path !== step && !within(path, top)) symlinkSync(path, join(top, path));
    }
  }
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

/**
 * Views for commands that run with no sandbox. Bubblewrap, where it works, only mounts the view at the workspace's
 * path, and confines nothing. Elsewhere the view is a relocated copy.
 */
export async function openUnconfinedViews({ root, backend }: WorkspaceOptions, path: string | undefined) {
  const usable = process.platform === "linux" && backend !== "sandbox-runtime";
  const bwrap = usable ? findProgram("bwrap", path, [root]) : undefined;
  const mounter = bwrap ? await openMounter(bwrap, root, { overlays: backend !== "bubblewrap-copy" }) : undefined;

  return async ({ argv, env }: Launch, overlay: Overlay, preparation: Preparation): Promise<Launch> => {
    const staged = await stage(overlay, preparation);
    // Here nothing keeps a command from writing to `.git`, so the view has its own.
    const copyTo = (folder: string) => copyWorkspace(root, preparation, { folder, except: [".chimera"] });
    const top = join(preparation.scratch, "view");
    if (mounter)
      return { argv: [...(await mounter(() => copyTo(top))), ...afterApplying(staged, argv)], cwd: "/", env };

    mirrorSurroundings(root, top);
    const copy = await copyTo(join(top, root));
    await applyTo(copy, staged, preparation);
    const place = { root, copy, home: env.HOME ?? homedir() };
    const moved = await relocate(place, { argv, env }, { ownFolder: staged.folder, run: preparation.run });
    return { argv: moved.argv as Launch["argv"], cwd: copy, env: moved.env };
  };
}
