import { mkdtempSync, realpathSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sha256 } from "../../base/text.ts";

/** A client's private folders, which last until it is closed. */
export class ScratchSpace {
  #root: string | undefined;

  /** The same path for the same name. It is not made. */
  pathFor(name: string): string {
    this.#root ??= realpathSync(mkdtempSync(join(tmpdir(), "vera-cluster-")));
    return join(this.#root, sha256(name).slice(0, 16));
  }

  async remove(): Promise<void> {
    if (this.#root) await rm(this.#root, { recursive: true, force: true });
  }
}
