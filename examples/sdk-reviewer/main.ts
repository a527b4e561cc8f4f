#!/usr/bin/env node
import { mkdtemp, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { printable, UsageError } from "vera";
import { type Format, help, type Options, readOptions } from "./options.ts";
import { toMarkdown } from "./report/markdown.ts";
import { exitCode, exitCodes, type Report } from "./report/report.ts";
import { toSarif } from "./report/sarif.ts";
import { toJson, toText } from "./report/terminal.ts";
import { headline } from "./report/wording.ts";
import { review } from "./review.ts";
import { capture } from "./target/capture.ts";

const render: Record<Format, (report: Report) => string> = {
  text: toText,
  json: toJson,
  markdown: toMarkdown,
  sarif: toSarif,
};

const progress = (line: string) => void process.stderr.write(`${printable(line)}\n`);

async function run(options: Options, signal: AbortSignal): Promise<number> {
  const scratch = await mkdtemp(join(await realpath(tmpdir()), "vera-review-"));
  try {
    const target = await capture(options.selection, options.dir, scratch, signal);
    const report = await review(target, { ...options, signal, progress });
    process.stdout.write(render[options.print](report));
    if (options.print !== "text") progress(headline(report));
    for (const { format, path } of options.files) await writeFile(path, render[format](report));
    return exitCode(report, options.failOn);
  } finally {
    await rm(scratch, { recursive: true, force: true, maxRetries: 3 });
  }
}

const interrupt = new AbortController();
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => interrupt.abort());
// A reader that leaves early, such as head, must not change the exit code.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

try {
  const options = readOptions(process.argv.slice(2));
  if (options === "help") process.stdout.write(help);
  else process.exitCode = await run(options, interrupt.signal);
} catch (error) {
  const { aborted } = interrupt.signal;
  progress(aborted ? "Interrupted." : `error: ${error instanceof Error ? error.message : error}`);
  if (aborted) process.exitCode = exitCodes.interrupted;
  else process.exitCode = error instanceof UsageError ? exitCodes.usage : exitCodes.incomplete;
  // Passes that are still running have nobody left to report to.
  interrupt.abort();
}
