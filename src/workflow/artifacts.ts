import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { ModelOutcome } from "../agent/model-call.ts";
import type { ToolOutcome } from "../agent/tool-call.ts";
import type { Opening } from "../agent/turn.ts";
import type { CheckResult } from "../harness/checks.ts";
import { storageFailure } from "../journal/durable-files.ts";
import type { Scope } from "../journal/scope.ts";
import type { Compiled } from "./definition.ts";

/** Contents by file name. An undefined one is not written. */
export type Files = Record<string, string | undefined>;

export const asJson = (value: unknown): string => `${JSON.stringify(value ?? null, null, 2)}\n`;

/** A run's files for people to read. Each is written before its record, and nothing reads them back. */
export class Artifacts {
  readonly #folder: string | undefined;
  readonly #redact: (text: string) => string;

  /** With no folder, nothing is written. */
  constructor(folder: string | undefined, redact: (text: string) => string) {
    this.#folder = folder;
    this.#redact = redact;
  }

  writeStart([definition, ...called]: Compiled, inputs: unknown): void {
    this.#write("", { "workflow.yaml": definition.source, "inputs.json": asJson(inputs) });
    this.#write(
      "workflows",
      Object.fromEntries(called.map(({ name, source }) => [`${encodeURIComponent(name)}.yaml`, source])),
    );
  }

  writeOutput(output: unknown): void {
    this.#write("", { "output.json": asJson(output) });
  }

  writeVisit(path: string, files: Files): void {
    this.#write(join("steps", path), files);
  }

  /** Logs a command's first `limit` characters while it runs. It writes whole lines, so that a key is masked whole. */
  following(path: string, limit: number): (stream: string, text: string) => void {
    const unfinished = new Map<string, string>();
    let room = limit;
    return (stream, text) => {
      room -= text.length;
      if (room < 0) return;
      const end = text.lastIndexOf("\n") + 1;
      const earlier = unfinished.get(stream) ?? "";
      unfinished.set(stream, end > 0 ? text.slice(end) : earlier + text);
      try {
        if (end > 0)
          this.#write(join("steps", path), { [`${stream}.log`]: earlier + text.slice(0, end) }, appendFileSync);
      } catch {
        // The logs are written again when the command ends, and a lasting fault is reported then.
        room = 0;
      }
    };
  }

  /** The same scope, which also tells the visit's log what its agents say and do. */
  logging(scope: Scope, path = scope.path): Scope {
    return {
      ...scope,
      child: (key) => this.logging(scope.child(key), path),
      effect: (key, kind, action, input) =>
        scope.effect(
          key,
          kind,
          async (effect) => {
            const value = await action(effect);
            this.#write(join("steps", path), { "agent.log": logEntry(kind, value) }, appendFileSync);
            return value;
          },
          input,
        ),
    };
  }

  #write(subfolder: string, files: Files, put: (file: string, text: string) => void = writeFileSync): void {
    if (this.#folder === undefined) return;
    for (const [name, content] of Object.entries(files)) {
      if (content === undefined) continue;
      const file = join(this.#folder, subfolder, name);
      try {
        mkdirSync(dirname(file), { recursive: true });
        put(file, this.#redact(content));
      } catch (error) {
        throw storageFailure(file, error);
      }
    }
  }
}

function logEntry(kind: string, value: unknown): string | undefined {
  const entry = (title: string, body: string) => `=== ${title}\n${body.trimEnd()}\n\n`;
  if (kind === "prompt") return entry(`to ${(value as Opening).agent}`, (value as Opening).prompt.text);
  if (kind === "tool") {
    const { summary, isError, text, details } = value as ToolOutcome;
    return entry(`${summary}${isError ? " (failed)" : ""}`, details?.diff ?? text);
  }
  if (kind === "check") {
    const { command, status, output } = value as CheckResult;
    return entry(`check ${command} (${status})`, output);
  }
  if (kind !== "model") return undefined;
  const reply = value as ModelOutcome;
  if ("error" in reply) return entry(`${reply.agent} failed`, reply.error.message);
  return reply.message.text.trim() ? entry(`${reply.agent} (${reply.model})`, reply.message.text) : undefined;
}
