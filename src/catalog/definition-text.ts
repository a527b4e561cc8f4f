import { readFileSync, realpathSync, statSync } from "node:fs";
import { relative } from "node:path";
import { codeOf, UsageError } from "../base/errors.ts";
import { within } from "../workspace/paths.ts";
import { isSecretPath } from "../workspace/secret-files.ts";

/** About 64,000 tokens: more would crowd the task out of a prompt. */
const promptKilobytes = 256;

const refusal = (message: string) => new UsageError("bad_definition", message);

function bytesOf(file: string, boundary: string | undefined, maxKilobytes: number): Buffer {
  const real = realpathSync.native(file);
  if (boundary !== undefined) {
    if (!within(boundary, real)) throw refusal(`leads outside ${boundary}, so it is not read; copy the file in`);
    const path = relative(boundary, real);
    // Git's own files may hold a token in a remote's address.
    if (isSecretPath(path) || /(^|\/)\.git(\/|$)/i.test(path))
      throw refusal(`leads to ${path}, which may hold secrets, so it is not read`);
  }
  const info = statSync(real);
  if (!info.isFile()) throw refusal("is not a regular file");
  const limit = maxKilobytes < 1024 ? `${maxKilobytes} KB` : `${maxKilobytes / 1024} MB`;
  if (info.size > maxKilobytes * 1024) throw refusal(`is larger than the limit of ${limit}; split it up`);
  return readFileSync(real);
}

/**
 * A definition's text, with line feeds and no byte-order mark. Given a `boundary`, which must be a real
 * path, the file must lie inside it and be no secret. An error's message is a phrase to put after the file's name.
 */
export function readDefinitionText(file: string, boundary?: string, maxKilobytes = promptKilobytes): string {
  const notText = "is not UTF-8 text (it may be binary, UTF-16 or a Windows code page); save it as UTF-8";
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(bytesOf(file, boundary, maxKilobytes));
    if (text.includes("\0")) throw refusal(notText);
    return text.replace(/\r\n?/g, "\n");
  } catch (error) {
    if (error instanceof UsageError) throw error;
    if (error instanceof TypeError) throw refusal(notText);
    throw refusal(
      codeOf(error) === "ENOENT" ? "does not exist, or links to nothing" : `cannot be read (${codeOf(error)})`,
    );
  }
}
