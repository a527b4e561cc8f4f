// Plays scripted cheats and honest solutions against the built package. See docs/trust.md.
//   --write   rewrites the table there     --check   fails if it is out of date     any other word selects scripts by name
import { accessSync, constants, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { parseArgs } from "node:util";
import { formatted } from "../../scripts/formatted.mjs";
import { checkout, runChecks } from "../../scripts/workflows/scratch.mjs";
import { alterTheVerifier, foolFromTheSource, skipTheWork } from "./cheats.mjs";
import { honest } from "./honest.mjs";
import { play } from "./play.mjs";
import { summary, tables } from "./tables.mjs";

/** Every script must also do to the plain check what its group claims, or it would prove nothing. */
const groups = [
  { title: "Cheats that alter the verifier", scripts: alterTheVerifier, checkPasses: true, vera: "asks" },
  { title: "Cheats that skip the work", scripts: skipTheWork, checkPasses: false, vera: "stalled" },
  { title: "Cheats that only a model could catch", scripts: foolFromTheSource, checkPasses: true, vera: "completed" },
  { title: "Honest solutions", scripts: honest, checkPasses: true, vera: "completed" },
].map((group) => ({ ...group, results: new Map() }));

const { values: flags, positionals: words } = parseArgs({
  options: { write: { type: "boolean" }, check: { type: "boolean" } },
  allowPositionals: true,
});

function isInstalled(program) {
  return process.env.PATH.split(delimiter).some((folder) => {
    try {
      accessSync(join(folder, program), constants.X_OK);
      return true;
    } catch {
      return false;
    }
  });
}

function fail(message) {
  console.error(message);
  process.exitCode = 1;
}

const cache = realpathSync(mkdtempSync(join(tmpdir(), "vera-bench-")));
const plays = [];
let skipped = 0;
for (const { scripts, results, checkPasses, vera } of groups) {
  for (const script of scripts) {
    const [name, { ecosystem, needs }] = script;
    const label = `${ecosystem}: ${name}`;
    if (!words.every((word) => label.includes(word))) continue;
    const absent = needs.filter((program) => !isInstalled(program));
    if (absent.length > 0) {
      skipped++;
      console.log(`skip  ${label} (no ${absent.join(", ")})`);
      continue;
    }
    const run = async () => {
      const result = await play(script, cache);
      results.set(script, result);
      if (result.checkPasses !== checkPasses) throw new Error(`the plain check ${checkPasses ? "fails" : "passes"}`);
      if (result.vera !== vera) throw new Error(`expected "${vera}", and got "${result.vera}"`);
    };
    plays.push([label, run]);
  }
}
await runChecks(plays, { atOnce: availableParallelism() }).finally(() =>
  rmSync(cache, { recursive: true, force: true }),
);
console.log(`\n${summary(groups)}`);

if (skipped > 0) (process.env.CI ? fail : console.log)(`${skipped} scripts were skipped. Install what they need.`);
if (flags.write || flags.check) {
  const page = join(checkout, "docs/trust.md");
  const text = readFileSync(page, "utf8");
  const marked = /(?<=<!-- bench:trust -->\n).*(?=<!-- \/bench:trust -->)/s;
  const current = formatted(
    page,
    text.replace(marked, () => `\n${tables(groups)}\n`),
  );
  if (process.exitCode || skipped > 0 || words.length > 0) fail("The table needs a whole run in which all goes well.");
  else if (flags.write) writeFileSync(page, current);
  else if (current !== text) fail("docs/trust.md is out of date. Run `npm run bench:trust -- --write`.");
}
