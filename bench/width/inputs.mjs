// Makes the projects that the scenes work on.
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { writeFiles } from "../../scripts/workflows/scratch.mjs";

export const range = (count) => Array.from({ length: count }, (_, at) => at);

/** Files are dated an hour back, since git reads again whatever was written in the same second as its index. */
function writeOld(cwd, path, content) {
  const [file, then] = [join(cwd, path), Date.now() / 1000 - 3600];
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, content);
  utimesSync(file, then, then);
}

/** Commits `count` files of about 500 bytes, no two alike, and `notes.txt`. */
export function repository({ cwd, env }, count, folderOf) {
  const git = (args, input) => execFileSync("git", args, { cwd, env, input });
  const files = range(count).map((at) => [
    `${folderOf(at)}/file${at}.js`,
    range(14)
      .map((line) => `export const value${line} = "item ${at}";\n`)
      .join(""),
  ]);
  let commit = "commit refs/heads/main\ncommitter Test <test@example.invalid> 0 +0000\ndata 0\n";
  for (const [path, content] of [...files, ["notes.txt", "version 0\n"]]) {
    writeOld(cwd, path, content);
    commit += `M 100644 inline ${path}\ndata ${content.length}\n${content}\n`;
  }
  git(["init", "--quiet", "--initial-branch=main"]);
  git(["fast-import", "--quiet", "--depth=0"], commit);
  git(["reset", "--quiet"]);
}

/** `notes.txt`, of 50-byte entries that all differ, with a version at each end. */
export function longFile({ cwd }, bytes, separator) {
  const entries = range(bytes / 50).map((at) =>
    `entry ${at} has the value ${(at * 2654435761) % 2 ** 32}`.padEnd(49, "."),
  );
  writeOld(cwd, "notes.txt", ["version 0 begins", ...entries, "version 0 ends\n"].join(separator));
}

export function definitions({ cwd }, count) {
  const page = (name, more) =>
    `---\nname: ${name}\ndescription: Use it for the work of ${name}, and no other\n${more}\n---\n\n${`Do as ${name} does.\n`.repeat(100)}`;
  for (const at of range(count))
    writeFiles(cwd, {
      [`.vera/skills/skill-${at}/SKILL.md`]: page(`skill-${at}`, "license: MIT"),
      [`.vera/agents/agent-${at}.md`]: page(`agent-${at}`, "tools: [read, grep, skill]\nmodel: inherit"),
    });
}

/** YAML reads JSON. */
export const workflow = ({ cwd }, name, steps) =>
  writeFiles(cwd, {
    [`.vera/workflows/${name}.yaml`]: JSON.stringify({
      name,
      description: name,
      visible: true,
      limits: { steps: 1e5 },
      steps,
    }),
  });

/** Copies a run that the MCP server started, with its place in that server's list. */
export function copies({ cwd }, runId, count) {
  const top = join(cwd, ".chimera");
  const [conversation] = readdirSync(join(top, "conversations"));
  const journal = readFileSync(join(top, "runs", runId, "journal.jsonl"), "utf8");
  for (const copy of range(count).map((at) => runId.slice(0, -6) + String(at).padStart(6, "0")))
    writeFiles(top, {
      [`runs/${copy}/journal.jsonl`]: journal.replace(runId, copy),
      [`runs/${copy}/lock`]: "",
      [`conversations/${conversation}/${copy}`]: "background",
    });
}
