// Writes SUPPORT-MATRIX.md, the marked sections of DSL-manual.md, and the JSON Schema. With --check it writes nothing,
// and fails if one of them is stale.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { areas, features, unsupported } from "../fixtures/support-matrix.mjs";
import { workflowJsonSchema } from "../src/workflow/language/schema.ts";
import { formatted } from "./formatted.mjs";
import { table } from "./markdown-table.mjs";
import { languageKeys, stepKinds } from "./workflows/language-keys.mjs";
import { checkout, writeFiles } from "./workflows/scratch.mjs";

const code = (text) => `\`${text}\``;

function keyRow({ name, required, schema }) {
  const fallback = "default" in schema ? code(JSON.stringify(schema.default).replaceAll('"', "")) : "";
  const choices = schema.enum ? ` One of ${schema.enum.map(code).join(", ")}.` : "";
  return [code(name), required ? "required" : fallback, schema.description + choices];
}

const keysOf = (group) =>
  languageKeys.filter(({ id, name }) => name !== "type" && id === (group ? `${group}.${name}` : name));

const keyHead = ["Key", "Default", "Meaning"];
const unsupportedTable = table(
  ["Not supported", "Instead"],
  unsupported.map(({ what, instead }) => [what, instead]),
);

const sections = {
  "workflow-keys": table(keyHead, keysOf().map(keyRow)),
  "step-keys": table(
    ["Type", ...keyHead],
    [...stepKinds].flatMap(([type, { description }]) => [
      [`**${type}**`, "", "", description],
      ...keysOf(type).map((key) => ["", ...keyRow(key)]),
    ]),
  ),
  "shared-keys": table(
    [...keyHead, "On"],
    keysOf("step").map((key) => [...keyRow(key), key.kinds.join(", ")]),
  ),
  support: `[SUPPORT-MATRIX.md](SUPPORT-MATRIX.md) lists the ${features.length} supported features.\n\n${unsupportedTable}`,
};

function manualFrom(text) {
  return Object.entries(sections).reduce((manual, [name, content]) => {
    const marked = new RegExp(`(<!-- generated: ${name} -->).*?(<!-- end -->)`, "s");
    if (!marked.test(manual)) throw new Error(`DSL-manual.md has lost the marks of its section "${name}".`);
    return manual.replace(marked, (_, open, close) => `${open}\n\n${content}\n\n${close}`);
  }, text);
}

function areaSection({ title, file, features }) {
  const rows = features.map(({ id, says, keys }) => [code(id), says, keys.map(code).join(", ")]);
  const width = features.some(({ keys }) => keys.length > 0) ? 3 : 2;
  const [head, ...body] = [["Feature", "Behaviour", "Keys"], ...rows].map((row) => row.slice(0, width));
  return `## ${title}\n\nFixtures: ${code(file)}\n\n${table(head, body)}`;
}

const matrix = `# Workflow support matrix

<!-- Generated from fixtures/support-matrix.mjs by "npm run support-matrix". Edit that, and not this. -->

What Vera's YAML workflows do. [DSL-manual.md](DSL-manual.md) is the guide to writing them.

Each feature has a fixture, which \`npm run conformance\` plays against the built package; \`npm run conformance -- <feature>\`
plays one. The fixtures run real commands with the sandbox off, and the model's replies are scripted. They show what
Vera does with a reply, and nothing about how well a model works. [The pi extension](docs/pi.md) has tests of its own.

${areas.map(areaSection).join("\n\n")}

## Not supported

${unsupportedTable}
`;

const read = (file) => (existsSync(join(checkout, file)) ? readFileSync(join(checkout, file), "utf8") : "");

const stale = Object.entries({
  "SUPPORT-MATRIX.md": matrix,
  "DSL-manual.md": manualFrom(read("DSL-manual.md")),
  "schema/workflow.schema.json": JSON.stringify(workflowJsonSchema(), null, 2),
})
  .map(([file, text]) => [file, formatted(file, text)])
  .filter(([file, text]) => text !== read(file));
const names = stale.map(([file]) => file).join(", ");

const { check } = parseArgs({ options: { check: { type: "boolean" } } }).values;
if (stale.length === 0) console.log("The support matrix, the manual and the schema are up to date.");
else if (check) {
  console.error(`Stale: ${names}. Run "npm run support-matrix", and commit the result.`);
  process.exitCode = 1;
} else {
  writeFiles(checkout, Object.fromEntries(stale));
  console.log(`Wrote ${names}.`);
}
