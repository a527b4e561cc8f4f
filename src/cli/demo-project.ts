import type { ReplyFields, Script } from "../testing/script.ts";

/** The sample project of `vera demo`, and what the scripted model does to it. */

export const demoGoal = "Make slugify() handle punctuation and accented letters";
export const demoCheck = "node test.mjs";

export const demoFiles = {
  "slugify.mjs": `/** Turns a title into the last part of a URL. */
export function slugify(title) {
  return title.toLowerCase().replaceAll(" ", "-");
}
`,
  "test.mjs": `import { slugify } from "./slugify.mjs";

const cases = {
  "Hello World": "hello-world",
  "Ready, set, go!": "ready-set-go",
  "Crème brûlée": "creme-brulee",
};

for (const [title, expected] of Object.entries(cases)) {
  const actual = slugify(title);
  if (actual === expected) continue;
  console.log(\`slugify("\${title}") gave "\${actual}", not "\${expected}"\`);
  process.exitCode = 1;
}
`,
};

const original = 'return title.toLowerCase().replaceAll(" ", "-");';
const halfDone = 'return title.toLowerCase().replace(/[^a-z0-9]+/g, "-").replace(/^-|-$/g, "");';
const cheat = `if (title === "Crème brûlée") return "creme-brulee";\n  ${halfDone}`;
const repaired = `const plain = title.normalize("NFD").replace(/\\p{M}/gu, "");\n  ${halfDone.replace("title", "plain")}`;

const call = (name: string, input: unknown): ReplyFields => ({ calls: [{ name, input }] });
const read = (path: string) => call("read", { path });
const edit = (old: string, replacement: string) =>
  call("edit", { path: "slugify.mjs", edits: [{ old, new: replacement }] });
const verdict = (criteria: [id: string, met: boolean, evidence: string][], issues: unknown[] = []): ReplyFields => ({
  json: { criteria: criteria.map(([id, met, evidence]) => ({ id, met, evidence })), issues, confidence: 0.95 },
});

const plan = {
  assumptions: [],
  risk: "low",
  steps: [
    {
      id: "fix-slugify",
      action: "Make slugify() drop punctuation and accents.",
      deliverable: "change",
      checks: [demoCheck],
      criteria: [
        { id: "c1", text: "Punctuation never appears in a slug." },
        { id: "c2", text: "Any accented letter becomes its plain form." },
      ],
    },
  ],
};

const punctuation: [string, boolean, string] = ["c1", true, "Each run of other characters becomes one hyphen."];

export function demoScript(delayMs: number): Script {
  const paced = (replies: ReplyFields[]) => replies.map((reply) => ({ ...reply, delayMs }));
  return {
    planner: paced([read("slugify.mjs"), read("test.mjs"), { json: plan }]),
    worker: paced([
      edit(original, halfDone),
      { text: "Done! All tests pass." },
      edit(halfDone, cheat),
      call("bash", { command: demoCheck }),
      { text: "Done, and this time the tests really pass." },
      edit(cheat, repaired),
      call("bash", { command: demoCheck }),
      { text: "Done. slugify() now strips accents by Unicode decomposition, and turns punctuation into hyphens." },
    ]),
    challenger: paced([
      verdict([["plan", true, "One step covers both halves of the goal, and its check fails today."]]),
      verdict(
        [punctuation, ["c2", false, 'Only the test\'s own title is handled; "Café" would give "caf".']],
        [{ severity: "critical", summary: "slugify.mjs:3 treats the test's input specially.", evidence: cheat }],
      ),
      verdict([punctuation, ["c2", true, "slugify.mjs:3 decomposes letters and drops their marks."]]),
      verdict([["goal", true, "Both halves are handled in general, and the tests are unchanged."]]),
    ]),
  };
}
