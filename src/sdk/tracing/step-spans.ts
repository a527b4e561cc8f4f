import type { Decided, TryBegan, TryEnded } from "../../workflow/trail.ts";
import type { StepOutcome } from "../recorded.ts";
import type { Content } from "./content.ts";
import { completed, type Fold, failed, lastOfKey, scopeOfKey } from "./fold.ts";
import type { Label, SpanTree } from "./span-tree.ts";

/** A YAML step is `id.visit`, a branch is its id, and a branch of an `each` is its index. Any may add `-tryN`. */
function visitLabel(path: string, type: string): Label {
  const [, id = "", visit, tries = 1] = /^(.*?)(?:\.(\d+))?(?:-try(\d+))?$/.exec(lastOfKey(path)) ?? [];
  const isItem = /^\d+$/.test(id);
  const attributes = {
    ...(isItem ? { "vera.step.index": Number(id) } : { "vera.step.id": id }),
    "vera.step.type": type,
    "vera.step.visit": visit && Number(visit),
    "vera.step.try": Number(tries),
  };
  return { name: isItem ? "item" : `step ${id}`, attributes };
}

const codeStepPath = /^(.+?)\/try\.(\d+)[^/]*(?=\/)/;

/** A try at a step of a TypeScript workflow has no record of its beginning, so it begins with the first key in it. */
export function enterCodeStep(tree: SpanTree, key: string): void {
  const [path, id, tries] = codeStepPath.exec(key) ?? [];
  if (path)
    tree.begin(path, { name: `step ${id}`, attributes: { "vera.step.id": id, "vera.step.try": Number(tries) } });
}

/** Spans for each try at a workflow's steps. */
export function stepSpans(tree: SpanTree, content: Content | undefined): Fold {
  const outcomeOf = ({ error }: { error?: string | undefined }) =>
    error === undefined ? completed : failed("step_failed", content?.text(error));

  return (record) => {
    if (record.type !== "end") return;
    const { key, kind, value } = record;
    if (kind === "try") {
      const { path, type } = value as TryBegan;
      tree.begin(path, visitLabel(path, type));
    } else if (kind === "tried") {
      tree.end(tree.get((value as TryEnded).path), outcomeOf(value as TryEnded));
    } else if (kind === "decision") {
      const decided = value as Decided;
      const outcome =
        "next" in decided ? { ...completed, attributes: { "vera.step.next": decided.next } } : outcomeOf(decided);
      tree.end(tree.begin(decided.path, visitLabel(decided.path, kind)), outcome);
    } else if (kind === "outcome" || kind === "step") {
      tree.end(tree.get(scopeOfKey(key)), outcomeOf(value as StepOutcome));
    }
  };
}
