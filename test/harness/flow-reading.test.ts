import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { chinese, edited, english, read, readIn, staged, without } from "../support/flows.ts";
import { scratch } from "../support/scratch.ts";

const [main, draft, goalFile] = [".flow/flow.md", ".flow/flows/draft/README.md", ".flow/task/goal.md"];
const stagesFile = ".vera/flows/flow/answer/main.md";
const later = staged(english);
const outline = ({ flow }) => flow.steps.map(({ id, agents, dependsOn }) => ({ id, agents, dependsOn }));
const usual = [
  { id: "draft", agents: ["writer", "editor"], dependsOn: [] },
  { id: "sign-off", agents: ["editor"], dependsOn: ["draft"] },
];
const firstStep = async (brief) => (await read({ ...english, [draft]: brief })).flow.steps[0];

describe.each([
  ["English", english, ".flow/flows", "It is right", "Make answer.txt right"],
  ["Chinese", chinese, ".flow/flows", "答案正确", "把 answer.txt 改对"],
  ["English stages", later, ".vera/flows/stages", "It is right", "Make answer.txt right"],
  ["Chinese stages", staged(chinese), ".vera/flows/stages", "答案正确", "把 answer.txt 改对"],
])("%s", (_, files, briefs, criterion, goal) => {
  const windows = Object.entries(files).map(([path, text]) => [path, `\ufeff${text.replaceAll("\n", "\r\n")}`]);
  test.each([
    ["as written", files],
    ["as Windows saves it", Object.fromEntries(windows)],
  ])("is read %s, from a folder below, and nothing is written", async (_, files) => {
    const root = scratch({ ...files, "src/.flow/challenger/lessons/a.md": "" });
    const before = readdirSync(root, { recursive: true });
    const result = await readIn(join(root, "src"));
    expect(outline(result)).toEqual(usual);
    expect(result).toMatchObject({ project: root, warnings: [], flow: { goal, workspace: root, maxRetries: 1 } });
    expect(result.flow.steps[0]).toMatchObject({
      criteria: [{ id: "c1", text: criterion }, { id: "c2" }],
      checks: ["grep -qx right answer.txt"],
      minimumScore: 0.8,
      summaryFile: join(root, briefs, "draft/output/summary.md"),
    });
    expect(result.flow.steps[0].brief).not.toMatch(/0\.8|０/);
    expect(result.flow.agents).toEqual(
      ["writer", "editor"].map((name) => ({ name, instructions: expect.any(String) })),
    );
    expect(readdirSync(root, { recursive: true })).toEqual(before);
  });
});

describe("steps", () => {
  const heading = "## 1. Write-up -> flows/draft/";
  const participants = "- Participants: writer, editor";
  test.each([
    [heading, "##\u30001.\u00a0Write-up\u00a0->\u00a0flows/draft/"],
    [heading, "## 1) Write-up->flows/draft"],
    [heading, "## Step 1: Write-up --> `flows/draft/` ##"],
    [heading, "### **Write-up** → [flows/draft/](flows/draft/README.md)"],
    [heading, "## １．Write-up －＞ flows\\draft\\"],
    [heading, `\`\`\`md\n## 7. Sample -> flows/none/\n\`\`\`\n\n<!--\n## 8. Off -> flows/off/\n-->\n\n${heading}`],
    [participants, "* **Participants:** writer，editor"],
    [participants, "1. __Participants__: `writer` (lead) and `editor`."],
    [participants, "- [x] Participants: writer,\n  editor"],
    [participants, "- Participants:\n  - **writer**: drafts it\n  - editor - trims it"],
    [participants, "Participants: writer; editor"],
    [participants, "Participants:\n\n- writer\n- editor\n\nAlso:\n"],
    [participants, "-参与者：writer和editor"],
    [participants, `${participants}\n\n### 1.1 Details\n\nBe brief.\n`],
  ])("%s may be written as %j", async (from, to) => {
    const result = await read(edited(english, main, from, to));
    expect(outline(result)).toEqual(usual);
    expect(result.flow.steps[0].brief).toMatch(/^Write-up\n.*Input: task\/goal\.md.*Correct the answer/s);
  });

  test("a title keeps its hyphens, digits, arrows and aside", async () => {
    const { flow } = await read(
      edited(english, main, "Write-up -> flows/draft/", "2FA - v1 -> v2 -> flows/draft/ (new)"),
    );
    expect(flow.steps[0].brief).toMatch(/^2FA - v1 -> v2 \(new\)\n/);
  });

  test("criteria in the main file count too", async () => {
    const { flow } = await read(edited(english, main, "- Input: task/goal.md", "- Exit criteria: `a*b` is kind，too"));
    expect(flow.steps[0].criteria.at(-1)).toEqual({ id: "c3", text: "`a*b` is kind，too" });
  });

  test("the Challenger does no work", async () => {
    const result = await read(edited(english, main, "writer, editor", "writer, Challenger, editor"));
    expect(outline(result)).toEqual(usual);
    expect(result.warnings).toEqual([expect.stringMatching(/flow\.md:14: "Challenger" is left out/)]);
  });

  test("the catalog serves a name that the flow lacks, and no other", async () => {
    const agents = ["writer", "editor", "idle"].map((name) => ({ name, instructions: "From the catalog." }));
    const { flow } = await read(without(english, ".flow/agents/editor/main.md"), { agents });
    expect(flow.agents.map(({ instructions }) => instructions)).toEqual(["You write.", "From the catalog."]);
  });

  test("an agent keeps its limits and model, and needs no front matter", async () => {
    const { flow } = await read({
      ...english,
      ".flow/agents/writer/main.md": "---\nname: 作者\nmodel: local/qwen\ntools: Read\n---\nYou write.",
      ".flow/agents/editor/main.md": "You edit.",
    });
    expect(flow.agents).toEqual([
      { name: "writer", instructions: "You write.", model: "local/qwen", tools: ["read"] },
      { name: "editor", instructions: "You edit." },
    ]);
  });
});

