// What the conformance, smoke, soak and end-to-end scripts share: scratch projects, commands and a report.
import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const checkout = fileURLToPath(new URL("../..", import.meta.url));
export const builtCommand = join(checkout, "dist/cli.js");

export function writeFiles(root, files = {}) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
}

/** Gives `work` a project folder, and an environment that has only PATH and a home of its own with `config`. */
export async function inScratch({ files, config, under = tmpdir() }, work) {
  const root = realpathSync(mkdtempSync(join(under, "vera-scratch-")));
  const [cwd, home] = [join(root, "project"), join(root, "home")];
  try {
    mkdirSync(cwd);
    writeFiles(cwd, files);
    writeFiles(home, {
      ".vera/config.json": JSON.stringify({ sandbox: "off", ...config }),
      ".gitconfig": "[user]\nname = Test\nemail = test@example.invalid\n",
    });
    return await work({ root, cwd, env: { PATH: process.env.PATH, HOME: home } });
  } finally {
    rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** Resolves whatever the exit code. `json` is the output, if that is JSON. */
export function execute(program, args, { cwd, env }) {
  return new Promise((resolve) => {
    const child = execFile(program, args, { cwd, env, timeout: 600_000 }, (error, stdout, stderr) => {
      const code = error ? (error.code ?? error.signal) : 0;
      try {
        resolve({ code, stdout, stderr, json: JSON.parse(stdout) });
      } catch {
        resolve({ code, stdout, stderr });
      }
    });
    child.stdin.end();
  });
}

/** Runs `[name, check]` pairs, prints a line for each, and sets the exit code. */
export async function runChecks(checks, { atOnce = 1 } = {}) {
  const began = performance.now();
  const queue = checks.values();
  let failed = 0;
  async function take() {
    for (const [name, check] of queue) {
      try {
        await check();
        console.log(`ok    ${name}`);
      } catch (error) {
        failed++;
        console.log(`FAIL  ${name}\n${error.message.replace(/^/gm, "      ")}`);
      }
    }
  }
  await Promise.all(Array.from({ length: atOnce }, take));
  const seconds = ((performance.now() - began) / 1000).toFixed(1);
  console.log(`\n${checks.length - failed} passed and ${failed} failed, in ${seconds} s.`);
  if (failed > 0 || checks.length === 0) process.exitCode = 1;
}
