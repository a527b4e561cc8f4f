// What must hold of every run, whatever was killed. Each function returns its complaints.
import { spawnSync } from "node:child_process";
import { filesAfter } from "./job.mjs";

function repeatedEffects(records) {
  const ended = new Set();
  return records.flatMap(({ type, key }) => {
    if (type !== "begin" && type !== "end") return [];
    if (ended.has(key)) return `effect ${key} ${type === "end" ? "ended twice" : "began again after its end"}`;
    if (type === "end") ended.add(key);
    return [];
  });
}

function wrongFiles({ branch }, ticket, gitRemote) {
  if (!branch) return ["it has no branch"];
  return Object.entries(filesAfter(ticket)).flatMap(([path, expected]) => {
    const { stdout, stderr } = spawnSync("git", ["cat-file", "blob", `refs/heads/${branch}:${path}`], {
      cwd: gitRemote,
      env: { PATH: process.env.PATH },
      encoding: "utf8",
    });
    return stdout === expected ? [] : `${path} on ${branch} is wrong: ${JSON.stringify(stdout || stderr)}`;
  });
}

export function problemsOf({ summary, records, ticket, turns }, gitRemote) {
  const { runId, status, message } = summary;
  const replies = records.filter(({ type, kind }) => type === "end" && kind === "model").length;
  const problems = repeatedEffects(records);
  if (status !== "completed") problems.push(`it is ${status}${message ? `: ${message}` : ""}`);
  else {
    problems.push(...wrongFiles(summary, ticket, gitRemote));
    if (replies !== turns) problems.push(`its journal has ${replies} model replies, not ${turns}`);
  }
  return problems.map((problem) => `Run ${runId}: ${problem}`);
}
