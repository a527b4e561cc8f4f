import { readFlow } from "../../src/harness/flows/read-flow.ts";
import { scratch } from "./scratch.ts";

/** One flow of two steps, in each layout and language. */

const agent = (title, instructions) =>
  `---\nname: ${title}\nmodel: claude-code\nadapter: claude-code\n---\n\n${instructions}\n`;

export const english = {
  ".flow/flow.md": `---
name: answer
workspace: ..
max_retries: 1
---

# Goal

See [task/goal.md](task/goal.md)

# Steps

## 1. Write-up -> flows/draft/
- Participants: writer, editor
- Input: task/goal.md

## 2. Sign off -> flows/sign-off/
- Participants: editor
`,
  ".flow/task/goal.md": "Make answer.txt right\n",
  ".flow/flows/draft/README.md":
    "# Draft\n\nCorrect the answer.\n\n## Exit Criteria\n\n- It is right\n- It is short\n- Minimum score: 0.8\n\n## Checks\n\n- `grep -qx right answer.txt`\n",
  ".flow/flows/sign-off/README.md": "Read it once more.\n\n## Exit Criteria\n\n- It was read\n",
  ".flow/agents/writer/main.md": agent("Lead Writer", "You write."),
  ".flow/agents/editor/main.md": agent("Editor", "You edit."),
};

export const chinese = {
  ".flow/flow.md": `---
name: 改答案
workspace: ..
max_retries: 1
---

# 目标

参考 task/goal.md

# 步骤

## 1．起草 → flows/draft/
- 参与：writer、editor
- 输入：task/goal.md
- 准出：参考 flows/draft/README.md

## 2、签发 → flows/sign-off/
- 参与: editor
`,
  ".flow/task/goal.md": "把 answer.txt 改对\n",
  ".flow/flows/draft/README.md":
    "# 起草\n\n改正答案。\n\n## 准出标准\n\n- 答案正确\n- 答案简短\n- 最低得分：０．８\n\n## Checks\n\n- grep -qx right answer.txt\n",
  ".flow/flows/sign-off/README.md": "再读一遍。\n\n## 准出标准\n\n- 已经读过\n",
  ".flow/agents/writer/main.md": agent("撰稿人", "你负责写。"),
  ".flow/agents/editor/main.md": agent("编辑", "你负责改。"),
};

const stages = `## Stages

- id: sign-off
  stage: sign-off
  agents: [editor]
  depends_on: [draft]

- id: draft
  stage: draft
  agents: [writer, editor]
`;

/** The same flow in the later layout, with its stages listed out of order. */
export function staged({ ".flow/flow.md": main, ...others }) {
  const moved = Object.entries(others).map(([path, text]) => [
    path.replace(/^\.flow\/flows\/(.+)\/README/, ".flow/stages/$1/main").replace(".flow", ".vera/flows"),
    text,
  ]);
  const head = main.replace("workspace: ..", "workspace: ../..").replace(/# (Steps|步骤).*/s, "");
  return { ...Object.fromEntries(moved), ".vera/flows/flow/answer/main.md": head + stages };
}

/** `files` with a piece of one file's text replaced. */
export function edited(files, path, from, to) {
  const text = files[path].replace(from, () => to);
  if (text === files[path]) throw new Error(`${path} does not hold ${from}`);
  return { ...files, [path]: text };
}

export const without = (files, path) => Object.fromEntries(Object.entries(files).filter(([name]) => name !== path));

export const readIn = (dir, more = {}) => readFlow({ dir, env: { HOME: "/nonexistent" }, agents: [], ...more });

export const read = (files, more = {}) => readIn(scratch(files), more);

/** The lines of a flow's refusal, with paths relative to the project. */
export async function mistakesIn(dir, more = {}) {
  const error = await readIn(dir, more).then(
    () => new Error("The flow was accepted."),
    (error) => error,
  );
  if (error.code !== "bad_flow") throw error;
  return error.message.replaceAll(`${dir}/`, "").split("\n").slice(1);
}
