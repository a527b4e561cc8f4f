import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { checkout } from "./workflows/scratch.mjs";

/** A generated file's text as the linter wants it. */
export const formatted = (file, input) =>
  execFileSync(join(checkout, "node_modules/.bin/biome"), ["format", `--stdin-file-path=${file}`], {
    cwd: checkout,
    encoding: "utf8",
    input,
  });
