import { typeOf } from "./cel.ts";
import { bool, double, dyn, int, listOf, type Shape, string } from "./shape.ts";

/** By the name of a type in CEL or in JavaScript. */
export const scalars: Record<string, Shape> = { string, bool, int, double, bigint: int, number: double, boolean: bool };
const samples = { dyn: "dyn(0)", null: "null", string: "''", int: "0", double: "0.0", bool: "true" };

/** CEL for some value of that shape. The library is asked about operators and functions with these in place of data. */
export function sampleOf(shape: Shape): string {
  if (shape.kind === "map") return "{'': dyn(0)}";
  if (!("of" in shape)) return samples[shape.kind];
  return shape.kind === "list" ? `[${sampleOf(shape.of)}]` : "optional.of(dyn(0))";
}

export function resultOf(sample: string): Shape | undefined {
  const type = typeOf(sample);
  return type === "list<string>" ? listOf(string) : type === undefined ? undefined : (scalars[type] ?? dyn);
}
