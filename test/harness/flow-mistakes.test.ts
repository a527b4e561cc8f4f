import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { edited, english, mistakesIn, staged, without } from "../support/flows.ts";
import { scratch } from "../support/scratch.ts";

const [main, draft, goalFile] = [".flow/flow.md", ".flow/flows/draft/README.md", ".flow/task/goal.md"];
const [writer, stagesFile] = [".flow/agents/writer/main.md", ".vera/flows/flow/answer/main.md"];
const inMain = (from, to) => edited(english, main, from, to);
const inBrief = (from, to) => edited(english, draft, from, to);
const inStages = (from, to) => edited(staged(english), stagesFile, from, to);
const second = "## 2. Sign off -> flows/sign-off/\n- Participants: editor";
const check = "- `grep -qx right answer.txt`";

test.each([
  [`${main}:13`, "does not exist", without(english, draft)],
  [`${draft}:1`, "is empty", { ...english, [draft]: "\n" }],
  [`${main}:14`, 'no agent "writter". Did you mean "writer"?', inMain("writer", "writter")],
  [`${main}:14`, 'no agent "../../x"', inMain("writer", "../../x")],
  [`${writer}:3`, '"posture" must be', edited(english, writer, "model: claude-code", "posture: bold")],
  [`${main}:14`, 'write "Participants:', inMain("Participants: writer", "Particpants: writer")],
  [`${main}:14`, 'write "Participants:', inMain("Participants: writer", "Participants writer")],
  [`${main}:15`, "has participants already", inMain("- Input: task/goal.md", "- Agents: editor")],
  [`${main}:15`, "move it to", inMain("- Input: task/goal.md", "- Checks: `make`")],
  [`${main}:18`, "move it to", inMain(second, "\n### Checks\n- make")],
  [`${main}:17`, "on line 13 too", inMain("flows/sign-off/", "flows/draft/")],
  [`${main}:17`, "looks like a step", inMain("-> flows/sign-off/", "")],
  [`${main}:17`, "looks like a step", inMain("-> flows/sign-off/", "- flows/sign-off/")],
  [`${main}:17`, "looks like a step", inMain(second, "## Sign off -> flow/sign-off/")],
  [`${main}:17`, "looks like a step", inMain(second, "**2. Sign off -> flows/sign-off/**")],
  [`${main}:17`, "looks like a step", inMain(second, "2. Sign off -> flows/sign-off/")],
  [`${main}:17`, "as a heading", inMain(second, "##2. Sign off -> flows/sign-off/")],
  [`${main}:17`, "as a heading", inMain(second, "  ## 2. Sign off -> flows/sign-off/")],
  [`${main}:17`, "looks like a step", inMain("2. Sign off -> ", "2签发")],
  [`${main}:18`, "belong to no step", inMain("2. Sign off -> flows/sign-off/", "Sign off")],
  [`${main}:16`, "never ends", inMain("\n## 2", "```\n## 2")],
  [`${main}:16`, "end this comment", inMain("\n## 2. Sign off ->", "<!--\n## Sign off")],
  [`${main}:17`, "cannot name a step", inMain("flows/sign-off/", "flows/../")],
  [`${main}:1`, "has no steps", inMain(/## 1.*/s, "")],
  [`${main}:1`, "has no goal", inMain("# Goal", "# About")],
  [`${main}:7`, "the goal is empty", inMain(/See .*/, "<!-- later -->")],
  [`${main}:9`, "does not exist", without(english, goalFile)],
  [`${goalFile}:1`, "is empty", { ...english, [goalFile]: "# Goal\n\n" }],
  [`${main}:9`, "may hold secrets", { ...inMain(/See .*/, "See ../.ssh/key.txt"), ".ssh/key.txt": "x" }],
  [`${main}:4`, "whole number", inMain("max_retries: 1", "max_retries: -1")],
  [`${main}:3`, 'did you mean "workspace"', inMain("workspace", "workspce")],
  [`${main}:3`, "outside the project", inMain("workspace: ..", "workspace: ../..")],
  [`${main}:3`, "outside the project", inMain("workspace: ..", "workspace: /")],
  [`${main}:3`, "not a plain relative path", inMain("workspace: ..", "workspace: ~/code")],
  [`${main}:5`, "start the file with it", inMain("---", "# Title\n\n---")],
  [`${main}:3`, "may not work", inMain("workspace: ..", "workspace: ../sub/.GIT/hooks")],
  [`${main}:3`, "may not work", inMain("workspace: ..", "workspace: .")],
  [`${main}:3`, "is a file", { ...inMain("workspace: ..", "workspace: ../a"), a: "" }],
  ...["80", "8", "1.5", "-0.8", "120%", "0/0", "high", ""].map((to) => [
    `${draft}:9`,
    "from 0 to 1",
    inBrief("0.8", to),
  ]),
  [`${draft}:5`, "as a heading", inBrief("## Exit", "##Exit")],
  [`${draft}:13`, "reads as prose", inBrief(check, "- All tests pass")],
  [`${draft}:13`, "not clear", inBrief(check, "- Never run `make clean`")],
  [`${draft}:13`, "not clear", inBrief(check, "- test `cat a` = 1")],
  [`${draft}:11`, "has no command", inBrief(check, "npm test")],
  [`${draft}:15`, "not valid shell", inBrief(check, '```\ntrue\necho "a\n```')],
  [`${draft}:14`, "here-document", inBrief(check, "```\nsh <<END\nfalse\nEND\n```")],
  [`${stagesFile}:21`, "sign-off -> draft -> sign-off", inStages(/$/, "  depends_on: [sign-off]")],
  [`${stagesFile}:16`, "cycle, sign-off -> sign-off", inStages("[draft]", "[sign-off]")],
  [`${stagesFile}:16`, 'Did you mean "draft"?', inStages("[draft]", "[drfat]")],
  [`${stagesFile}:16`, 'did you mean "depends_on"', inStages("depends_on", "depend_on")],
  [`${stagesFile}:21`, "on line 13 too", inStages(/$/, "- id: sign-off")],
  [`${stagesFile}:21`, "has no id", inStages(/$/, "- agents: [editor]")],
  [`${stagesFile}:21`, "cannot name a stage", inStages(/$/, "- { id: a, stage: ../a }")],
  [`${stagesFile}:20`, "not valid YAML", inStages("agents: [writer, editor]", "stage: again")],
  [`${stagesFile}:11`, "no list of stages", inStages(/- id.*/s, "")],
  [`${stagesFile}:1`, "has no stages", inStages(/## Stages.*/s, "")],
])("%s: %s", async (place, message, files) => {
  const [mistake, ...others] = await mistakesIn(scratch(files));
  expect([mistake.split(": ")[0], others]).toEqual([place, []]);
  expect(mistake).toContain(message);
});

test("all mistakes come at once, and the catalog does not stand in for a broken agent", async () => {
  const files = { ...without(inMain("editor\n- Input", "nobody\n- Input"), draft), [writer]: "---\nname: A\n---\n" };
  const mistakes = await mistakesIn(scratch(files), { agents: [{ name: "writer", instructions: "Other." }] });
  expect(mistakes.map((line) => line.split(": ")[0])).toEqual([`${writer}:3`, `${main}:13`, `${main}:14`]);
});

test.each([main, draft, writer, goalFile, ".flow", ".flow/flows/draft/output", "out"])(
  "a link from %s out of the project is refused",
  async (path) => {
    const files = inMain("workspace: ..", "workspace: ../out/new");
    const [root, outside] = [scratch(files), scratch(files)];
    rmSync(join(root, path), { recursive: true, force: true });
    mkdirSync(dirname(join(root, path)), { recursive: true });
    symlinkSync(join(outside, path), join(root, path));
    expect(await mistakesIn(root)).toEqual([expect.stringMatching(/^\S+:\d+: .*leads/)]);
  },
);

test.each([">", "- ", "*a ", "[a]("])("a brief that repeats %j without end is refused", async (text) => {
  expect(await mistakesIn(scratch({ ...english, [draft]: `Do it.\n\n${text.repeat(20_000)}a` }))).toEqual([
    expect.stringContaining(`${draft}:3: `),
  ]);
});
