import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { Text } from "./text.tsx";

interface Line {
  kind: "file" | "meta" | "hunk" | "added" | "removed" | "same";
  text: string;
  number?: number;
}

/** Lines are drawn this many at a time, so that a long diff neither stalls the page nor leaves any out. */
const batch = 500;

/** Every line is kept. A hunk's own counts tell its lines from headers that look like them. */
function linesOf(patch: string): Line[] {
  let [number, before, after] = [0, 0, 0];
  return patch
    .replace(/\n$/, "")
    .split("\n")
    .map((text): Line => {
      const hunk = /^@@ -\d+(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/.exec(text);
      if (hunk) [before, number, after] = [Number(hunk[1] ?? 1), Number(hunk[2]), Number(hunk[3] ?? 1)];
      if (text.startsWith("diff --git ")) before = after = 0;
      if (hunk) return { kind: "hunk", text };
      if (before + after <= 0 || !/^[-+ ]/.test(text))
        return { kind: text.startsWith("diff ") ? "file" : "meta", text };
      if (text[0] !== "+") before--;
      if (text[0] === "-") return { kind: "removed", text };
      after--;
      return { kind: text[0] === "+" ? "added" : "same", text, number: number++ };
    });
}

/** Git's headers, as one line with the file's name. */
function tidied(lines: Line[]): Line[] {
  let named = false;
  return lines.flatMap((line): Line[] => {
    if (line.kind === "file") {
      named = true;
      return [{ ...line, text: line.text.replace(/^diff --git a\/(.*) b\/\1$/, "$1") }];
    }
    const header = line.kind === "meta" && (/^(?:---|\+\+\+) /.test(line.text) || (named && /^index /.test(line.text)));
    return header ? [] : [line];
  });
}

function Batch({ lines }: { lines: Line[] }) {
  const draw = ({ kind, text, number }: Line) => (
    <div class={kind} data-number={number}>
      <span>
        <Text>{text}</Text>
      </span>
    </div>
  );
  return useMemo(() => <div class={lines.length === batch ? "batch" : undefined}>{lines.map(draw)}</div>, [lines]);
}

interface Props {
  patch: string;
  /** Leaves even the headers as they are. */
  verbatim?: boolean;
  /** Called once the last line is on the page. */
  onWhole?: (() => void) | undefined;
}

export function Diff({ patch, verbatim = false, onWhole }: Props) {
  const batches = useMemo(() => {
    const lines = verbatim ? linesOf(patch) : tidied(linesOf(patch));
    return Array.from({ length: Math.ceil(lines.length / batch) }, (_, at) =>
      lines.slice(at * batch, (at + 1) * batch),
    );
  }, [patch, verbatim]);
  const [drawn, setDrawn] = useState(1);
  useLayoutEffect(() => {
    if (drawn >= batches.length) return onWhole?.();
    const timer = setTimeout(() => setDrawn(drawn + 1));
    return () => clearTimeout(timer);
  }, [drawn, batches]);
  return (
    <div class="diff">
      {batches.slice(0, drawn).map((lines, at) => (
        <Batch key={at} lines={lines} />
      ))}
    </div>
  );
}
