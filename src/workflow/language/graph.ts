/** Questions about paths in a directed graph whose nodes are numbered from 0. Nothing here recurses. */

/** Each node's successors. */
export type Edges = readonly (readonly number[])[];

export function reversed(edges: Edges): Edges {
  const result = edges.map((): number[] => []);
  for (const [from, targets] of edges.entries()) for (const to of targets) result[to]?.push(from);
  return result;
}

/** The nodes that `root` leads to, each after those first found through it. It skips `seen` ones, and adds to that. */
export function postorder(edges: Edges, root: number, seen = new Set<number>()): number[] {
  if (seen.has(root)) return [];
  const order: number[] = [];
  const stack = [{ node: root, next: 0 }];
  seen.add(root);
  for (let top = stack.at(-1); top; top = stack.at(-1)) {
    const node = edges[top.node]?.[top.next++];
    if (node === undefined) {
      order.push(top.node);
      stack.pop();
    } else if (!seen.has(node)) {
      seen.add(node);
      stack.push({ node, next: 0 });
    }
  }
  return order;
}

/** Gives a test of whether a path of at least one edge leads from one node to another, among those that `root` reaches. */
export function pathTest(edges: Edges, root: number): (from: number, to: number) => boolean {
  const order = postorder(edges, root).reverse();
  const reached = new Set(order);
  const sources = reversed(edges).map((nodes) => nodes.filter((node) => reached.has(node)));
  const ancestors = edges.map(() => 0n);
  const seen = new Set<number>();
  // Kosaraju's second pass meets each strongly connected component after all that lead to it.
  for (const first of order) {
    const component = postorder(sources, first, seen);
    let bits = 0n;
    for (const source of new Set(component.flatMap((node) => sources[node] ?? [])))
      bits |= (ancestors[source] ?? 0n) | (1n << BigInt(source));
    for (const node of component) ancestors[node] = bits;
  }
  return (from, to) => (((ancestors[to] ?? 0n) >> BigInt(from)) & 1n) === 1n;
}

/** Each node's immediate dominator, or -1, by the method of Cooper, Harvey and Kennedy. */
function dominators(edges: Edges, root: number): Int32Array {
  const order = postorder(edges, root);
  const rank = new Int32Array(edges.length);
  for (const [position, node] of order.entries()) rank[node] = position;
  // Meeting the deepest first keeps a handler that every step leads to from costing a walk for each of them.
  const sources = reversed(edges).map((nodes) => nodes.toSorted((a, b) => (rank[a] ?? 0) - (rank[b] ?? 0)));
  const parent = new Int32Array(edges.length).fill(-1);
  parent[root] = root;

  function meet(a: number, b: number): number {
    while (a !== b) {
      if ((rank[a] ?? 0) < (rank[b] ?? 0)) a = parent[a] ?? root;
      else b = parent[b] ?? root;
    }
    return a;
  }

  const rest = order.reverse().slice(1);
  for (let changed = true; changed;) {
    changed = false;
    for (const node of rest) {
      const found = (sources[node] ?? []).filter((source) => parent[source] !== -1).reduce(meet);
      changed ||= parent[node] !== found;
      parent[node] = found;
    }
  }
  return parent;
}

/** Gives a test of whether every path from `root` to `node` passes through `gate`. A node is its own gate. */
export function gateTest(edges: Edges, root: number): (gate: number, node: number) => boolean {
  const parents = Array.from(dominators(edges, root), (parent, node) => (parent < 0 || node === root ? [] : [parent]));
  const isAbove = pathTest(reversed(parents), root);
  return (gate, node) => gate === node || isAbove(gate, node);
}
