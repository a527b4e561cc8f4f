// Installs and builds whatever is missing or stale, so that `npm start` and `npm test` work in a fresh clone.
// It runs before any dependency exists, and keeps standard output free for the command that follows.
import { spawnSync } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";

const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

function npm(...args) {
  const { status } = spawnSync("npm", args, { stdio: ["ignore", 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

const installed = process.argv.includes("--installed");
if (!installed && modified("node_modules/.package-lock.json") < modified("package-lock.json")) {
  npm("ci", "--include=dev", "--no-audit", "--no-fund", "--loglevel=error");
}

const filesIn = (folder) => readdirSync(folder, { recursive: true }).map((path) => join(folder, path));
const sources = ["src", "examples/sdk-reviewer", "scripts/build"].flatMap(filesIn);
const inputs = [...sources, "package.json", "package-lock.json", "tsdown.config.ts"];
const built = Math.min(...["dist/cli.js", "dist/dashboard/main.js", "dist/dashboard/index.html"].map(modified));
if (built < Math.max(...inputs.map(modified))) npm("run", "-s", "build", "--", "--logLevel", "error");
