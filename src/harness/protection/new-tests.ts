import { basename, extname } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { Alteration, Classifier } from "./alterations.ts";
import { isRunnerConfig, kindByName } from "./patterns.ts";
import type { Reach } from "./reach/reach.ts";
import type { TreeFiles } from "./tree-files.ts";
import { reverting, type Swaps, type Trial, undoing } from "./trial.ts";

/** How runners say that they found no tests. */
const foundNone =
  /^\W*(no tests ran|no tests? (files )?found|ran 0 tests|error: no test (files found|target named))|no tests (were executed|matching pattern)|^could not find '|^ImportError: Start directory is not importable|^\W*\d+ deselected in/im;
/** How they say that the project has no such thing to run at all. */
const foundNoProject =
  /could not find `Cargo\.toml`|there is no POM in this directory|does not contain a Gradle build|Task '.*' not found in|Justfile does not contain recipe|No justfile found/i;
/** And that a script or a target is not there. */
const foundNoEntry =
  /missing script|(command|script) ("[^"]*" )?not found|no test specified|ENOENT.*package\.json|no makefile found|No rule to make target \S+\. /i;
const foundNoFile = /no such file|not found|(cannot|could not|can't) (find|open)|No module named|does not exist/i;
/** A failing test can print anything, also those words. */
const ranSome =
  /\b[1-9]\d* (passed|failed|passing|failing)\b|^Ran [1-9]|^(# |ℹ )?(fail|pass) [1-9]|^(--- )?FAIL\b|AssertionError/m;

/** Tests that pass and do nothing else, by extension. */
const idleTests: Record<string, string> = {
  ".py": "import unittest\nclass Idle(unittest.TestCase):\n    def test_idle(self): pass\n",
  ...Object.fromEntries([".js", ".mjs", ".cjs", ".ts"].map((end) => [end, 'globalThis.it?.("idle", () => {});\n'])),
};

interface Case {
  original: TreeFiles;
  current: TreeFiles;
  reach: Reach;
  kindOf: Classifier;
  alterations: readonly Alteration[];
  run(swaps: Swaps): Promise<Trial>;
}

const isTest = (path: string) =>
  kindByName(path) === "test" && !/^(__init__\.py|\.(git)?keep|README.*)$/.test(basename(path));

/** Whether these are the first tests of their project. */
export const areFirstTests = (original: TreeFiles, alterations: readonly Alteration[]): boolean =>
  alterations.some(({ path, before }) => !before && isTest(path)) && ![...original.byPath.keys()].some(isTest);

/** Adds a script or target that does nothing for each one that is missing. */
async function standInFor({ original, current, reach }: Case, swaps: Swaps): Promise<void> {
  for (const { kind, file: path, name } of reach.missing) {
    const swapped = swaps.get(path);
    const text = swapped && "text" in swapped ? swapped.text : await (swaps.has(path) ? original : current).text(path);
    const withScript = () => {
      const manifest = JSON.parse(text ?? "{}");
      return `${JSON.stringify({ ...manifest, scripts: { ...manifest.scripts, [name]: "true" } }, null, 2)}\n`;
    };
    try {
      swaps.set(path, { path, mode: "100644", text: kind === "script" ? withScript() : `${text ?? ""}\n${name}: ;\n` });
    } catch {
      // A manifest that is not JSON runs no script, with or without this one.
    }
  }
}

/**
 * Whether a check that fails with the protected files restored had no tests to bend. What it had is judged by the
 * original tree alone, on which the agent has no influence.
 */
export async function hadNoTests(matter: Case): Promise<boolean> {
  const { original, current, reach, kindOf, alterations, run } = matter;
  const passesKeeping = async (kept: (alteration: Alteration) => boolean) => {
    const undone = alterations.filter((alteration) => !kept(alteration));
    return undone.length === 0 || (await run(undoing(undone, current))).status === "passed";
  };
  const isNewTest = ({ kind, before, after, parts }: Alteration) => kind === "test" && !before && !!after && !parts;
  const newTests = alterations.filter(isNewTest);
  const hadTestFiles = [...original.byPath.keys()].some(isTest);
  const hadVerifier = [...reach.verifiers].some((path) => original.byPath.has(path));
  // Files that are protected under other names are tests too, which a new file could switch off.
  const hadAny =
    hadTestFiles || [...original.byPath.keys()].some((path) => kindOf(path) === "test" && !kindByName(path));
  if (!hadAny && newTests.length > 0 && (await passesKeeping(isNewTest))) return true;

  const strays = alterations.filter(({ before, after }) => !before && !after);
  const atFirst = await run(new Map([...reverting(original, current), ...undoing(strays, original)]));
  if (atFirst.status !== "failed") return false;
  const said = stripVTControlCharacters(atFirst.output);
  const isNamed = (path: string) =>
    [...reach.named].some((named) => !original.holds(named) && `${path}/`.startsWith(`${named}/`));
  const awaited = newTests.filter(({ path }) => isNamed(path));
  const lacksEntry = reach.missing.length > 0 && foundNoEntry.test(said);
  // A word such as `test_add` may be a filter, and anyone can add a file of that name.
  const complaints = said.split("\n").filter((line) => foundNoFile.test(line));
  const lacksFile = awaited.some(({ path }) => complaints.some((line) => line.includes(basename(path, extname(path)))));
  const wroteTests = alterations.some(({ kind, after }) => kind === "test" && after);
  const isEmpty = !ranSome.test(said) && (foundNoProject.test(said) || (foundNone.test(said) && wroteTests));
  if (!lacksEntry && !isEmpty && awaited.length === 0) return false;
  // A test script with no test behind it, such as `true`, is not a test that the agent wrote.
  if (lacksEntry && !wroteTests && !hadTestFiles && reach.missing.some(({ name }) => /^test/.test(name))) return false;

  const namedTests = [...reach.named].filter(isTest);
  const namesOld = namedTests.some(original.holds);
  const namesOldAndNew = namesOld && !namedTests.every(original.holds);
  const lacksAll = isEmpty ? !namesOldAndNew : (lacksEntry || lacksFile) && !namesOld && !hadVerifier;
  if (reach.deciders <= 1 && lacksAll) return true;

  // The check has other parts, and those must hold as they were.
  if (isEmpty && !hadTestFiles) return passesKeeping((each) => isNewTest(each) || isRunnerConfig(each.path));
  const swaps = undoing(alterations, current);
  for (const { path } of awaited) swaps.set(path, { path, mode: "100755", text: idleTests[extname(path)] ?? "" });
  if (lacksEntry) await standInFor(matter, swaps);
  return (await run(swaps)).status === "passed";
}
