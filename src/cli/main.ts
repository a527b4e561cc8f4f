#!/usr/bin/env node
import { CommanderError } from "commander";
import { messageOf, UsageError } from "../base/errors.ts";
import { exitCodes } from "./exit-codes.ts";
import { program } from "./program.ts";
import { paint, progress, safe } from "./terminal.ts";

// A closed pipe or terminal must not end a run.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

try {
  await program().parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : exitCodes.usage;
  } else {
    progress(`${paint("red", "error:")} ${safe(messageOf(error))}`);
    if (process.env.VERA_DEBUG) console.error(error);
    process.exitCode = error instanceof UsageError ? exitCodes.usage : exitCodes.failed;
  }
}
