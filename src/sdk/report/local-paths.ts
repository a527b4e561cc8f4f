/** The folders of this machine that a report should not name. */
export interface Places {
  /** The project's folder and the workspace's. Paths in them become relative. */
  roots: readonly string[];
  home?: string | undefined;
}

/** Matches a folder as the whole of a path or as its start, and never as a part of a longer name. */
const atStartOfPath = (folder: string) =>
  new RegExp(`(?:file://|(?<![\\w./~]))${RegExp.escape(folder)}(?:(/)(?=\\S)|(?![\\w-]|\\.\\w))`, "g");

/** A copy of plain data in whose texts those folders are `.` and `~`. It comes before any text is cut short. */
export function withoutPlaces<T>(data: T, { roots, home }: Places): T {
  const rules = [...roots.map((folder) => [folder, ".", ""]), [home ?? "", "~", "~/"]]
    .map(([folder = "", whole = "", start = ""]) => ({ folder, whole, start, pattern: atStartOfPath(folder) }))
    .filter(({ folder }) => folder.length > 1)
    .sort((a, b) => b.folder.length - a.folder.length);
  const copy = (value: unknown): unknown => {
    if (typeof value === "string")
      return rules.reduce(
        (text, rule) => text.replace(rule.pattern, (_, slash) => (slash ? rule.start : rule.whole)),
        value,
      );
    if (Array.isArray(value)) return value.map(copy);
    if (value instanceof Set) return new Set([...value].map(copy));
    if (value instanceof Map) return new Map([...value].map(([key, entry]) => [copy(key), copy(entry)]));
    if (typeof value !== "object" || value === null) return value;
    return Object.fromEntries(Object.entries(value).map(([key, entry]) => [key, copy(entry)]));
  };
  return copy(data) as T;
}
