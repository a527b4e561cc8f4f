import { code, prose } from "../../base/markdown-text.ts";
import { clip, plural, sha256 } from "../../base/text.ts";

/**
 * One step's lessons as Markdown. People edit these files, so a file is kept as its lines, and a change touches only
 * the lines that it is about.
 */

export interface Item {
  text: string;
  evidence: string;
  /** What the runs that found it were working on. */
  tasks: string[];
  /** The heading above it, unless that is Vera's. */
  heading: string;
  count: number;
  /** The day on which it was last found, or empty. */
  day: string;
  /** Marks of the latest runs that found it, by which none is counted twice. */
  runs: string[];
  /** A mark of the words that Vera wrote. */
  seal: string;
  /** A person wrote it, or has changed its words. */
  personal: boolean;
  /** Its lines, and those among them that hold a task or the count. */
  at: { all: number[]; tasks: number[]; tally?: number };
}

export interface LessonFile {
  /** Each with its line ending. */
  lines: string[];
  items: Item[];
  /** It holds something that a person wrote. */
  personal: boolean;
  /** Where a new item can go: the end, unless a code block or a comment is left open. */
  end: number;
}

export const longest = { text: 400, evidence: 400, task: 300 };
const keptRuns = 32;
const keptTasks = 3;

const title = "# Lessons for ";
const preface = "What the Challenger found in earlier runs, and looks for again. Add, reword or delete items freely.";

const bullet = /^(?:[-*+•]|\d+[.)])\s+(?:\[[ x]\]\s+)?/i;
const tally = /^Found in (\d{1,9}) runs?(?:, last on (\d{4}-\d\d-\d\d))?\s*(?:<!-- (\w+):([\w ]*)-->)?$/;
const field = /^(Evidence|Task):\s*/;
const conflictMarker = /^(?:<{7}|={7}|>{7}|\|{7})(?:\s|$)/;
const rule = /^([-*_])(?:\s*\1){2,}$/;

export const markOf = (text: string): string => sha256(text).slice(0, 6);

