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

/**
 * A link leaves and enters its steps at the top or bottom, and bends between the rows. The library's own ends are on
 * any side, and so can pass behind a neighbour.
 */
function curve(points: readonly Point[], from: Point, to: Point, { width, height }: Drawing["box"]): string {
  if (from === to) {
    const side = from.x + width / 2;
    return `M${side} ${from.y - 10}c26 -8 26 28 0 20`;
  }
  const bends = points.slice(1, -1);
  const port = (centre: Point, toward: Point) => ({
    x: centre.x + Math.max(-width / 4, Math.min(width / 4, toward.x - centre.x)),
    y: centre.y + (Math.sign(toward.y - centre.y) * height) / 2,
  });
  const [first, last] = [port(from, bends[0] ?? to), port(to, bends.at(-1) ?? from)];
  // The arrowhead needs a straight end.
  const approach = { x: last.x, y: last.y + Math.sign(from.y - to.y) * 6 };
  const stops = [first, ...(bends.length > 1 ? bends : []), approach];
  const legs = stops.slice(1).map(({ x, y }, at) => {
    const before = stops[at] as Point;
    const middle = (before.y + y) / 2;
    return `C${before.x} ${middle} ${x} ${middle} ${x} ${y}`;
  });
  return `M${first.x} ${first.y}${legs.join("")}L${last.x} ${last.y}`;
}

export function draw({ steps, links }: Outline): Drawing {
  const graph = new Graph({ multigraph: true });
  graph.setGraph({ nodesep: 14, edgesep: 12, ranksep: 36, marginx: 16, marginy: 20 });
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
      return { path: curve(points, graph.node(edge.v), graph.node(edge.w), box), at: { x, y } };
    }),
  };
}
