import { didYouMean, similar } from "../../base/spelling.ts";
import type { Definition } from "../definition.ts";
import { inWords, itemOf, overlap, type Shape, shapeOfSchema } from "../expressions/shape.ts";
import { opener } from "../expressions/template.ts";
import type { Typing } from "../expressions/typing.ts";
import type { Draft } from "./draft.ts";
import { misfitOf } from "./json-checker.ts";
import type { Report } from "./mistakes.ts";
import { stringsIn } from "./yaml-tree.ts";

function clash(given: Shape, wanted: Shape): string | undefined {
  if (!overlap(given, wanted)) return `it takes ${inWords(wanted)}, and this is ${inWords(given)}`;
  const [item, wantedItem] = [itemOf(given), itemOf(wanted)];
  return overlap(item, wantedItem) ? undefined : `each item must be ${inWords(wantedItem)}, not ${inWords(item)}`;
}

/** Checks the inputs of a call against those that its workflow declares. */
export function checkCall(call: Draft["calls"][number], callee: Definition, typing: Typing, report: Report): void {
  const { inputs, moment } = call;
  if (!inputs || report.full) return;
  const declared = new Map(Object.entries(callee.inputs));
  const covered = new Set(inputs.keys());
  for (const [name, { node, offset }] of inputs) {
    const schema = declared.get(name);
    if (!schema) {
      report.add(offset, `"${callee.name}" has no input "${name}".`, () => didYouMean(name, declared.keys(), "inputs"));
      covered.add(similar(name, declared.keys())[0] ?? name);
      continue;
    }
    const misfit = stringsIn(node).some(({ value }) => String(value).includes(opener))
      ? clash(typing.shapeOf(node.value, moment.each && typing.within(moment.each)), shapeOfSchema(schema))
      : misfitOf(schema, node.value);
    const advice = `Give what ${callee.file} declares. A value that is one whole ${opener} }} keeps its type.`;
    if (misfit)
      report.add(node.offset, `This does not fit the input "${name}" of "${callee.name}" (${misfit}).`, advice);
  }
  for (const [name, schema] of declared) {
    if (!Object.hasOwn(schema, "default") && !covered.has(name))
      report.add(call.node.offset, `"${callee.name}" needs the input "${name}".`, `Add inputs: { ${name}: … }.`);
  }
}
