export const toLf = (text: string): string => text.replaceAll("\r\n", "\n");

/** The line ending in use at `offset`: that of the line there, or of the line before where it has none. */
export function endingAt(text: string, offset: number): string {
  const next = text.indexOf("\n", offset);
  return text[(next < 0 ? text.lastIndexOf("\n") : next) - 1] === "\r" ? "\r\n" : "\n";
}

/**
 * Gives a model's text the line endings of the text that it replaces. A line that was there before keeps its own
 * ending, and a new one follows the line above it, or `first`. A CRLF that the model spelled out stays.
 */
export function withEndingsOf(replaced: string, text: string, first: string): string {
  if (first === "\n" && !replaced.includes("\r\n")) return text;
  const known = new Map<string, string[]>();
  for (const line of replaced.split("\n").slice(0, -1).reverse()) {
    const [content, ending] = line.endsWith("\r") ? [line.slice(0, -1), "\r\n"] : [line, "\n"];
    known.getOrInsert(content, []).push(ending);
  }
  let ending = first;
  const lines = text.split("\n");
  const last = lines.pop();
  const ended = lines.map((line) => {
    ending = known.get(line)?.pop() ?? ending;
    return line + (line.endsWith("\r") ? "\n" : ending);
  });
  return ended.join("") + last;
}

/** Turns an offset into `toLf(text)` into the matching offset into `text`. */
export function offsetBeforeToLf(text: string, offset: number): number {
  let result = offset;
  for (let at = text.indexOf("\r\n"); at >= 0 && at < result; at = text.indexOf("\r\n", at + 2)) result++;
  return result;
}

export function countNewlines(text: string, end = text.length): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at >= 0 && at < end; at = text.indexOf("\n", at + 1)) count++;
  return count;
}
