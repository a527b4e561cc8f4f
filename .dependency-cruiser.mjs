/** Layers from the top down. A module may import its own folder and the layers below it. */
const layers = [
  ["cli"],
  ["dashboard", "mcp", "pi"],
  ["testing"],
  ["sdk"],
  ["cluster"],
  ["evals"],
  ["workflow"],
  ["harness"],
  ["catalog"],
  ["agent"],
  ["tools"],
  ["models", "workspace"],
  ["journal"],
  ["base"],
];

const downwardOnly = layers.flatMap((layer, depth) =>
  layer.map((name) => ({
    name: `${name}-imports-downward`,
    severity: "error",
    from: { path: `^src/${name}/` },
    to: { path: "^src/", pathNot: `^src/(${[name, ...layers.slice(depth + 1).flat()].join("|")})/` },
  })),
);

export default {
  forbidden: [
    ...downwardOnly,
    {
      name: "core-stands-alone",
      severity: "error",
      from: { path: "^src/(core|adapters)\\.ts$" },
      to: { path: "^src/(cli|testing|sdk|cluster|evals|workflow|harness|catalog)/" },
    },
    {
      name: "every-folder-is-a-layer",
      severity: "error",
      from: {},
      to: { path: "^src/[^/]+/", pathNot: `^src/(${layers.flat().join("|")})/` },
    },
    // Agents start workflows, whose steps are agents. That one circle is in the product itself.
    {
      name: "no-cycles",
      severity: "error",
      from: {},
      to: { circular: true, viaOnly: { pathNot: "chimeras/agent-tools" } },
    },
  ],
  options: { doNotFollow: { path: "node_modules" }, tsPreCompilationDeps: true },
};
