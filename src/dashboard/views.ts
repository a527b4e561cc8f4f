import { type Context, Hono } from "hono";
import * as z from "zod";
import { UsageError } from "../base/errors.ts";
import { clip, oneLine } from "../base/text.ts";
import { listLessons } from "../harness/lessons/listing.ts";
import type { Listing } from "../sdk/chronicle/board.ts";
import { factsOf } from "../sdk/chronicle/facts.ts";
import { relayOf } from "../sdk/relay.ts";
import { caveatOn } from "../sdk/report/checks.ts";
import { clusterHost } from "../sdk/run-origin.ts";
import { questionsOf, type RunSummary } from "../sdk/run-summary.ts";
import { approvalsOf, type Desk, otherHostOf } from "./desk.ts";
import { parsed } from "./input.ts";
import type { Approval, Pulse, RunChanges, RunList, RunPage, RunRow, StepDiff } from "./protocol.ts";

/** In characters. A page of entries holds an excerpt of each text, and the rest is fetched when it is asked for. */
const excerpt = 2000;
const longestPatch = 2_000_000;

const Position = z.coerce.number().int().min(0);
const EntryQuery = z.object({
  step: z.string().optional(),
  types: z.string().optional(),
  from: Position.optional(),
  count: Position.max(500).default(100),
  blocks: z.literal("").optional(),
});

/** A page that has this version already is sent nothing, and nothing is worked out for it. */
async function unlessSeen<Body>(c: Context, version: string | number, make: () => Body | Promise<Body>) {
  const tag = `"${version}"`;
  if (c.req.header("if-none-match") === tag) return c.body(null, 304, { ETag: tag });
  return c.json((await make()) as object, 200, { ETag: tag });
}

function rowOf({ runId, kind, title, status, reason, startedAt, runningMs, usage }: RunSummary<unknown>): RunRow {
  return { runId, kind, title: oneLine(title, 200), status, reason, startedAt, runningMs, usd: usage.usd };
}

/** The routes that change nothing. */
export function views(desk: Desk) {
  const { board } = desk;
  const { runs } = board;
  const asked = new WeakMap<RunSummary<unknown>, Promise<Approval[]>>();

  /** A journal that is damaged between its ends cannot be answered, and must not hide the other runs' questions. */
  function approvalsIn(run: RunSummary<unknown>): Promise<Approval[]> {
    const read = async () => approvalsOf(desk, run, (await runs.untrusted(run.runId)) !== undefined);
    const approvals = asked.get(run) ?? read().catch(() => []);
    asked.set(run, approvals);
    return approvals;
  }

  async function inbox(listing: Listing): Promise<Approval[]> {
    const asking = listing.runs.filter((run) => questionsOf(run).length > 0).reverse();
    const own = asking.map(async (run) => {
      const parent = asking.find(({ runId }) => runId === run.parentRunId);
      return (await approvalsIn(run)).filter((approval) => !relayOf(parent, approval));
    });
    return (await Promise.all(own)).flat();
  }

  return new Hono()
    .get("/token", (c) => c.body(null, 204))
    .get("/pulse", async (c) => {
      const approvals = (await inbox(await board.list())).length;
      return unlessSeen<Pulse>(c, approvals, () => ({
        root: desk.host === clusterHost ? "Cluster" : runs.root,
        approvals,
      }));
    })
    .get("/runs", async (c) => {
      const { version, runs, damaged } = await board.list();
      return unlessSeen<RunList>(c, version, () => ({ runs: runs.map(rowOf), damaged }));
    })
    .get("/inbox", async (c) => {
      const listing = await board.list();
      return unlessSeen<Approval[]>(c, listing.version, () => inbox(listing));
    })
    .get("/lessons", (c) => c.json(listLessons(runs.root)))
    .get("/runs/:id", async (c) => {
      const { version, chronicle, held, due } = await board.read(c.req.param("id"));
      return unlessSeen<RunPage>(c, version, () => {
        const summary = chronicle.summary(held, due);
        const { output, report, waits, ...run } = summary;
        const untrusted = !board.trusts(chronicle.records);
        return {
          ...run,
          ...chronicle.outline(held),
          version,
          treeVersion: chronicle.tree ?? "",
          latestStep: chronicle.entries.latestStep,
          held: held || due,
          updatedAt: chronicle.records.at(-1)?.at ?? 0,
          untrusted,
          otherHost: otherHostOf(desk, summary),
          caveat: caveatOn(report?.checks ?? []),
          hasDiff: run.kind === "goal" || run.language === "yaml" || run.host === clusterHost,
          entries: chronicle.entries.count,
          approvals: approvalsOf(desk, summary, untrusted),
          pauses: waits.filter(({ type }) => type === "pause"),
        };
      });
    })
    .get("/runs/:id/entries", async (c) => {
      const { blocks, types, ...query } = parsed(EntryQuery, c.req.query());
      const { chronicle, held } = await board.read(c.req.param("id"));
      const shown = blocks === undefined ? undefined : excerpt;
      return c.json(chronicle.page({ ...query, types: types?.split(","), excerpt: shown }, held));
    })
    .get("/runs/:id/entries/:index", async (c) => {
      const index = parsed(Position, c.req.param("index"));
      const { chronicle, held } = await board.read(c.req.param("id"));
      const [entry] = chronicle.page({ from: index, count: 1, excerpt: Number.POSITIVE_INFINITY }, held).entries;
      if (!entry) throw new UsageError("unknown_entry", `This run has no entry ${index}.`);
      return c.json(entry);
    })
    .get("/runs/:id/step-diff", async (c) => {
      const { step } = parsed(z.object({ step: z.string() }), c.req.query());
      const { chronicle } = await board.read(c.req.param("id"));
      const project = await runs.projectOf(c.req.param("id"));
      return c.json((await chronicle.patches(project, step, longestPatch)) satisfies StepDiff);
    })
    .get("/runs/:id/changes", async (c) => {
      const { patch, files, unseen, unsure, others } = await runs.diff(c.req.param("id"), { patch: "read" });
      const text = patch.toString();
      const shown = { patch: clip(text, longestPatch), shortened: text.length > longestPatch };
      return c.json({ files, unseen, unsure, others, ...shown } satisfies RunChanges);
    })
    .get("/runs/:id/facts", async (c) => c.json(factsOf((await board.read(c.req.param("id"))).chronicle.records)));
}
