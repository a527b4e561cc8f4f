import { Graph, layout, type Point } from "@dagrejs/dagre";
import type { Outline } from "../../protocol.ts";

interface Drawing {
  /** The size of every step. */
  box: { width: number; height: number };
  width: number;
  height: number;
  /** The centres of the steps, in their order. */
  steps: Point[];
  /** In the order of the links. `at` is where a label goes. */
  links: { path: string; at: Point }[];
}

/** All that a drawing depends on. A step's status is not part of it, so nothing moves as a run goes on. */
export const shapeOf = ({ steps, links }: Outline): string =>
  JSON.stringify([steps.map(({ id }) => id), links.map(({ from, to, label }) => [from, to, label])]);

/** A curve through the midpoints of a line's legs. */
function curve(points: readonly Point[]): string {
  const legs = points.map(({ x, y }, at) => {
    const next = points[at + 1];
    if (at === 0 || !next) return `${at === 0 ? "M" : "L"}${x} ${y}`;
    return `Q${x} ${y} ${(x + next.x) / 2} ${(y + next.y) / 2}`;
  });
  return legs.join("");
}

export function draw({ steps, links }: Outline): Drawing {
  const graph = new Graph({ multigraph: true });
  graph.setGraph({ nodesep: 14, edgesep: 12, ranksep: 32, marginx: 16, marginy: 20 });
  const longest = Math.max(...steps.map(({ label }) => label.length));
  const box = { width: Math.min(220, Math.max(152, 70 + 6.5 * longest)), height: 48 };
  // Steps are named by position, since the library keeps names as the keys of plain objects.
  const names = new Map(steps.map(({ id }, at) => [id, `n${at}`]));
  for (const name of names.values()) graph.setNode(name, { ...box });
  const edges = links.map(({ from, to, label }, at) => {
    const edge = { v: names.get(from) as string, w: names.get(to) as string, name: `e${at}` };
    graph.setEdge(edge, label ? { width: label.length * 6.5, height: 16, labelpos: "c" } : {});
    return edge;
  });
  layout(graph);
  const { width = 0, height = 0 } = graph.graph();
  return {
    box,
    width,
    height,
    steps: [...names.values()].map((name) => graph.node(name)),
    links: edges.map((edge) => {
      const { points, x = 0, y = 0 } = graph.edge(edge);
      return { path: curve(points), at: { x, y } };
    }),
  };
}
