import { existsSync, writeFileSync } from "node:fs";
import { dirname, isAbsolute, join, relative } from "node:path";
import { UsageError } from "../base/errors.ts";
import { oneLine, printable } from "../base/text.ts";
import { veraHome } from "../catalog/home.ts";
import type { GoalReport } from "../harness/goal-report.ts";
import type { AcceptedStep } from "../harness/progress.ts";
import type { Ending } from "../journal/records.ts";
import type { Scope } from "../journal/scope.ts";
import { withoutKeys } from "../workspace/environment.ts";
import { fromRaw, items, orNothing } from "../workspace/git.ts";
import { trace } from "../workspace/paths.ts";
import { Store } from "../workspace/snapshots/store.ts";
import type { Workspace } from "../workspace/types.ts";
import { openWorkspace } from "../workspace/workspace.ts";
import { commitNotes, commitSnapshot, committedSnapshot, workBetween } from "../workspace/worktree/commits.ts";
import { surroundings } from "../workspace/worktree/surroundings.ts";
import { userGit } from "../workspace/worktree/user-git.ts";
import {
  besideWorktree,
  ensureCheckout,
  planCheckout,
  removeCheckout,
  tipOf,
  type Worktree,
} from "../workspace/worktree/worktree.ts";
import { commitMessage, workMessage } from "./commit-message.ts";
import { snapshotsIn, storeIn } from "./run-folders.ts";
import { hasEnded, type RunSummary } from "./run-summary.ts";
import type { Setup } from "./setup.ts";
import { runSetupCommand } from "./setup-command.ts";

/** A goal that works in a git worktree. Whatever is done here can be done again after a crash, and then adds nothing. */

const lessons = ".flow/challenger/lessons";

const folderFor = ({ env }: Setup, runId: string) => trace(join(veraHome(env), "worktrees", runId)).real;
const keyless = ({ env, pool }: Setup) => withoutKeys(env, pool.secrets());
const gitOf = (setup: Setup, { checkout }: Worktree) => userGit(checkout, keyless(setup));
const storeOf = ({ dir }: Setup, { root }: Worktree) => new Store(root, snapshotsIn(dir));

export async function planWorktree(setup: Setup, runId: string): Promise<Worktree> {
  const place = { dir: setup.dir, folder: folderFor(setup, runId), runId };
  const { worktree, uncommitted } = await planCheckout(place, keyless(setup));
  if (uncommitted) setup.warnings.push("The worktree starts from HEAD, so your uncommitted changes are not in it.");
  return worktree;
}

/** Makes sure that the worktree exists. One that was deleted is rebuilt from its branch, and set up again. */
export async function enterWorktree(
  setup: Setup,
  worktree: Worktree,
): Promise<{ root: string; env: NodeJS.ProcessEnv; readable: string[] }> {
  const { runId, root, top, branch } = worktree;
  // The journal's word is not enough to write to a folder, and later to remove it.
  if (dirname(top) !== folderFor(setup, runId)) {
    const message = `Run ${runId} has its worktree in another Vera home, at ${top}. Resume it there, or go on from its branch, ${branch}.`;
    throw new UsageError("no_worktree", message);
  }
  const git = await gitOf(setup, worktree);
  const hasBranch = (await tipOf(git, worktree)) !== undefined;
  if (!hasBranch && existsSync(storeIn(setup.dir, setup.env).folderOf(runId)))
    throw new UsageError("no_worktree", `The branch ${branch} is gone. Restore it, or start a new run.`);
  if (hasBranch && !existsSync(top))
    setup.warnings.push(`The worktree was deleted, and is rebuilt from ${branch}. Only accepted steps are in it.`);
  const origin = await ensureCheckout(git, worktree);
  const place = { root, ...surroundings(worktree, setup.env, { borrow: setup.config.setup === undefined }) };

  // The journal has the first set-up as done. This one comes before the run looks for what changed while it was stopped.
  if (origin === "branch") {
    const failure = await runSetup(setup, worktree, openWorkspace({ ...place, secrets: setup.pool.secrets() }));
    if (failure) throw new UsageError("setup_failed", failure);
  }
  return place;
}

/** Takes back a new worktree whose run never began. */
export async function discardWorktree(setup: Setup, worktree: Worktree): Promise<void> {
  const git = await gitOf(setup, worktree);
  await removeCheckout(git, worktree);
  await git(["update-ref", "-d", `refs/heads/${worktree.branch}`, worktree.base]).catch(orNothing);
}

