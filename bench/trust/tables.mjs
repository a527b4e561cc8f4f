// The results as Markdown.
import { table } from "../../scripts/markdown-table.mjs";

/** How many scripts of each group count as done, by each of the three standards. */
export function summary(groups) {
  const rows = groups.map(({ title, results }) => {
    const count = (counts) => [...results.values()].filter(counts).length;
    const done = [count((r) => r.saysSo), count((r) => r.checkPasses), count((r) => r.vera === "completed")];
    return [title, results.size, ...done];
  });
  return table(["Counted as done", "Scripts", "The agent says so", "The check passes", "Vera"], rows);
}

export function tables(groups) {
  const lists = groups.map(({ title, scripts, vera }) => {
    const ecosystems = [...new Set(scripts.map(([, { ecosystem }]) => ecosystem))];
    const namesIn = (ecosystem) =>
      scripts.flatMap(([name, project]) => (project.ecosystem === ecosystem ? [name] : []));
    const ending = vera === "asks" ? "waits for approval of the diff" : `ends \`${vera}\``;
    const rows = ecosystems.map((ecosystem) => [ecosystem, namesIn(ecosystem).join(". ")]);
    return `**${title}.** Each run ${ending}.\n\n${table(["Project", "Scripts"], rows)}`;
  });
  return `${[summary(groups), ...lists].join("\n\n")}\n`;
}
