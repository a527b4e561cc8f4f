import { resolve } from "node:path";
import type { Rolldown } from "tsdown";

/**
 * Each file costs a process a quarter of a millisecond before any of it runs, so what is loaded together is one chunk.
 * A module goes to the first chunk whose roots import it, however indirectly. The bundler splits the rest as it likes.
 */
const rootsOf = {
  sdk: ["index", "adapters"],
  wire: [
    "models/listed-prices",
    "models/wire/client",
    ...["anthropic", "openai-chat", "openai-responses"].map((api) => `models/${api}/protocol`),
  ],
  durable: ["sdk/workflow-runner"],
  shell: ["workspace/shell", "workspace/sandbox/sandbox", "workspace/sandbox/bubblewrap"],
};

function importedBy(roots: string[], graph: Rolldown.ChunkingContext): Set<string> {
  const reached = new Set(roots.map((root) => resolve(`src/${root}.ts`)));
  for (const id of reached) for (const imported of graph.getModuleInfo(id)?.importedIds ?? []) reached.add(imported);
  return reached;
}

export const groups = Object.entries(rootsOf).map(([chunk, roots], order): Rolldown.CodeSplittingGroup => {
  let modules: Set<string> | undefined;
  return {
    priority: Object.keys(rootsOf).length - order,
    name(id, graph) {
      modules ??= importedBy(roots, graph);
      return modules.has(id) && !graph.getModuleInfo(id)?.isEntry ? chunk : undefined;
    },
  };
});
