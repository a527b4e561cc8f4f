/**
 * The lines of a stream of UTF-8 bytes, without their LF or CRLF endings. Empty lines are kept.
 * Text after the last line ending is a line too.
 */
export async function* linesOf(chunks) {
  for await (const chunk of chunks) {
    const lines = chunk.toString("utf8").split(/\r?\n/);
    if (lines.at(-1) === "") lines.pop();
    yield* lines;
  }
}
