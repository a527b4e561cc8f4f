import { isUtf8 } from "node:buffer";
import { readFile, rm, stat } from "node:fs/promises";
import * as z from "zod";
import { codeOf } from "../base/errors.ts";
import { clip, sha256 } from "../base/text.ts";
import type { Location, Workspace } from "../workspace/types.ts";
import { inTurn, temporaryPath, writeAtomically } from "./atomic-write.ts";
import { requireFile, type Target, targetOf } from "./file-access.ts";
import { type Action, type Call, ToolError, type ToolResult } from "./tool.ts";
import { type Kept, unifiedDiff } from "./unified-diff.ts";

const maxMegabytes = 128;
const maxPreview = 1_000_000;
const maxDetails = 20_000;
const byteOrderMark = "\uFEFF";

/** `before` is null for a file that does not exist. */
const intentSchema = z.object({ path: z.string(), before: z.string().nullable(), after: z.string() });
type Intent = z.output<typeof intentSchema>;

/** Gives a file's new text from its present one, which comes without a byte-order mark, or undefined if there is none. */
type Rewrite = (text: string | undefined) => { text: string; kept?: Kept[] };

/**
 * A call of `write` or `edit`, which differ only in how they arrive at the new text.
 * `asked` shows what the model sent. It stands in for the diff of a secret file, whose old text must not be stored.
 */
export function changeCall(
  workspace: Workspace,
  verb: string,
  path: string,
  rewrite: Rewrite,
  asked: () => string,
): Call {
  if (path.endsWith("/")) throw new ToolError(`${path} names a folder. Give the path of a file.`);
  const target = targetOf(workspace, path);
  return {
    summary: `${verb} ${target.location.shown}`,
    access: { kind: "write", location: target.location },
    prepare: () => target.use(() => prepareChange(target, rewrite, asked)),
  };
}

async function prepareChange({ location, use }: Target, rewrite: Rewrite, asked: () => string): Promise<Action> {
  const { real, shown } = location;
  const { bytes } = await present(location);
  const hash = hashOf(bytes);
  if (bytes && !isUtf8(bytes)) {
    throw new ToolError(`${shown} is not valid UTF-8, and this tool would corrupt it. Change or remove it with bash.`);
  }
  const before = bytes?.toString();
  const mark = before?.startsWith(byteOrderMark) ? byteOrderMark : "";
  const { text, kept = [] } = rewrite(before?.slice(mark.length));
  if (!text.isWellFormed()) throw new ToolError("The new text has half of a surrogate pair. Send whole characters.");
  const after = text.startsWith(mark) ? text : mark + text;
  const shifted = kept.map((gap) => ({
    ...gap,
    before: gap.before + mark.length,
    after: gap.after + after.length - text.length,
  }));
  const content = Buffer.from(after);
  const intent: Intent = { path: shown, before: hash, after: sha256(content) };
  const library = await import("diff");
  let diff: string | undefined;
  const show = () =>
    location.secret && hash
      ? `The present text of ${shown} (version ${hash.slice(0, 4)}) is secret, and not shown.\n${asked()}`
      : unifiedDiff(library, shown, before, after, shifted);
  const preview = () => (diff ??= clip(show(), maxPreview));

  const apply = async (signal: AbortSignal): Promise<ToolResult> => {
    signal.throwIfAborted();
    const now = await present(location);
    if (!(bytes && now.bytes ? bytes.equals(now.bytes) : bytes === now.bytes)) {
      throw new ToolError(`${shown} changed after this call was prepared, so nothing was written. Read it again.`);
    }
    if (intent.after === intent.before) return { text: outcome(intent) };
    await writeAtomically(real, temporaryPath(real, intent.after), content, now.stats);
    return { text: outcome(intent), details: { wrote: shown, diff: clip(preview(), maxDetails) } };
  };
  return { intent, preview, run: ({ signal }) => inTurn(real, () => use(() => apply(signal))) };
}

/** Tells from the file's hash whether a change that a crash cut off took place. */
export async function settleChange(workspace: Workspace, recorded: unknown): Promise<ToolResult | undefined> {
  const intent = intentSchema.parse(recorded);
  try {
    const { location, use } = targetOf(workspace, intent.path);
    const { bytes } = await inTurn(location.real, () =>
      use(async () => {
        await rm(temporaryPath(location.real, intent.after), { force: true });
        return present(location);
      }),
    );
    const hash = hashOf(bytes);
    if (hash === intent.after) return { text: outcome(intent), details: { wrote: intent.path } };
    if (hash === intent.before) return undefined;
  } catch (error) {
    // What cannot be read as a file is neither the old content nor the new.
    if (!(error instanceof ToolError)) throw error;
  }
  return {
    text: `This call was interrupted, and ${intent.path} now holds neither the old content nor the new. Read it before you go on.`,
    isError: true,
  };
}

function outcome({ path, before, after }: Intent): string {
  if (before === after) return `${path} already has this content.`;
  return `${before === null ? "Created" : "Updated"} ${path}.`;
}

const hashOf = (bytes: Buffer | undefined) => (bytes ? sha256(bytes) : null);

async function present({ real, shown }: Location) {
  const stats = await stat(real).catch((error) => (codeOf(error) === "ENOENT" ? undefined : Promise.reject(error)));
  if (!stats) return {};
  requireFile(stats, shown);
  if (stats.size > maxMegabytes * 2 ** 20) {
    throw new ToolError(`${shown} is larger than ${maxMegabytes} MB. Change it with bash.`);
  }
  return { stats, bytes: await readFile(real) };
}
