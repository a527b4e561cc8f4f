import { didYouMean, similar } from "../../base/spelling.ts";
import type { Draft } from "./draft.ts";
import { gateTest, pathTest, postorder, reversed } from "./graph.ts";
import { asText } from "./section.ts";
import type { Node } from "./yaml-tree.ts";

/** Whether step `other` can have run when a run arrives at step `here`. */
type Timing = (other: string, here: string) => "possibly" | "never" | "notAtFirst";

export interface Flow {
  timing: Timing;
  /** Whether the latest visit to `other`, if there was one, is sure to have failed when a run arrives at `here`. */
  hasFailed: (other: string, here: string) => boolean;
}

function adviceFor(name: string, ids: Iterable<string>): string {
  const type = /^(done|end|finish(ed)?)$/i.test(name) ? "done" : /^fail/i.test(name) ? "fail" : undefined;
  const advice = didYouMean(name, ids, "steps");
  return type ? `${advice} To end the run there, add ${name}: { type: ${type} }.` : advice;
}

/**
 * Reports unknown targets, unreachable steps and steps with no way to an end. Wherever a transition has a mistake, the
 * graph gets every edge that could have been meant, so that nothing is reported which correcting it would cure.
 */
export function checkFlow({ exits, start, report }: Draft): Flow {
  const ids = [...exits.keys()];
  const numbers = new Map(ids.map((id, number) => [id, number]));
  const [entry, anywhere, end] = [ids.length, ids.length + 1, ids.length + 2];
  const numberOf = (node: Node) => numbers.get(String(asText(node)));

  function resolve(node: Node): number[] {
    const known = numberOf(node);
    if (known !== undefined) return [known];
    const name = String(asText(node));
    if (node.scalar && node.value !== null && !node.spoiled)
      report.add(node.offset, `There is no step "${name}".`, () => adviceFor(name, ids));
    const guesses = report.full ? [] : similar(name, ids).flatMap((id) => numbers.get(id) ?? []);
    return guesses.length > 0 ? [...guesses, end] : [anywhere];
  }

  if (ids.length === 0) return { timing: () => "possibly", hasFailed: () => false };
  const edges = Array.from(exits.values(), ({ targets, mentions, open, ends }) => [
    ...targets.flatMap(resolve),
    ...mentions.flatMap((node) => numberOf(node) ?? []),
    ...(open ? [anywhere] : []),
    ...(ends ? [end] : []),
  ]);
  edges.push(start ? resolve(start) : [0], [...numbers.values(), end], []);

  const reached = new Set(postorder(edges, entry));
  const ending = new Set(postorder(reversed(edges), end));
  const trapped = new Set<number>();
  for (const [number, [id, { offset }]] of [...exits].entries()) {
    if (!reached.has(number))
      report.add(
        offset,
        `Step "${id}" can never be reached.`,
        'Lead to it with "next", "on" or "decide", or remove it.',
      );
  }
  // The steps that lead into a trap are stuck only because of it, so each trap is reported once.
  const sources = reversed(edges);
  for (const number of postorder(edges, entry)) {
    const id = ids[number];
    if (id === undefined || ending.has(number) || trapped.has(number)) continue;
    postorder(sources, number, trapped);
    const advice = "Give it, or a step after it, a transition to a step of type done or fail.";
    report.add(exits.get(id)?.offset ?? 0, `There is no way from step "${id}" to an end.`, advice);
  }

  const leads = pathTest(edges, entry);
  const isGate = gateTest(edges, entry);
  const timing: Timing = (other, here) => {
    const [from = end, to = end] = [numbers.get(other), numbers.get(here)];
    if (!reached.has(from) || !reached.has(to)) return "possibly";
    if (!leads(from, to)) return "never";
    return isGate(to, from) ? "notAtFirst" : "possibly";
  };

  function hasFailed(other: string, here: string): boolean {
    const { success, open, mentions } = exits.get(other) ?? {};
    const [from = end, to = end, next] = [numbers.get(other), numbers.get(here), success && numberOf(success)];
    if (next === undefined || next === to || open || mentions?.length || !reached.has(from) || !reached.has(to))
      return false;
    if (!leads(next, to)) return true;
    // A way that passes through the step again says nothing of this success.
    const isInLoop = to !== from && leads(next, from);
    return isInLoop && !postorder(edges, next, new Set([from])).includes(to);
  }

  return { timing, hasFailed };
}
