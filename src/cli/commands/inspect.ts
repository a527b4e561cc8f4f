import { dollars, duration } from "../../base/figures.ts";
import type { RunEvent } from "../../sdk/events.ts";
import { closing } from "../closing.ts";
import { exitCodes } from "../exit-codes.ts";
import { commandLine, type Invocation, remoteFlags } from "../invocation.ts";
import { findRun, runsOf } from "../remote.ts";
import { brief, tell, tellSession, warning } from "../story.ts";
import { paint, progress, quoted, result, resultAsJson, resultAsLine, safe } from "../terminal.ts";

export async function runs(call: Invocation): Promise<number> {
  const { flags } = call;
  const all = await (await runsOf(call)).list((error) => progress(warning(error.message)));
  if (flags.json) resultAsJson(all);
  else if (all.length === 0)
    progress(`No runs here yet. Start one with ${commandLine(`run "<goal>"${flags.remote ? remoteFlags() : ""}`)}.`);
  else {
    const header = ["RUN", "STATUS", "TIME", "COST"];
    const rows = all.map(({ runId, status, reason, runningMs, usage }) =>
      [
        runId,
        reason ? `${status} (${reason})` : status,
        duration(runningMs),
        usage.usd === null ? "-" : dollars(usage.usd),
      ].map(safe),
    );
    const widths = header.map((title, column) =>
      rows.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), title.length),
    );
    const line = (cells: string[]) => cells.map((cell, column) => cell.padEnd((widths[column] ?? 0) + 2)).join("");
    const room = Math.max((process.stdout.columns || 160) - line(header).length, 20);
    result(
      [
        paint("dim", `${line(header)}TITLE`),
        ...rows.map((row, at) => line(row) + brief(all[at]?.title ?? "", room)),
      ].join("\n"),
    );
  }
  return 0;
}

export async function show(call: Invocation, id: string): Promise<number> {
  const { flags } = call;
  const { runs, runId } = await findRun(call, id);
  if (flags.events) {
    await runs.stream(runId, resultAsLine, flags.follow ? undefined : AbortSignal.abort());
    const run = await runs.get(runId);
    if (flags.json) resultAsLine(run);
    return flags.follow ? exitCodes[run.status] : 0;
  }
  const { kind, title, startedAt } = await runs.get(runId);
  const events: RunEvent[] = [];
  const onEvent = (event: RunEvent) => {
    const line = (kind === "session" ? tellSession : tell)(event);
    if (line && flags.json) events.push(event);
    else if (line) result(line);
  };
  if (!flags.json)
    result(
      `${paint("bold", `Run ${runId}`)} ${paint("dim", `· ${startedAt} · ${flags.remote ? "cluster" : safe(runs.root)}`)}\n${quoted(title)}\n`,
    );
  const run = await (flags.follow ? runs.follow(runId, onEvent) : runs.get(runId, onEvent));
  if (flags.json) resultAsJson(kind === "session" ? { ...run, events } : run);
  else result(`\n${closing(run)}`);
  return flags.follow ? exitCodes[run.status] : 0;
}
