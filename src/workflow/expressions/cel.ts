import { type ASTNode, Environment, type ParseResult } from "@marcbachmann/cel-js";
import { messageOf } from "../../base/errors.ts";
import { doubleOf, fromJson, intOf } from "./numbers.ts";
import { matches } from "./patterns.ts";
import { toPlain } from "./values.ts";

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
    .registerFunction("fromJson(string): dyn", fromJson)
    .registerFunction("matches(string, string): bool", matches);
  for (const name of ["inputs", "steps", "run", "item", "index"]) environment.registerVariable(name, "dyn");
  for (const [operator, apply] of Object.entries(arithmetic)) {
    for (const signature of [`int ${operator} double: double`, `double ${operator} int: double`])
      environment.registerOperator(signature, (a: number | bigint, b: number | bigint) => apply(Number(a), Number(b)));
  }
  return environment;
}

/** The language as it is written. */
const environment = createEnvironment();

/** Text passes through these on its way to the library, which takes "" for 0 and refuses a line that a command prints. */
const readers = new Map<string, (text: string) => unknown>([
  ["int", intOf],
  ["uint", intOf],
  ["double", doubleOf],
  ["bool", (text) => text.trim()],
]);

/** The library lets none of its functions be replaced, so calls are rewritten to use these. */
const runtime = environment
  .clone()
  .registerFunction("string.__matches(string): bool", matches)
  .registerFunction("__read(A, string): A", (value: unknown, type: string) =>
    typeof value === "string" ? String(readers.get(type)?.(value)) : value,
  );

export const functionNames = (): Set<string> => new Set(environment.getDefinitions().functions.map(({ name }) => name));

const isNode = (part: unknown): part is ASTNode => typeof part === "object" && part !== null && "op" in part;

/** Puts an operand in place of the first argument of `call`, and that call in place of the operand. */
function wrap(operands: ASTNode[], position: number, call: string): void {
  const { ast } = runtime.parse(call);
  (ast.args as [string, unknown[]])[1][0] = operands[position];
  operands[position] = ast;
}

/**
 * The operands that are wrapped in `dyn()`, by position. CEL compares an int with a double, or anything with null, only
 * where it does not know their types beforehand. Data from JSON needs that everywhere, and the compiler has already
 * refused the comparisons that make no sense.
 */
const loosened: Record<string, number[]> = { "==": [0, 1], "!=": [0, 1], in: [0, 1], "?:": [1, 2] };

function rewrite(node: ASTNode): void {
  for (const child of [node.args].flat(3).filter(isNode)) rewrite(child);
  for (const position of loosened[node.op] ?? []) wrap(node.args as ASTNode[], position, "dyn(0)");
  if (node.op === "rcall" && node.args[0] === "matches") node.args[0] = "__matches";
  if (node.op === "call" && readers.has(node.args[0])) wrap(node.args[1], 0, `__read(0, '${node.args[0]}')`);
}

const programs = new Map<string, ParseResult>();
const programsKept = 10_000;

/** The expression, ready to evaluate. */
export function programOf(source: string): ParseResult {
  const known = programs.get(source);
  if (known) return known;
  const program = runtime.parse(source);
  rewrite(program.ast);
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
  const message = (summary ?? messageOf(error)).replace(/dyn<(\w+)>/g, "$1").replace(".__matches(", ".matches(");
  return { message, offset: range?.start ?? 0 };
}
