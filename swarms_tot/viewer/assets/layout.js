// Gives each visible node a row. Its column is its depth.

/**
 * Packs sibling subtrees as closely as their outlines allow. A parent stands in the middle of its
 * children, except on the best path, which is kept straight so that it can be read at a glance.
 * Returns the visible nodes, each before its children, and the size of the whole in rows and columns.
 */
function layOut() {
  const nodes = [];
  for (const stack = [root]; stack.length;) {
    const node = stack.pop();
    nodes.push(node);
    node.shown = view.folded.has(node) ? [] : childrenOf(node);
    for (let i = node.shown.length; i--;) stack.push(node.shown[i]);
  }

  // An outline holds a subtree's first and last row at each level, counted from its own root.
  const outlines = new Map();
  for (const node of nodes.toReversed()) {
    const [first, last] = [[], []];
    for (const child of node.shown) {
      const outline = outlines.get(child);
      outlines.delete(child);
      child.offset = 0;
      for (let level = Math.min(last.length, outline.first.length); level--;) {
        child.offset = Math.max(child.offset, last[level] + 1 - outline.first[level]);
      }
      outline.first.forEach((row, level) => {
        first[level] ??= row + child.offset;
        last[level] = outline.last[level] + child.offset;
      });
    }
    const own = node.shown.find(isBest)?.offset ?? (last[0] ?? 0) / 2;
    for (const child of node.shown) child.offset -= own;
    const fromHere = (rows) => [0, ...rows.map((row) => row - own)];
    outlines.set(node, { first: fromHere(first), last: fromHere(last) });
  }

  const { first, last } = outlines.get(root);
  const top = Math.min(...first);
  for (const node of nodes) node.row = node.parent ? node.parent.row + node.offset : -top;
  return { nodes, rows: Math.max(...last) - top + 1, columns: first.length };
}