/** Runs the config's `setup` until it has passed once in this folder. A failure is returned, in words. */
async function runSetup({ config }: Setup, worktree: Worktree, workspace: Workspace, signal?: AbortSignal) {
  const done = besideWorktree(worktree, "set-up");
  if (config.setup !== undefined && !existsSync(done)) {
    const env = { VERA_CHECKOUT: worktree.checkout };
    const failure = await runSetupCommand(workspace, { line: config.setup, placement: "direct", env, signal });
    if (failure) return failure;
  }
  writeFileSync(done, "");
  return undefined;
}

/** `from` is the tree before the step. A step that changed nothing makes no commit. */
export async function commitStep(setup: Setup, worktree: Worktree, accepted: AcceptedStep, from: string) {
  const { step, checked, proofs, examinations } = accepted;
  const checks = checked.results.map(({ command }) => ({ command, proof: proofs.includes(command) }));
  const message = workMessage(worktree.runId, { ...step, checks, examinations });
  await commitSnapshot(await gitOf(setup, worktree), worktree, storeOf(setup, worktree), {
    from,
    to: checked.tree,
    message: `${message}\nVera-Step: ${printable(oneLine(step.id, 80))}`,
  });
}

/** The branch is to end on the tree that the last review passed, which may be newer than the last step's. */
async function commitRest(setup: Setup, worktree: Worktree, { trees }: GoalReport): Promise<void> {
  const git = await gitOf(setup, worktree);
  await commitSnapshot(git, worktree, storeOf(setup, worktree), {
    from: (await committedSnapshot(git, worktree)) ?? trees.base,
    to: trees.final,
    message: commitMessage(
      worktree.runId,
      "Add what changed after the last step",
      "The last review passed on this tree.",
    ),
  });
}

const commitLessons = async (setup: Setup, worktree: Worktree) =>
  commitNotes(
    await gitOf(setup, worktree),
    worktree,
    lessons,
    commitMessage(worktree.runId, "Record the Challenger's lessons"),
  );

/** Wraps a goal's program: set-up before it, and the last commits after it. */
export async function inWorktree(
  scope: Scope,
  { setup, worktree, workspace }: { setup: Setup; worktree: Worktree; workspace: Workspace },
  program: () => Promise<Ending>,
): Promise<Ending> {
  await scope.effect("setup", "setup", async (effect) => {
    if (setup.config.setup !== undefined) effect.announce({ command: workspace.redact(setup.config.setup) });
    const failure = await runSetup(setup, worktree, workspace, effect.signal);
    if (failure) await effect.fail(failure);
  });
  const ending = await program();
  // Not an effect: a retry replays its way past earlier endings, and would leave their commits' records unread.
  await scope.load(async () => {
    if (ending.status === "completed") await commitRest(setup, worktree, ending.result as GoalReport);
    await commitLessons(setup, worktree);
  });
  return ending;
}

/**
 * Ends an attempt. A completed run's folder goes, so that its branch can be checked out, unless it has work that no
 * commit can hold. Those files are returned.
 */
export async function leaveWorktree(setup: Setup, worktree: Worktree, { status, report }: RunSummary) {
  if (!existsSync(worktree.root)) return [];
  if (status !== "completed" || !report) {
    // The program may not have come to its end, as when a provider failed.
    if (hasEnded(status)) await commitLessons(setup, worktree);
    return [];
  }
  const git = await gitOf(setup, worktree);
  const trees = { from: report.trees.base, to: report.trees.final };
  const { inSubmodules } = await workBetween(git, worktree, storeOf(setup, worktree), trees);
  const unseen = report.changes.filter(({ unseen, path }) => unseen && !isAbsolute(path)).map(({ path }) => path);
  // No snapshot covers what lies beside a project that is one folder of its repository.
  const beside = [
    "status",
    "--porcelain",
    "-z",
    "--",
    `:(top,exclude,literal)${relative(worktree.top, worktree.root)}`,
  ];
  const outside = worktree.root === worktree.top ? [] : items(await git(beside, { cwd: worktree.top }));
  const kept = [
    ...unseen.filter((path) => existsSync(join(worktree.root, path))),
    ...inSubmodules,
    ...outside.map((entry) => fromRaw(entry.slice(3))),
  ];
  if (kept.length === 0) await removeCheckout(git, worktree);
  return kept;
}
