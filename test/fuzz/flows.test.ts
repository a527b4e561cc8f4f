import * as fc from "fast-check";
import { expect, test } from "vitest";
import { readFrontMatter } from "../../src/catalog/front-matter.ts";
import { chinese, english, mistakesIn, readIn, staged } from "../support/flows.ts";
import { fuzz, textOf } from "../support/fuzz.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

const [main, stagesFile] = [".flow/flow.md", ".vera/flows/flow/answer/main.md"];

test("a damaged flow gives a sound flow or mistakes with their places, and never loses a step", async () => {
  const pieces = [
    ..."#`*-:：[]{}&!|>\"'\t\n \\/",
    "```",
    "<!--",
    "---\n",
    "../",
    "\n  ",
    "\n## 3. ",
    "\n- id: ",
    "\ud800",
  ];
  const damage = fc.tuple(fc.nat(), fc.nat(), fc.nat(12), fc.constantFrom("", ...pieces));
  const flows = [english, chinese, staged(english), staged(chinese)].map((files) => ({ files, root: scratch(files) }));
  const outcomes = new Set();
  await fuzz(
    100,
    fc.asyncProperty(fc.nat(3), fc.array(fc.noBias(damage), { minLength: 1, maxLength: 3 }), async (which, damages) => {
      const { root, files: sound } = flows[which];
      const files = { ...sound };
      const first = which < 2 ? main : stagesFile;
      const paths = [first, first, first, ...Object.keys(files)];
      for (const [file, offset, cut, piece] of damages) {
        const path = paths[file % paths.length];
        const at = offset % (files[path].length + 1);
        files[path] = files[path].slice(0, at) + piece + files[path].slice(at + cut);
      }
      writeFiles(root, files);
      const result = await readIn(root).catch(() => undefined);
      outcomes.add(result === undefined);
      if (!result) {
        const mistakes = await mistakesIn(root);
        expect(mistakes).not.toEqual([]);
        for (const mistake of mistakes) expect(mistake).toMatch(/^\.(flow|vera)\/\S+\.md:[1-9]\d*: \S/);
        return;
      }
      const { steps, agents, goal, workspace } = result.flow;
      expect([goal.trim() !== "", workspace.startsWith(root)]).toEqual([true, true]);
      const { body } = readFrontMatter(files[first]);
      const listed = which < 2 ? body.match(/^## \d+[.．、]/gm) : body.replace(/.*## Stages/s, "").match(/^- id:/gm);
      expect(steps.length).toBeGreaterThanOrEqual(listed?.length ?? 1);
      for (const [at, step] of steps.entries()) {
        expect(step.criteria).not.toEqual([]);
        expect(steps.slice(0, at).map(({ id }) => id)).toEqual(expect.arrayContaining(step.dependsOn));
        expect(agents.map(({ name }) => name)).toEqual(expect.arrayContaining(step.agents));
      }
    }),
  );
  expect(outcomes.size).toBe(2);
});

test("criteria and checks are read as they were written, in any style of list and line ending", () => {
  const root = scratch(english);
  const criterion = textOf([..."ab é中:#-,.()'\"/>|&1"], 10).map((text) => `It is${text}so`);
  const check = textOf([..."ab *_$'\"\\<>|&;#[]()~!", "<!--", "-->"], 10).map((text) => `test${text}x`);
  const some = (item) => fc.uniqueArray(item, { minLength: 1, maxLength: 3 });
  const style = fc.tuple(fc.constantFrom("-", "*", "+", "1.", "- [ ]"), fc.constantFrom("\n", "\r\n"), fc.boolean());
  return fuzz(
    30,
    fc.asyncProperty(some(criterion), some(check), style, async (criteria, checks, [bullet, ending, isLoose]) => {
      const list = (items) => items.map((item) => `${bullet} ${item}`).join(isLoose ? "\n\n" : "\n");
      const brief = `Do it.\n\n## Exit Criteria\n${list(criteria)}\n\n## Checks\n${list(checks.map((line) => `\`${line}\``))}\n`;
      writeFiles(root, { ".flow/flows/draft/README.md": brief.replaceAll("\n", ending) });
      const [step] = (await readIn(root)).flow.steps;
      expect([step.criteria.map(({ text }) => text), step.checks]).toEqual([criteria, checks]);
    }),
  );
});
