import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { readAgentFile } from "../../src/catalog/agent-file.ts";
import { proseOf, readFrontMatter, scalarOf, yamlOf } from "../../src/catalog/front-matter.ts";
import { readSkillFile } from "../../src/catalog/skill-file.ts";
import { fuzz, textOf } from "../support/fuzz.ts";

const marks = [..."\n\n \t:：#\"'[]{}|>*&!,-?%@`\\é中\u00a0\u200b", "\n  ", ": ", "word", "<example>"];
const keys = ["name", "description", "tools", "disallowedTools", "model", "maxTurns", "posture", "default_pair"];
const settings = [...keys, "triggers", "__proto__"].map((key) => `\n${key}: `);
const values = [
  "</example>",
  "---",
  "\n---\n",
  "Read",
  "level: ",
  "domain: ",
  "null",
  "1e999",
  "*a",
  "&a ",
  "!!binary ",
  "<<: ",
];

test("any front matter is read, or refused with a line of the file", () =>
  fuzz(
    300,
    fc.property(textOf([...marks, ...settings, ...settings, ...values], 30), (head) => {
      const text = `---\n${head}\n---\nBody`;
      const lines = text.split("\n");
      for (const field of readFrontMatter(text).fields) {
        expect(lines[field.line - 1]).toContain(field.label);
        expect([typeof proseOf(field), typeof scalarOf(field)]).toEqual(["string", "string"]);
      }
      for (const { value, remarks } of [readAgentFile(text, "helper"), readSkillFile(text, "helper")]) {
        expect(value === undefined).toBe(remarks.some(({ fatal }) => fatal));
        for (const { line = 1, message } of remarks) {
          expect(lines[line - 1]).toBeDefined();
          expect(message).not.toMatch(/undefined|\[object /);
        }
      }
    }),
  ));

test("what a YAML library writes is read back, and so is the body", () => {
  const word = textOf([...marks, "---", "\n---\n"], 8).map((text) => `a${text}z`);
  const value = fc.oneof(word, fc.array(word, { maxLength: 3 }), fc.record({ inner: word }));
  const style = fc.record({
    defaultStringType: fc.constantFrom("PLAIN", "QUOTE_SINGLE", "QUOTE_DOUBLE", "BLOCK_LITERAL", "BLOCK_FOLDED"),
    defaultKeyType: fc.constantFrom("PLAIN", "QUOTE_DOUBLE"),
    indentSeq: fc.boolean(),
  });
  return fuzz(
    150,
    fc.property(fc.dictionary(fc.constantFrom(...keys), value), style, word, (given, options, body) => {
      fc.pre(Object.keys(given).length > 0);
      const head = stringify(given, options);
      const read = readFrontMatter(`---\n${head}---\n${body}\n`);
      expect(read).toMatchObject({ body, remarks: [] });
      const fields = Object.fromEntries(read.fields.map((field) => [field.label, yamlOf(field)]));
      expect(fields).toEqual(parse(head));
    }),
  );
});
