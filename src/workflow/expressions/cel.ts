import { type ASTNode, Environment, type ParseResult } from "@marcbachmann/cel-js";
import { messageOf } from "../../base/errors.ts";
import { toCel, toPlain } from "./values.ts";

const arithmetic: Record<string, (a: number, b: number) => number> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
};

function createEnvironment(): Environment {
  const environment = new Environment({
    enableOptionalTypes: true,
    homogeneousAggregateLiterals: false,
    // Checking and evaluating recurse, and a chain such as `a + b + …` is as deep as it is long.
    limits: { maxAstNodes: 1500, maxDepth: 100 },
  })
    .registerFunction("string.lines(): list<string>", (text: string) => text.split(/\r?\n/).filter(Boolean))
    .registerFunction("toJson(dyn): string", (value: unknown) => JSON.stringify(toPlain(value)))
    .registerFunction("fromJson(string): dyn", (text: string) => toCel(JSON.parse(text)));
  for (const name of ["inputs", "steps", "run", "item", "index"]) environment.registerVariable(name, "dyn");
  for (const [operator, apply] of Object.entries(arithmetic)) {
    for (const signature of [`int ${operator} double: double`, `double ${operator} int: double`])
      environment.registerOperator(signature, (a: number | bigint, b: number | bigint) => apply(Number(a), Number(b)));
  }
  return environment;
}

const environment = createEnvironment();

export const functionNames = (): Set<string> => new Set(environment.getDefinitions().functions.map(({ name }) => name));

const isNode = (part: unknown): part is ASTNode => typeof part === "object" && part !== null && "op" in part;

/** The operands that are wrapped in `dyn()`, by position. */
const loosened: Record<string, number[]> = { "==": [0, 1], "!=": [0, 1], in: [0, 1], "?:": [1, 2] };

/**
 * CEL compares an int with a double, or anything with null, only where it does not know their types beforehand. Data
 * from JSON needs that everywhere, and the compiler has already refused the comparisons that make no sense.
 */
function loosen(node: ASTNode): void {
  for (const child of [node.args].flat(3).filter(isNode)) loosen(child);
  const operands = node.args as ASTNode[];
  for (const position of loosened[node.op] ?? []) {
    const call = environment.parse("dyn(0)").ast;
    (call.args as [string, unknown[]])[1][0] = operands[position];
    operands[position] = call;
  }
}

const programs = new Map<string, ParseResult>();
const programsKept = 10_000;

/** The expression, ready to evaluate. */
export function programOf(source: string): ParseResult {
  const known = programs.get(source);
  if (known) return known;
  const program = environment.parse(source);
  loosen(program.ast);
  const { error } = program.check();
  if (error) throw error;
  if (programs.size >= programsKept) programs.clear();
  programs.set(source, program);
  return program;
}

/** The expression as it was written. */
export const syntaxOf = (source: string): ASTNode => environment.parse(source).ast;

/** The name of the type of an expression with no variables, or undefined where CEL does not allow it. */
export const typeOf = (source: string): string | undefined => environment.check(source).type;

/** What parsing, checking or evaluating threw, without the library's drawing of the place. */
export function faultOf(error: unknown): { message: string; offset: number } {
  const { summary, range } = error as { summary?: string; range?: { start: number } };
  return { message: (summary ?? messageOf(error)).replace(/dyn<(\w+)>/g, "$1"), offset: range?.start ?? 0 };
}
