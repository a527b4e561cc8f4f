import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { messageOf, UsageError } from "../../base/errors.ts";
import { plural } from "../../base/text.ts";
import { startWorker } from "../../sdk/cluster/connect.ts";
import type { WorkerOptions } from "../../sdk/cluster/options.ts";
import type { Invocation } from "../invocation.ts";
import { progress, safe } from "../terminal.ts";

const log = (line: string) => progress(`${new Date().toISOString()} ${safe(line)}`);

const hasMethod = (method: string) => (value: unknown) =>
  typeof Object(value)[method] === "function" && typeof Object(value).name === "string" && typeof value === "object";
const [isTool, isWorkflow] = [hasMethod("open"), hasMethod("run")];

/** The workflows and tools that a module exports, alone or in lists. */
async function exportsOf(file: string): Promise<unknown[]> {
  const module = await import(pathToFileURL(file).href).catch((cause) => {
    throw new UsageError("bad_module", `--module: ${file} cannot be loaded. ${messageOf(cause)}.`, { cause });
  });
  const found = Object.values(module)
    .flat()
    .filter((value) => isTool(value) || isWorkflow(value));
  if (found.length > 0) return found;
  throw new UsageError("bad_module", `--module: ${file} exports nothing from defineWorkflow() or defineTool().`);
}

export async function worker({ flags, here, options: { host, ...options } }: Invocation): Promise<number> {
  const { queue, concurrency, module: files = [], drainSeconds: seconds } = flags;
  const found = [...new Set((await Promise.all(files.map((file) => exportsOf(resolve(here, file))))).flat())];
  const registered = {
    tools: found.filter(isTool),
    workflows: found.filter((value) => !isTool(value)),
  } as WorkerOptions;
  const running = await startWorker({ ...options, ...registered, queue, concurrency, onLog: log });

  let draining = false;
  const stop = () => {
    log(draining ? "Cutting off the actions in flight." : "Draining. A second signal cuts the actions in flight off.");
    running.drain({ seconds: draining ? 0 : seconds }).catch(() => {});
    draining = true;
  };
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, stop);
  log(`Worker ${running.name} is taking runs from the queue "${running.queue}", up to ${running.concurrency} at once.`);
  for (const [kind, items = []] of Object.entries({ workflow: registered.workflows, tool: registered.tools }))
    if (items.length > 0) log(`It has ${plural(items.length, kind)}: ${items.map(({ name }) => name).join(", ")}.`);
  await running.done;
  log("Stopped.");
  return 0;
}
