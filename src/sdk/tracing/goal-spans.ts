import type { RecordedRuling } from "../../harness/critique.ts";
import type { Move } from "../../harness/flow.ts";
import { scopesAbove } from "../../journal/flights.ts";
import type { Content } from "./content.ts";
import { type Fold, scopeOfKey } from "./fold.ts";
import type { Label, SpanTree } from "./span-tree.ts";

/** One try at a goal. Its stages come one after another. */
interface Pursuit {
  /** The path of the stage that it is in. */
  stage?: string | undefined;
  step?: string | undefined;
}

const stagePath = /^\/(?:intake|plan\.\d+\/(draft|step|last-review)\.(\d+))(?=\/)/;

/**
 * Spans for a goal's intake, plans, steps and last reviews. `enter` takes each key before anything else does.
 * A step's id is the Planner's own text, and so content, unless a flow's author chose it.
 */
export function goalSpans(
  tree: SpanTree,
  content: Content | undefined,
  isFlow: boolean,
): { enter(key: string): void; apply: Fold } {
  const pursuits = new Map<string, Pursuit>();
  const stageOf = ({ stage }: Pursuit) => (stage === undefined ? undefined : tree.get(stage));

  function labelOf([, stage, number]: RegExpExecArray, { step }: Pursuit): Label {
    if (stage === "step") {
      const attributes = { "vera.step.id": isFlow ? step : content?.text(step), "vera.step.number": Number(number) };
      return { name: `step ${isFlow ? step : number}`, attributes };
    }
    return { name: stage === "draft" ? "plan" : stage ? "last_review" : "intake" };
  }

  function enter(key: string): void {
    const scope = scopesAbove(key).findLast((path) => pursuits.has(path)) ?? "";
    const pursuit = pursuits.get(scope);
    const match = pursuit && stagePath.exec(key.slice(scope.length));
    if (!match || scope + match[0] === pursuit.stage) return;
    const before = stageOf(pursuit);
    if (before) tree.leave(before);
    pursuit.stage = scope + match[0];
    tree.begin(pursuit.stage, labelOf(match, pursuit));
  }

  function onMove(scope: string, { state, step, why }: Move): void {
    const pursuit = pursuits.getOrInsert(scope, {});
    pursuit.step = step;
    const stage = stageOf(pursuit);
    if (state === "replanning") tree.end(stage, { status: "setback", error: "setback", message: content?.text(why) });
    else if (state === "dispatching" && step !== undefined) tree.end(stage, { status: "accepted" });
    else if (stage && step === undefined) tree.leave(stage);
  }

  function onRuling(key: string, { subject, decision, confidence, criteria, issues }: RecordedRuling): void {
    const verdict = {
      "vera.verdict.subject": subject,
      "vera.verdict.decision": decision,
      "vera.verdict.confidence": confidence,
      "vera.verdict.unmet": criteria.filter(({ met }) => !met).length,
      "vera.verdict.issues": issues.length,
    };
    const stage = tree.around(key);
    tree.touch(stage);
    stage.open?.span.setAttributes(verdict).addEvent("vera.verdict", verdict, new Date(stage.last));
  }

  const apply: Fold = (record) => {
    if (record.type !== "end") return;
    if (record.kind === "state") onMove(scopeOfKey(record.key), record.value as Move);
    if (record.kind === "ruling") onRuling(record.key, record.value as RecordedRuling);
  };
  return { enter, apply };
}
