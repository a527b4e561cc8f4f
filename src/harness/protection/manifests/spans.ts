/** A stretch of a text. Those of one text do not overlap, and come in order. */
export interface Span {
  /** The same for the same thing in two versions of the text. */
  key: string;
  start: number;
  end: number;
}

/**
 * The host's text with the donor's spans in the place of its own. Spans are paired by key, in order. One that only the
 * host has is dropped, and one that only the donor has goes where `home` says.
 */
export function graft<S extends Span>(
  [host, hostSpans]: [string, readonly S[]],
  [donor, donorSpans]: [string, readonly S[]],
  home: (span: S) => number = () => host.length,
): string {
  const slots = Map.groupBy(hostSpans, ({ key }) => key);
  const edits = donorSpans.map((span) => {
    const { start, end } = slots.get(span.key)?.shift() ?? { start: home(span), end: home(span) };
    return { start, end, text: donor.slice(span.start, span.end) };
  });
  for (const { start, end } of [...slots.values()].flat()) edits.push({ start, end, text: "" });

  let [result, done] = ["", 0];
  for (const { start, end, text } of edits.sort((a, b) => a.start - b.start || a.end - b.end)) {
    result += host.slice(done, start) + text;
    done = Math.max(done, end);
  }
  return result + host.slice(done);
}

export const blanked = (text: string): string => text.replace(/[^\n]/g, " ");
