import type { Posture } from "../../agent/policy.ts";
import { bullets } from "../../base/prompt-text.ts";

/** Where a run's agents work. It is the same for every call of a run, so that prompts cache. */
export interface Setting {
  root: string;
  posture: Posture;
  sandboxed: boolean;
  network: boolean;
  flowFolder?: string | undefined;
}

export const ignoredFiles =
  "Ignored files, dependency folders and caches such as __pycache__ are no part of the work or of its diff, and may stay.";

export const describeFlowFolder = ({ flowFolder }: Setting): string | false =>
  flowFolder !== undefined &&
  `You may read the flow's own files, in ${flowFolder}. Paths in a brief that are not in the workspace start there. ` +
    "Nobody writes there: a step's final reply is saved as its output/summary.md once the step is accepted.";

/** What the worker's commands, and so the checks, can do. */
export function describeSetting(setting: Setting): string {
  const { root, posture, sandboxed, network } = setting;
  const confined = sandboxed && posture !== "full_access";
  const facts = [
    `The workspace is ${root}. Paths are relative to it, and every command starts there in a new shell.`,
    describeFlowFolder(setting),
    posture === "readonly" && "This run is read-only: no file can be changed.",
    confined &&
      "Commands run in a sandbox. Outside the workspace they see only system folders and toolchains; the home folder " +
        "and /tmp start empty each time. Secret files such as .env are hidden.",
    confined &&
      !network &&
      "There is no network, except for a bash call with `network: true`, which waits for a person. Checks never have it.",
    posture !== "full_access" &&
      ".git is read-only, so nothing can be staged or committed; so are the harness's own .vera, .chimera and .flow. " +
        "`rm -r`, `rm -f`, sudo and files outside the workspace need a person's approval, which may take hours. " +
        "Plain `rm file` does not.",
    ignoredFiles,
  ];
  return bullets(facts.filter((fact) => fact !== false));
}

/** For the Planner and the Challenger, who only look. */
export function describeReading({ root, sandboxed }: Pick<Setting, "root" | "sandboxed">): string {
  const shell = sandboxed
    ? "Your bash commands run in a throw-away copy of it, with no network: each command starts from a fresh copy, and " +
      "nothing it writes is kept."
    : "You cannot run commands here.";
  return `The workspace is ${root}, and paths are relative to it. You can read it but not change it. ${shell}`;
}
