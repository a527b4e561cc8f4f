import type { SplitPrompt } from "../agent/turn.ts";
import { bullets } from "../base/prompt-text.ts";
import { oneLine, plural, sha256 } from "../base/text.ts";
import type { Scope } from "../journal/scope.ts";
import type { FileChange } from "../workspace/types.ts";
import { type Checked, checkTree } from "./checks.ts";
import { critique, type Review } from "./critique.ts";
import { type Failure, failure, type Harness } from "./harness.ts";
import type { Objection, Setback } from "./progress.ts";
import type { Evidence } from "./prompts/challenger.ts";
import { describeChecks } from "./prompts/sections.ts";
import { type Examined, examineChecks, type Standard } from "./standards.ts";
import { changesBetween, look, namePaths, unseenChanges } from "./tree.ts";
import { findingsOf, type Ruling } from "./verdict.ts";

/** A claim that some work is done. */
export interface Claim extends Review {
  subject: "step" | "goal";
  /** The tree that the work started from, where that is known. */
  from?: string;
  checks: readonly string[];
  known?: Checked | undefined;
  /** What the checks are held to, and what is known of that. */
  standards?: readonly Standard[];
  examined?: ReadonlyMap<string, Examined> | undefined;
  /** The files that the tools wrote, of which the snapshots may miss some. */
  written?: readonly string[];
  objection?: Objection | undefined;
  /** The written deliverable, if there is one. */
  answer(changes: readonly FileChange[]): string | undefined;
  prompt(evidence: Evidence): SplitPrompt;
}

export interface Upheld {
  status: "upheld";
  checked: Checked;
  ruling: Ruling;
  changes: FileChange[];
  /** For the checks whose protected files have changed. */
  examinations: Examined[];
  examined: Map<string, Examined>;
}

export interface Refuted extends Setback {
  status: "refuted";
  next: "rework" | "replan";
  checked: Checked;
  /** Absent when a check failed, since no Challenger is asked then. */
  ruling?: Ruling;
  objection?: Objection;
}

/** In characters: about a third of the context window at most. The Challenger reads the files for what is left out. */
const longestDiff = ({ agents }: Harness) => Math.min(60_000, agents.challenger.route[0].contextTokens);

/** A claim is upheld only if the checks pass and the Challenger's evidence holds, all on one and the same tree. */
export async function verify(scope: Scope, harness: Harness, claim: Claim): Promise<Upheld | Refuted | Failure> {
  for (let round = 1; ; round++) {
    const at = scope.child(`verify.${round}`);
    const checked = await checkTree(at, harness, claim.checks, claim.known);
    const failing = checked.results.filter(({ status }) => status !== "passed");
    if (failing[0]) {
      const summary = `\`${oneLine(failing[0].command, 80)}\` ${failing[0].status === "failed" ? "fails" : "may not run"}.`;
      const fingerprint = fingerprintOf(
        checked.tree,
        failing.map(({ command }) => command),
      );
      return { status: "refuted", next: "rework", checked, summary, detail: describeChecks(failing), fingerprint };
    }

    const examined = new Map(claim.examined);
    const examinations = await examineChecks(at, harness, checked, claim.standards ?? [], examined);
    const from = claim.from ?? checked.tree;
    const seen = await changesBetween(at, "changes", harness, from, checked.tree);
    const unseen = await unseenChanges(at, harness, checked.tree, claim.written ?? []);
    const changes = [...seen, ...unseen];
    const answer = claim.answer(changes);
    const earlier = claim.objection && {
      ...claim.objection,
      sameFiles: claim.objection.tree === checked.tree && unseen.length === 0,
    };
    const ruling = await critique(at, harness, claim, async () => {
      const diff = seen.length > 0 ? await harness.snapshots.diff(from, checked.tree, longestDiff(harness)) : "";
      return claim.prompt({
        diff,
        unseen: namePaths(unseen, 30),
        answer,
        earlier,
        checks: checked.results,
        examinations,
      });
    });
    if ("status" in ruling) return ruling;

    const now = await look(at, "tree-after-review", harness);
    if (now.tree === checked.tree) {
      if (ruling.decision !== "accept") return refutedBy(ruling, checked, answer);
      // Two reviews of the same files disagree, and the person should know.
      const overruled = earlier?.sameFiles && answer === undefined ? earlier.findings.map(asOverruled) : [];
      return {
        status: "upheld",
        checked,
        changes,
        examinations,
        examined,
        ruling: { ...ruling, issues: [...ruling.issues, ...overruled] },
      };
    }
    if (round === harness.goal.limits.lapses) {
      const moving = namePaths(await changesBetween(at, "changes-during-review", harness, checked.tree, now.tree));
      const advice = "Stop whatever writes there and resume, or list those files in .gitignore and start a new run.";
      return failure(
        "limit",
        `No verdict can stand while the workspace keeps changing during review: ${moving}. ${advice}`,
      );
    }
  }
}

const asOverruled = (finding: string) =>
  ({
    severity: "major",
    summary: `An earlier review of the same files was overruled. It said: ${finding}`,
    evidence: "",
  }) as const;

function refutedBy(ruling: Ruling, checked: Checked, answer: string | undefined): Refuted {
  const unmet = ruling.criteria.filter(({ met }) => !met).map(({ id }) => id);
  const critical = ruling.issues.filter(({ severity }) => severity === "critical");
  const reasons = [
    unmet.length > 0 && `found ${unmet.join(", ")} not met`,
    critical.length > 0 && `raised ${plural(critical.length, "critical issue")}`,
    ruling.decision === "replan" && "was not sure of its verdict",
  ].filter((reason) => reason !== false);
  return {
    status: "refuted",
    next: ruling.decision === "replan" ? "replan" : "rework",
    checked,
    ruling,
    summary: `The reviewer ${reasons.join(" and ")}.`,
    detail: bullets(findingsOf(ruling)),
    objection: { tree: checked.tree, findings: findingsOf({ ...ruling, issues: critical }) },
    // A model words the same finding differently each time, so only its shape is compared.
    fingerprint: fingerprintOf(checked.tree, [...reasons, answer ?? ""]),
  };
}

const fingerprintOf = (tree: string, findings: string[]) => sha256(JSON.stringify([tree, findings]));
