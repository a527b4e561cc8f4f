#!/usr/bin/env node
import { CommanderError } from "commander";
import { messageOf, UsageError } from "../base/errors.ts";
import { exitCodes } from "./exit-codes.ts";
import { program } from "./program.ts";
import { paint, progress, safe } from "./terminal.ts";

const leastNode = 26;

// A closed pipe or terminal must not end a run.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

try {
  // npm only warns of this, and an older Node would fail somewhere in the middle of a run.
  if (!process.versions.bun && Number.parseInt(process.versions.node, 10) < leastNode)
    throw new UsageError("old_node", `Vera needs Node ${leastNode} or later, and this is ${process.version}.`);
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
