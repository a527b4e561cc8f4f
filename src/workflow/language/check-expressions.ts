import { conditionAdvice, infer, type Reference } from "../expressions/infer.ts";
import { inWords, type Shape } from "../expressions/shape.ts";
import { type Hole, opener, partsOf, soleHole } from "../expressions/template.ts";
import type { Typing } from "../expressions/typing.ts";
import type { Flow } from "./check-flow.ts";
import type { Draft } from "./draft.ts";
import { offsetWithin } from "./yaml-tree.ts";

type Site = Draft["sites"][number];

function holesOf({ node, kind }: Site): Hole[] {
  const text = node.scalar?.text ?? "";
  if (kind === "template") return partsOf(text).filter((part) => typeof part !== "string");
  return [soleHole(text) ?? { source: text, offset: 0, closed: true }];
}

/** Another template language's way to name an input or a step. */
function lookalikeIn(text: string) {
  for (const part of partsOf(text)) {
    const found = typeof part === "string" && /(\{\{|\$\{)\s*((?:inputs|steps)\.[\w.]+)/.exec(part);
    if (found) return { at: text.indexOf(found[0]), mark: found[1], name: found[2] };
  }
  return undefined;
}

/** The message and the suggestion for an expression whose result does not suit its place. */
function unsuited(shape: Shape, kind: Site["kind"]): [string, string] | undefined {
  if (shape.kind === "optional") return ["This value may be absent.", "End it with .orValue(…)."];
  if (kind === "condition" && shape.kind !== "dyn" && shape.kind !== "bool")
    return [`"when" must give true or false, and this is ${inWords(shape)}.`, conditionAdvice];
  if (kind === "list" && shape.kind !== "dyn" && shape.kind !== "list")
    return [
      `"each" must give a list, and this is ${inWords(shape)}.`,
      "Make one, as .lines() and fromJson() do from text.",
    ];
  return undefined;
}

/** An expression that asks something else of the step, such as `ok`, may be guarding the read with that. */
const isBareOutput = ({ step, certain, needsOutput }: Reference, all: Reference[]) =>
  needsOutput && (certain || all.every((other) => other.step !== step || other.needsOutput));

export function checkExpressions({ sites, report }: Draft, typing: Typing, { timing, hasFailed }: Flow): void {
  for (const site of sites) {
    const { step: here, each, always } = site.moment;
    const lookalike = site.kind === "template" && lookalikeIn(site.node.scalar?.text ?? "");
    if (lookalike) {
      const advice = `Write ${opener} ${lookalike.name} }}. For the characters themselves, write ${opener} '${lookalike.mark}' }} in their place.`;
      report.add(
        () => offsetWithin(site.node, lookalike.at),
        `${lookalike.mark} begins no expression, so this would stay as it is.`,
        advice,
      );
    }
    for (const { source, offset, closed } of holesOf(site)) {
      if (report.full) return;
      const at = (index: number) => () => offsetWithin(site.node, offset + index);
      if (!closed) {
        const advice = `Close its quotes and braces, and end it with }}. For the characters themselves, write ${opener} '${opener}' }}.`;
        report.add(at(-opener.length), `This ${opener} is never closed.`, advice);
        continue;
      }
      const { shape, faults, references } = infer(source, each ? typing.within(each) : typing.variables);
      for (const fault of faults) report.add(at(fault.offset), fault.message, fault.suggest);
      const misfit = unsuited(shape, site.kind);
      if (misfit) report.add(at(0), ...misfit);
      for (const reference of references) {
        const { step, offset: index, certain } = reference;
        const when = timing(step, here);
        if (when === "never") {
          const advice =
            step === here
              ? "A step and its branches have results only once it ends; read them in a later step."
              : `No path leads from "${step}" to "${here}"; change their order, or read another step.`;
          report.add(at(index), `Step "${step}" cannot have run by this point.`, advice);
        } else if (when === "notAtFirst" && certain && always) {
          const advice = `Guard it, as in has(steps.${step}) ? … : ${site.kind === "template" ? "''" : "…"}.`;
          report.add(at(index), `Step "${step}" has not run the first time that "${here}" is reached.`, advice);
        } else if (isBareOutput(reference, references) && hasFailed(step, here)) {
          const message = `Step "${step}" has no output here, since only its failure leads to "${here}".`;
          report.add(at(index), message, `Read steps.${step}.error, or read the output after a success.`);
        }
      }
    }
  }
}
