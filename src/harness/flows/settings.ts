import { statSync } from "node:fs";
import { resolve } from "node:path";
import { messageOf } from "../../base/errors.ts";
import { similar } from "../../base/spelling.ts";
import { type Field, fieldOf, scalarOf } from "../../catalog/front-matter.ts";
import { existing, locate } from "../../workspace/paths.ts";
import type { Page } from "./page.ts";
import { quote, type Reading } from "./reading.ts";

const mostRetries = 100;
const ownKeys = ["name", "description", "workspace", "maxretries"];

/** A flow may come with a cloned repository, so it can point agents only at ordinary folders of its own project. */
function faultOf(project: string, written: string, path: string): string | undefined {
  if (/^(~|\$|%|[A-Za-z]:)/.test(written)) return "is not a plain relative path";
  try {
    const { inside, guarded, secret, real } = locate(project, [], path);
    if (!inside) return `leads to ${real}, outside the project`;
    if (guarded || secret) return `leads to ${real}, where agents may not work`;
    return statSync(real, { throwIfNoEntry: false })?.isDirectory() === false ? "is a file" : undefined;
  } catch (error) {
    return `cannot be used (${messageOf(error)})`;
  }
}

function workspaceOf(reading: Reading, { file }: Page, folder: string, field: Field | undefined): string {
  const { project } = reading;
  const written = field && scalarOf(field);
  if (!field || !written) return project;
  const path = resolve(folder, written.replaceAll("\\", "/"));
  const fault = faultOf(project, written, path);
  if (!fault) return existing(path) ?? locate(project, [], path).real;
  const fix = `give a folder of ${project}, relative to ${folder}, or leave it out to work in the project itself`;
  reading.mistake({ file, line: field.line }, `the workspace ${quote(written)} ${fault}; ${fix}`);
  return project;
}

function maxRetriesOf(reading: Reading, { file }: Page, field: Field | undefined): number | undefined {
  if (!field) return undefined;
  const written = scalarOf(field).normalize("NFKC");
  if (/^\d+$/.test(written) && Number(written) <= mostRetries) return Number(written);
  const wanted = `a whole number from 0 to ${mostRetries}`;
  return reading.mistake({ file, line: field.line }, `"${field.label}" must be ${wanted}, not ${quote(written)}`);
}

/** What the front matter of a flow's main file sets. */
export function readSettings(reading: Reading, page: Page, folder: string) {
  const { file, matter } = page;
  const workspace = workspaceOf(reading, page, folder, fieldOf(matter, "workspace"));
  const maxRetries = maxRetriesOf(reading, page, fieldOf(matter, "maxretries"));
  for (const { key, label, line } of matter.fields ?? []) {
    if (ownKeys.includes(key)) continue;
    const [meant] = similar(label, ["workspace", "max_retries"]);
    if (meant) reading.mistake({ file, line }, `there is no setting "${label}"; did you mean "${meant}"?`);
    else if (key === "checks") reading.mistake({ file, line }, 'put checks under "## Checks" in the brief of a step');
    else reading.warn({ file, line }, `"${label}" has no effect${key === "maxparallel" ? ": steps run in turn" : ""}`);
  }
  const stray = matter.fields
    ? -1
    : page.source.split("\n").findIndex((line) => /^(workspace|max_retries):/.test(line));
  if (stray >= 0)
    reading.mistake(
      { file, line: stray + 1 },
      'this setting is not read; start the file with it, between two lines of "---"',
    );
  reading.remarks(file, matter.remarks);
  return { workspace, maxRetries };
}
