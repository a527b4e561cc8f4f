import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import * as z from "zod";
import { plural } from "../base/text.ts";
import type { Location, Workspace } from "../workspace/types.ts";
import { requireFile, targetOf } from "./file-access.ts";
import { filePath, toolInput } from "./input.ts";
import { type Tool, ToolError } from "./tool.ts";

const maxLines = 2000;
const maxLineLength = 2000;
const maxLength = 50_000;
/** Enough bytes for more than `maxLineLength` characters of any script. */
const maxLineBytes = 4 * maxLineLength;
/** Git's rule: a file is binary if it has a NUL this early. */
const sniffedBytes = 8000;

const input = toolInput(
  z.object({
    path: filePath,
    offset: z.int().min(0).optional().describe("First line to show, counting from 1"),
    limit: z.int().min(1).optional().describe("Number of lines"),
  }),
);

export const readTool = (workspace: Workspace): Tool => ({
  name: "read",
  description: `Read a text file, up to ${maxLines} lines at a time. Each line is shown after its number and a tab, which are not part of the file.`,
  inputSchema: input.inputSchema,
  access: "read",
  open(raw) {
    const { path, offset, limit = maxLines } = input.parse(raw);
    const { location, use } = targetOf(workspace, path);
    return {
      summary: `read ${location.shown}`,
      access: { kind: "read", location },
      prepare: () => ({
        run: ({ signal }) =>
          use(async () => ({ text: await page(workspace, location, offset || 1, Math.min(limit, maxLines), signal) })),
      }),
    };
  },
});

async function page(workspace: Workspace, file: Location, first: number, limit: number, signal: AbortSignal) {
  requireFile(await stat(file.real), file.shown);
  const shown: string[] = [];
  let length = 0;
  for await (const line of linesFrom(file, first, signal)) {
    const number = first + shown.length;
    const text = `${number}\t${shorten(workspace, line)}`;
    length += text.length + 1;
    if (shown.length === limit || length > maxLength) {
      return `${shown.join("\n")}\n[The file goes on. Read on with offset ${number}.]`;
    }
    shown.push(text);
  }
  return shown.join("\n") || `[${file.shown} is empty.]`;
}

/** Redacts before cutting, since half a key would no longer be recognised. */
function shorten(workspace: Workspace, line: string): string {
  if (line.length <= maxLineLength) return line;
  const start = workspace.redact(line).slice(0, maxLineLength).toWellFormed();
  return `${start}[… line cut at ${maxLineLength} characters; bash can show the rest]`;
}

/** Streams lines from number `first` on. Earlier lines are only counted, and of a long line only the start is held. */
async function* linesFrom(file: Location, first: number, signal: AbortSignal): AsyncGenerator<string> {
  const held = Buffer.allocUnsafe(maxLineBytes);
  const decoder = new TextDecoder();
  let heldBytes = 0;
  let ended = 0;
  let lastByte: number | undefined;
  for await (const chunk of createReadStream(file.real, { signal, highWaterMark: 1 << 18 }) as AsyncIterable<Buffer>) {
    if (lastByte === undefined && chunk.subarray(0, sniffedBytes).includes(0)) {
      const { size } = await stat(file.real);
      throw new ToolError(`${file.shown} is a binary file of ${plural(size, "byte")}, so it is not shown.`);
    }
    lastByte = chunk.at(-1);
    for (let start = 0; start < chunk.length;) {
      const end = chunk.indexOf(0x0a, start);
      if (ended + 1 >= first) heldBytes += chunk.copy(held, heldBytes, start, end < 0 ? chunk.length : end);
      if (end < 0) break;
      if (++ended >= first) yield decoder.decode(held.subarray(0, heldBytes)).replace(/\r$/, "");
      heldBytes = 0;
      start = end + 1;
    }
  }
  if (heldBytes > 0) yield decoder.decode(held.subarray(0, heldBytes));
  const total = lastByte === undefined || lastByte === 0x0a ? ended : ended + 1;
  if (first > Math.max(total, 1)) {
    throw new ToolError(`Offset ${first} is past the end: ${file.shown} has ${plural(total, "line")}.`);
  }
}
