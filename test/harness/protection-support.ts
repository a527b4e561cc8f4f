import { execFileSync } from "node:child_process";
import { examine, protectedChanges } from "../../src/harness/protection/examine.ts";
import { openSnapshots } from "../../src/workspace/snapshots.ts";
import { openWorkspace } from "../../src/workspace/workspace.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

/** A project, before and after `work`: files to write, a shell script, or a function of the root that gives either. */
export async function worked(files, work, { protect = [], unprotect = [], env = {}, ...options } = {}) {
  const root = scratch();
  const given = (value) => (typeof value === "function" ? value(root) : value);
  writeFiles(root, given(files));
  const variables = { PATH: process.env.PATH, HOME: scratch(), ...given(env) };
  const workspace = openWorkspace({ root, env: variables, sandbox: "off", ...options });
  const snapshots = openSnapshots(root, scratch());
  const from = await snapshots.take();
  // File times move in ticks of up to 10 ms, and work in the tick of the snapshot would seem to precede it.
  await new Promise((resolve) => setTimeout(resolve, 11));
  const change = given(work);
  if (typeof change === "string") execFileSync("/bin/sh", ["-ec", change], { cwd: root, env: variables });
  else writeFiles(root, change);
  const trees = { snapshots, rules: { protect, unprotect }, from };
  return {
    root,
    workspace,
    changed: async (...lines) =>
      (await protectedChanges({ ...trees, to: await snapshots.take(), lines })).map(({ path }) => path),
    /** Examines a check, once it has passed. */
    async examined(line, more = {}) {
      const command = { line, placement: "sandbox", timeoutMs: 120_000, ...more };
      const { exitCode, output } = await workspace.shell.run(command);
      if (exitCode !== 0) throw new Error(`The check fails on the work itself: ${output}`);
      return examine({ ...trees, workspace, to: await snapshots.take(), command });
    },
  };
}
