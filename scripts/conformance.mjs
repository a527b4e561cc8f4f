// Plays every fixture of the feature matrix against the built package. `npm run conformance -- <id>…` plays only those.
import { features } from "../fixtures/support-matrix.mjs";
import { keysUsedIn, languageKeys } from "./workflows/language-keys.mjs";
import { playFixture } from "./workflows/play-fixture.mjs";
import { runChecks } from "./workflows/scratch.mjs";

function requireEveryKey() {
  const claimed = features.flatMap(({ keys }) => keys);
  const bare = languageKeys.filter(({ id }) => !claimed.includes(id)).map(({ id }) => id);
  if (bare.length > 0) throw new Error(`No feature in fixtures/features covers ${bare.join(", ")}.`);
}

async function prove(id) {
  const [feature, twin] = features.filter((feature) => feature.id === id);
  if (!feature || twin) throw new Error(`${twin ? "More than one" : "No"} feature has this id.`);
  const { keys, fixture } = feature;
  const workflows = Object.entries(fixture.files).filter(([path]) => path.endsWith(".yaml"));
  const unused = keys.filter((key) => !workflows.some(([, text]) => keysUsedIn(text).includes(key)));
  if (unused.length > 0) throw new Error(`It claims ${unused.join(", ")}, which its workflows do not use.`);
  await playFixture(fixture);
}

const wanted = process.argv.slice(2);
const ids = wanted.length > 0 ? wanted : features.map(({ id }) => id);
const checks = ids.map((id) => [id, () => prove(id)]);
await runChecks([["every key of the schema has a feature", requireEveryKey], ...checks], { atOnce: 6 });