export function parseLessons(content: string): LessonFile {
  const lines = content.match(/[^\r\n]*(?:\r\n?|\n)|[^\r\n]+/g) ?? [];
  const file: LessonFile = { lines, items: [], personal: false, end: lines.length };
  let heading = "";
  let open: { item: Item; indent: number; continues: "text" | "evidence" | "task" } | undefined;
  for (let at = 0; at < lines.length; at++) {
    const line = (lines[at] as string).trim();
    if (line === "" || conflictMarker.test(line)) continue;
    const indent = (/^\ufeff?(\s*)/.exec(lines[at] as string)?.[1] ?? "").replaceAll("\t", "    ").length;
    const listed = bullet.test(line) && !rule.test(line);
    const body = line.replace(bullet, "");
    const last = endOfLiteral(lines, at);
    if (last !== undefined) {
      file.personal = true;
      if (open && indent > open.indent) open.item.personal = true;
      if (last === -1) file.end = at;
      at = last === -1 ? lines.length : last;
    } else if (open && indent > open.indent + (listed ? 1 : 0)) {
      open.continues = addLine(open.item, at, body, listed ? undefined : open.continues);
    } else if (listed && !(indent > 0 && (field.test(body) || tally.test(body)))) {
      open = { item: newItem(body, heading, at), indent, continues: "text" };
      file.items.push(open.item);
    } else if (open?.continues === "text" && open.item.at.all.at(-1) === at - 1 && /^[\p{L}\p{N}`("]/u.test(line)) {
      addLine(open.item, at, line, "text");
    } else {
      open = undefined;
      if (line.startsWith(title) || line === preface) continue;
      file.personal = true;
      if (line.startsWith("#")) heading = line;
    }
  }
  for (const item of file.items) item.personal ||= item.seal !== sealOf(item.text, item.evidence);
  file.personal ||= file.items.some(({ personal }) => personal);
  return file;
}

/** The last line of the code block or comment that opens at a line; -1 if it is never closed. */
function endOfLiteral(lines: readonly string[], at: number): number | undefined {
  const [opener] = /^(?:`{3,}(?!.*`)|~{3,}|<!--)/.exec((lines[at] as string).trim()) ?? [];
  if (opener === undefined) return undefined;
  return lines.findIndex((line, index) =>
    opener === "<!--" ? index >= at && line.includes("-->") : index > at && line.trim().startsWith(opener),
  );
}

function newItem(text: string, heading: string, at: number): Item {
  const unfound = { count: 0, day: "", runs: [], seal: "", personal: false };
  return { text, evidence: "", tasks: [], heading, ...unfound, at: { all: [at], tasks: [] } };
}

/** Adds a line below an item's first. A sub-item that is none of Vera's counts as evidence. */
function addLine(item: Item, at: number, body: string, continues: "text" | "evidence" | "task" | undefined) {
  item.at.all.push(at);
  const [, count, day = "", seal = "", runs = ""] = tally.exec(body) ?? [];
  if (count !== undefined) {
    // A merge conflict leaves two of these lines.
    item.at.tally ??= at;
    item.seal ||= seal;
    item.runs = [...new Set([...runs.split(" ").filter(Boolean), ...item.runs])];
    item.count = Math.max(item.count, Number(count));
    if (day > item.day) item.day = day;
    return "evidence";
  }
  const part = continues ?? (body.startsWith("Task:") ? "task" : "evidence");
  const words = continues ? body : body.replace(field, "");
  if (part !== "task") item[part] = `${item[part]} ${words}`.trim();
  else if (continues) item.tasks.push(`${item.tasks.pop()} ${words}`);
  else {
    item.tasks.push(words);
    item.at.tasks.push(at);
  }
  return part;
}

const sealOf = (text: string, evidence: string) => markOf(`${text}\n${evidence}`.replace(/\s+/g, " ").trim());

/** One run's finding, as it would stand in a file. */
export interface Sighting {
  text: string;
  evidence: string;
  task: string;
  seal: string;
  run: string;
  day: string;
}

export function sightingOf(finding: { text: string; evidence: string }, about: string, runId: string): Sighting {
  const text = prose(finding.text, longest.text);
  const evidence = prose(finding.evidence, longest.evidence);
  // The goal comes first and the step's action last, and both tell when the lesson applies.
  const task = prose(clip(about, longest.task - 3).replace(/\n\[… \d+ characters left out …\]\n/, " … "), longest.task);
  const day = new Date().toISOString().slice(0, 10);
  return { text, evidence, task, seal: sealOf(text, evidence), run: markOf(runId), day };
}

export const emptyFile = (step: string): LessonFile => parseLessons(`${title}${code(step, 100)}\n\n${preface}\n`);

const tallyLine = (count: number, day: string, seal: string, runs: readonly string[]) =>
  `Found in ${plural(count, "run")}, last on ${day} <!-- ${seal}: ${runs.slice(-keptRuns).join(" ")} -->`;

/** The file with some lines replaced, in its own line endings. */
function rewritten({ lines }: LessonFile, change: (line: string, at: number) => string[] | undefined): LessonFile {
  const ending = /\r\n?|\n/.exec(lines[0] ?? "")?.[0] ?? "\n";
  const changed = [...lines, ""].map((line, at) => {
    const replacement = change(line.replace(/[\r\n]+$/, ""), at);
    return replacement ? replacement.map((text) => text + ending).join("") : line.replace(/[^\r\n]$/, `$&${ending}`);
  });
  return parseLessons(changed.join(""));
}

export function withItem(file: LessonFile, { text, evidence, task, seal, run, day }: Sighting): LessonFile {
  const { lines, items, end } = file;
  const followsItem = items.at(-1)?.at.all.at(-1) === end - 1;
  const added = [
    ...(followsItem || !lines[end - 1]?.trim() ? [] : [""]),
    `- ${text}`,
    ...(evidence ? [`  - Evidence: ${evidence}`] : []),
    ...(task ? [`  - Task: ${task}`] : []),
    `  - ${tallyLine(1, day, seal, [run])}`,
  ];
  return rewritten(file, (line, at) => (at !== end ? undefined : line ? [...added, "", line] : added));
}

/** Counts one more run for an item. Its words stay as they are. */
export function withSighting(file: LessonFile, item: Item, { task, run, day }: Sighting): LessonFile {
  const { all, tally, tasks } = item.at;
  const fields = [
    ...(task && !item.tasks.includes(task) && tasks.length < keptTasks ? [`Task: ${task}`] : []),
    tallyLine(item.count + 1, day, item.seal || "own", [...item.runs, run]),
  ];
  const marker = /^\s*\S+\s+/;
  const [first = ""] = marker.exec((file.lines[all[0] as number] as string).replace("\ufeff", "")) ?? [];
  return rewritten(file, (line, at) => {
    if (at !== (tally ?? all.at(-1))) return undefined;
    const lead = tally === undefined ? `${first.replace(/\S/g, " ")}- ` : line.slice(0, line.indexOf("Found in"));
    return [...(tally === undefined ? [line] : []), ...fields.map((text) => lead + text)];
  });
}

export function without(file: LessonFile, items: readonly Item[]): LessonFile {
  const dropped = new Set(items.flatMap(({ at }) => at.all));
  return rewritten(file, (_, at) => (dropped.has(at) ? [] : undefined));
}

/** Being found often speaks for a lesson. Each month in which it is not found speaks against it. */
export function usefulness({ count, day }: Item): number {
  const months = (Date.now() - Date.parse(day)) / (30 * 86_400_000);
  return count / (1 + Math.max(0, Math.floor(months) || 0));
}
