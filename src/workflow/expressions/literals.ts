import type { ASTNode } from "@marcbachmann/cel-js";
import { messageOf } from "../../base/errors.ts";
import { didYouMean } from "../../base/spelling.ts";
import { patternOf } from "./patterns.ts";
import { choicesOf, itemOf, type Shape } from "./shape.ts";

/** A suggestion can be costly, so it is made only for a fault that is shown. */
export interface Fault {
  offset: number;
  message: string;
  suggest: () => string;
}

/** The text, number or truth value that a node spells out, as JSON would hold it. */
function literalOf(node: ASTNode): string | number | boolean | undefined {
  if (node.op === "-_") {
    const operand = literalOf(node.args);
    return typeof operand === "number" ? -operand : undefined;
  }
  if (node.op !== "value" || typeof node.args === "object") return undefined;
  return typeof node.args === "bigint" ? Number(node.args) : node.args;
}

function strayFrom(shape: Shape, node: ASTNode): Fault[] {
  const [choices, literal] = [choicesOf(shape), literalOf(node)];
  if (!choices || literal === undefined || choices.includes(literal)) return [];
  const message = `This is compared with a value that can never be ${JSON.stringify(literal)}.`;
  const names = choices.map((choice) => (choice && typeof choice === "string" ? choice : JSON.stringify(choice)));
  const suggest = () => didYouMean(typeof literal === "string" ? literal : "", names, "possible values");
  return [{ offset: node.start, message, suggest }];
}

/** Finds the literals of an `==`, `!=` or `in` that the other side's `enum` rules out. */
export function comparisonFaults(node: ASTNode, left: Shape, right: Shape): Fault[] {
  if (node.op !== "==" && node.op !== "!=" && node.op !== "in") return [];
  const [first, second] = node.args;
  if (node.op !== "in") return [...strayFrom(left, second), ...strayFrom(right, first)];
  const listed = second.op === "list" ? second.args : [];
  return [...listed.flatMap((item) => strayFrom(left, item)), ...strayFrom(itemOf(right), first)];
}

export function patternFaults(node: ASTNode): Fault[] {
  const source = literalOf(node);
  try {
    if (typeof source === "string") patternOf(source);
    return [];
  } catch (error) {
    const suggest = () => "Patterns are RE2, which has no lookaround or backreferences. Write them raw, as in r'\\d+'.";
    return [{ offset: node.start, message: `This pattern is not valid (${messageOf(error)}).`, suggest }];
  }
}