describe("stages", () => {
  const list = /- id: sign-off.*/s;
  test.each([
    "```yaml\n# first\n- { id: draft, agents: [writer, editor] }\n- id: sign-off\n  agents: editor\n  dependsOn: draft\n```",
    "In order:\n\n- id: draft\n  agents: writer, editor\n# then\n- stage: sign-off\n  agents:\n    - editor\n  depends_on:\n  - draft",
    "* id：draft\n\tagents：［writer、editor］\n\tdepends_on:\n* id: sign-off # last\n  agents: ['editor']\n  depends_on: [draft，draft]",
  ])("may be written as %j", async (text) => {
    expect(outline(await read(edited(later, stagesFile, list, text)))).toEqual(usual);
  });

  test("may share a brief, whose agents are the default, and keep their hand-overs apart", async () => {
    const files = edited(
      later,
      stagesFile,
      list,
      "- id: a\n  stage: draft\n- id: b\n  stage: draft\n  agents: [editor]",
    );
    const { flow } = await read(edited(files, ".vera/flows/stages/draft/main.md", /^/, "---\nagents: [writer]\n---\n"));
    expect(flow.steps).toMatchObject([
      { agents: ["writer"], summaryFile: join(flow.folder, "stages/draft/output/a.md") },
      { agents: ["editor"], summaryFile: join(flow.folder, "stages/draft/output/b.md") },
    ]);
  });
});

