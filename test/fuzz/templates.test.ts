// biome-ignore-all lint/suspicious/noTemplateCurlyInString: workflow templates
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { ExpressionError, Facts } from "../../src/workflow/expressions/facts.ts";
import { partsOf } from "../../src/workflow/expressions/template.ts";
import { fuzz, textOf } from "../support/fuzz.ts";
import { compiled, outcomeOf } from "../workflow/compile-support.ts";

const marks = [..."${}'\"\\\n é😀", "${{", "}}", "'''", '"""', "$&"];
const words = [
  ..."()[].,?:+-*/%!<1",
  "==",
  "&&",
  "inputs.data",
  "inputs",
  "steps",
  "run.id",
  "null",
  "1.5",
  "1u",
  "'a'",
];
const calls = ["has(", "size(", "toJson(", "fromJson(", "int(", "string(", ".map(x, x)", ".matches(", "b'a'", "{'a': "];

const workflow = (output) => `inputs: { data: {} }\nsteps:\n  end: { type: done, output: ${JSON.stringify(output)} }`;
const all = compiled(workflow(""));
const render = (template, data) => new Facts(all[0], all, { data }, { id: "r1" }).text(template);

test("the parts of any template are the template, each at its offset", () =>
  fuzz(
    500,
    fc.property(textOf(marks), (template) => {
      const parts = partsOf(template);
      const spelled = (part) => (typeof part === "string" ? part : `\${{${part.source}${part.closed ? "}}" : ""}`);
      expect(parts.map(spelled).join("")).toBe(template);
      for (const part of parts) {
        if (typeof part === "string") expect(part).not.toContain("${{");
        else expect(template.startsWith(part.source, part.offset)).toBe(true);
      }
    }),
  ));

test("a value or a quoted string arrives as it is, and is never expanded again", () =>
  fuzz(
    200,
    fc.property(textOf([...marks, "${{ run.id }}"]), (text) => {
      expect(render("<${{ inputs.data }}|${{ inputs.data }}>", text)).toBe(`<${text}|${text}>`);
      expect(render(`<\${{ ${JSON.stringify(text)} }}>`, null)).toBe(`<${text}>`);
    }),
  ));

test("any expression is refused with its place, or gives text or an error of Vera's own", async () => {
  const outcomes = new Set();
  const expression = fc.oneof(textOf([...words, ...calls, ...marks], 6), textOf([...words, ...calls, ")", ")"], 3));
  await fuzz(
    300,
    fc.property(expression, fc.jsonValue({ maxDepth: 2 }), (source, data) => {
      const template = `a\${{ ${source} }}`;
      const { mistakes } = outcomeOf(workflow(template));
      outcomes.add(mistakes.length > 0);
      for (const { line, message } of mistakes) {
        expect(line).toBe(3);
        expect(message).not.toMatch(/Cannot read prop|is not a function|\[object /);
      }
      if (mistakes.length > 0) return;
      try {
        expect(render(template, data)).toMatch(/^a(?!\[object )/);
      } catch (error) {
        if (!(error instanceof ExpressionError)) throw error;
      }
    }),
  );
  expect(outcomes.size).toBe(2);
});
