import { readFileSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { codeOf, messageOf, UsageError } from "../../base/errors.ts";
import { plural } from "../../base/text.ts";
import { ChimeraRuntime } from "../../sdk/chimeras/runtime.ts";
import type { Definition } from "../../workflow/definition.ts";
import { compiledOf, describeMistake, type Entry } from "../../workflow/library.ts";
import { existing } from "../../workspace/paths.ts";
import { exitCodes } from "../exit-codes.ts";
import { commandLine, type Invocation } from "../invocation.ts";
import { brief, cross, tick, warning } from "../story.ts";
import { paint, progress, result, resultAsJson, safe } from "../terminal.ts";

const asData = ({ compiled, ...entry }: Entry) => ({ ...entry, valid: compiled !== undefined });

/** A path is the person's, so it starts from where they are, whatever `--dir` says. */
const named = ({ here }: Invocation, workflow: string) =>
  /\/|\.ya?ml$/i.test(workflow) ? resolve(here, workflow) : workflow;

const find = (call: Invocation, workflow: string) => new ChimeraRuntime(call.options).find(named(call, workflow));

const noneHere = () =>
  progress(`No workflows here. Add one as .vera/workflows/<name>.yaml, or see ${commandLine("init --help")}.`);

export async function run(given: Invocation, workflow: string): Promise<number> {
  if (given.flags.remote) return runRemotely(given, workflow);
  const entry = await find(given, workflow);
  const [definition] = compiledOf(entry);
  const call = inProjectOf(entry, given);
  const inputs = await inputsOf(call, definition);
  const { start } = await import("../drive.ts");
  return start(call, (options, control) =>
    new ChimeraRuntime(options).run(named(call, workflow), { ...control, inputs, unprotect: call.flags.unprotect }),
  );
}

/** A name that no YAML workflow has is left to the workers, which may have a TypeScript workflow of that name. */
async function runRemotely(given: Invocation, workflow: string): Promise<number> {
  const [{ startRemotely }, { workflowFor }] = await Promise.all([
    import("../drive-remotely.ts"),
    import("../../sdk/chimeras/library.ts"),
  ]);
  const name = named(given, workflow);
  const entry = await workflowFor(given.options, name, { remote: true }).catch((error) => {
    if (codeOf(error) !== "unknown_workflow" || name !== workflow || isAbsolute(name)) throw error;
    const hint = / Did you mean .*?\?/.exec(messageOf(error))?.[0] ?? "";
    progress(paint("dim", safe(`No YAML workflow is named "${name}", so it is taken for a TypeScript one.${hint}`)));
    return undefined;
  });
  const inputs = await inputsOf(given, entry && compiledOf(entry)[0]);
  if (!entry) return startRemotely(given, (cluster, control) => cluster.workflow(name).run(inputs, control));
  const { unprotect } = given.flags;
  return startRemotely(inProjectOf(entry, given), (cluster, control) =>
    cluster.runWorkflow(name, { ...control, inputs, unprotect }),
  );
}

/** A project's workflow works on the whole project, from whichever of its folders it is started. `--dir` says otherwise. */
function inProjectOf({ scope, file }: Entry, call: Invocation): Invocation {
  const cwd = resolve(file, "../../..");
  if (scope !== "project" || call.flags.dir !== undefined || cwd === existing(call.options.cwd)) return call;
  if (!call.flags.detached) progress(paint("dim", `Working in ${safe(cwd)}`));
  return { ...call, options: { ...call.options, cwd } };
}

/** With no definition to give their types, they are all text. */
async function inputsOf(
  { flags, here }: Invocation,
  definition: Definition | undefined,
): Promise<Record<string, unknown>> {
  const { readInput } = await import("../../workflow/inputs.ts");
  const pairs = [
    ...(flags.input ?? []).map((pair) => split("--input", pair, "name=value")),
    ...(flags.inputFile ?? []).map((pair) => {
      const [name, path] = split("--input-file", pair, "name=path");
      return [name, textOf(resolve(here, path))] as const;
    }),
  ];
  const twice = pairs.find(([name], at) => pairs.findIndex(([other]) => other === name) < at);
  if (twice) throw new UsageError("bad_input", `The input "${twice[0]}" is given twice.`);
  return Object.fromEntries(pairs.map(([name, text]) => [name, definition ? readInput(definition, name, text) : text]));
}

function split(flag: string, pair: string, form: string): readonly [string, string] {
  const at = pair.indexOf("=");
  if (at < 1) throw new UsageError("bad_input", `${flag} takes ${form}, and "${brief(pair, 60)}" is not of that form.`);
  return [pair.slice(0, at), pair.slice(at + 1)];
}

function textOf(file: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
  } catch (cause) {
    throw new UsageError("bad_input", `--input-file: ${file} cannot be read as UTF-8 text. ${messageOf(cause)}`, {
      cause,
    });
  }
}

export async function list({ flags, options }: Invocation): Promise<number> {
  const entries = await new ChimeraRuntime(options).list();
  const room = Math.max((process.stdout.columns || 120) - 2, 40);
  const linesOf = ({ name, scope, visible, description, inputs }: Entry) => {
    const names = Object.entries(inputs).map(([input, schema]) => ("default" in schema ? `[${input}]` : input));
    const facts = [scope, !visible && "hidden from models", names.length > 0 && `inputs: ${names.join(", ")}`];
    return [
      `${paint("bold", brief(name))}  ${paint("dim", brief(facts.filter(Boolean).join("  "), 500))}`,
      ...(description ? [`  ${brief(description, room)}`] : []),
    ];
  };
  if (flags.json) resultAsJson(entries.map(asData));
  else if (entries.length > 0) result(entries.flatMap(linesOf).join("\n"));
  else noneHere();
  for (const {
    mistakes: [first, ...others],
  } of entries) {
    if (first)
      progress(
        `${cross} ${brief(describeMistake(first), 2000)}${others.length > 0 ? ` (and ${others.length} more)` : ""}`,
      );
  }
  return 0;
}

export async function validate(call: Invocation, workflows: string[]): Promise<number> {
  const entries = await (workflows.length > 0
    ? Promise.all(workflows.map((workflow) => find(call, workflow)))
    : new ChimeraRuntime(call.options).list());
  if (call.flags.json) resultAsJson(workflows.length === 1 ? entries.map(asData)[0] : entries.map(asData));
  else if (entries.length === 0) noneHere();
  else {
    for (const { name, mistakes } of entries) {
      if (mistakes.length === 0) result(`${tick} ${brief(name)} is valid.`);
      else
        progress(
          [
            `${cross} ${brief(name)} has ${plural(mistakes.length, "mistake")}:`,
            ...mistakes.map((mistake) => safe(describeMistake(mistake))),
          ].join("\n"),
        );
    }
  }
  const { unknownModelsFor } = await import("../../sdk/chimeras/library.ts");
  for (const entry of entries) for (const note of await unknownModelsFor(call.options, entry)) progress(warning(note));
  return entries.every(({ compiled }) => compiled) ? 0 : exitCodes.usage;
}

export async function graph(call: Invocation, workflow: string): Promise<number> {
  const [definition] = compiledOf(await find(call, workflow));
  const mermaid = (await import("../../workflow/language/mermaid.ts")).mermaidOf(definition).trimEnd();
  if (call.flags.json) resultAsJson({ name: definition.name, mermaid });
  else result(safe(mermaid));
  return 0;
}