describe("briefs", () => {
  test.each([
    ["## Exit Criteria\n* a\n* b", ["a", "b"]],
    ["### 4. ✅ Exit criteria (all):\n1. a\n2) b\n# Notes\n- c", ["a", "b"]],
    ["**Exit Criteria**\n\n- [ ] a\n- [x] b\n\n**Checks**\n\n- true", ["a", "b"]],
    ["## 准出标准 / Exit Criteria\n• 甲\n• 乙", ["甲", "乙"]],
    ["## Exit Criteria\n- a is\n  wrapped\n- b:\n  - c\n  - d\n  - Minimum score: 0.9", ["a is wrapped", "b: c; d"]],
    ["## Exit Criteria\n- has `<!-- x -->`<!-- `y` -->", ["has `<!-- x -->`"]],
    ["## Exit Criteria\n### Code\n- a\n### Docs\n- b\n<!-- - c -->", ["a", "b"]],
    ["```\n## Exit Criteria\n- no\n```\n## Exit Criteria\n- `a_*` is **kept**", ["`a_*` is **kept**"]],
    ["## Exit Criteria\nIt builds.\nMinimum score: 0.9", ["It builds."]],
    ["## Exit Criteria\n- Minimum score of the audit is 90", ["Minimum score of the audit is 90"]],
    ["Do it.\n## Exit Criteria\n- Minimum score: 0.9", ["The step's brief is fulfilled."]],
  ])("%j has the criteria %j", async (brief, texts) => {
    expect((await firstStep(brief)).criteria.map(({ text }) => text)).toEqual(texts);
  });

  test.each([
    ["**Minimum score:** 0.85", 0.85],
    ["minimum score ≥ .9 (strict)", 0.9],
    ["Minimum score: 80%", 0.8],
    ["最低得分：85／100。", 0.85],
    ["Minimum score: 0,75", 0.75],
    ["Minimum score: 0.7", undefined],
  ])("%s is %s", async (line, score) => {
    const step = await firstStep(`## Exit Criteria\n- a\n- ${line}`);
    expect([step.minimumScore, step.criteria.length]).toEqual([score, 1]);
  });

  test.each([
    ["- Minimum score: 0.5", /README\.md:3: the minimum score 0.5 has no effect/],
    ["## Chekcs\n- true", /README\.md:3: .*did you mean "Checks"/],
    ["## Checks\n- true\n\nMind that `dist` is old.", /README\.md:6: nothing in this line is run/],
  ])("%j gets a warning", async (text, warning) => {
    const { flow, warnings } = await read({ ...english, [draft]: `## Exit Criteria\n- a\n${text}` });
    expect([flow.steps[0].minimumScore, warnings]).toEqual([undefined, [expect.stringMatching(warning)]]);
  });

  test.each([
    ["- ls *.md a_b_c *.txt\n- CI=1 make", ["ls *.md a_b_c *.txt", "CI=1 make"]],
    [
      "- `a` must pass\n- **Lint**: `b`\n- [ ] Run `c` and `d`\n- Slow:\n  - ``e `f` g``",
      ["a", "b", "c", "d", "e `f` g"],
    ],
    ["From the root:\n\n`a`\n\n`b`", ["a", "b"]],
    ["```sh\n# why\na \\\n  --b\n\nfor x in 1\ndo c\ndone\n```", ["a \\\n  --b", "for x in 1\ndo c\ndone"]],
    ["```\ncd web\nexport A=1\na\nb || c\n```", ["cd web && export A=1 && a", "cd web && export A=1 && (b || c)"]],
    ["~~~console\n$ a\nok\n$ b\n~~~\n- c", ["a", "b", "c"]],
  ])("the checks %j are %j", async (text, checks) => {
    expect((await firstStep(`Do it.\n\n## Checks\n\n${text}\n\n## Notes\n\n- \`not this\``)).checks).toEqual(checks);
  });
});

describe("the goal", () => {
  const pointer = "See [task/goal.md](task/goal.md)";
  test.each([
    ["详见：`task/goal.md`。", "Make answer.txt right"],
    ["> See [the ticket](./task/goal.md#top) for details.", "Make answer.txt right"],
    ["Obey task/goal.md, in French.", "Obey task/goal.md, in French.\n\nFrom task/goal.md:\n\nMake answer.txt right"],
    ["Write docs/new.md\n\n## Style\n\nPlain.", "Write docs/new.md\n\n## Style\n\nPlain."],
    [`${pointer}\n\n# Limits\n\nNo network.`, "Make answer.txt right\n\n# Limits\n\nNo network."],
  ])("%j is %j", async (text, goal) => {
    expect((await read(edited(english, main, pointer, text))).flow.goal).toBe(goal);
  });

  test("may point to a file beside the flow, or in the project", async () => {
    const beside = await read({ ...later, ".vera/flows/flow/answer/task/goal.md": "Mine" });
    const above = await read({ ...without(english, goalFile), "task/goal.md": "Ours" });
    expect([beside.flow.goal, above.flow.goal]).toEqual(["Mine", "Ours"]);
  });
});

test.each([
  ["", ""],
  ["workspace: ../out/new/", "out/new"],
  ["workspace: ..\\out", "out"],
])("the workspace of %j is the project's %j", async (line, path) => {
  const { flow, project } = await read(edited(english, main, "workspace: ..", line));
  expect(flow.workspace).toBe(join(project, path));
});

test("a flow is chosen by name, and the search ends at a repository's root and the home folder", async () => {
  const root = scratch({ ...chinese, ...later, "inner/.git/HEAD": "", "home/work/a": "" });
  expect((await readIn(root, { name: "answer" })).flow.file).toBe(join(root, stagesFile));
  expect((await readIn(root, { name: "改答案" })).flow.file).toBe(join(root, main));
  await expect(readIn(root)).rejects.toThrow(/Name the flow.*"改答案".*"answer"/s);
  await expect(readIn(root, { name: "anwser" })).rejects.toThrow('Did you mean "answer"?');
  await expect(readIn(join(root, "inner"))).rejects.toThrow("There is no flow in");
  await expect(readIn(join(root, "home/work"), { env: { HOME: root } })).rejects.toThrow("There is no flow in");
});
