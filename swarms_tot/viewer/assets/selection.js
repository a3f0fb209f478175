// Selects, folds and zooms.

function refresh() {
  repaintMinimapSoon();
  frameMinimap(); // It measures the page, which is cheap only before the cards change.
  draw();
  showPanel();
  showMatches();
}

function unfoldTo(node) {
  const closed = lineage(node.parent).filter((ancestor) => view.folded.has(ancestor));
  if (closed.length) rearrange(closed[0], () => closed.forEach((ancestor) => view.folded.delete(ancestor)));
}

function select(node, centre = false) {
  unfoldTo(node);
  if (node !== view.selected && view.tab !== "result") byId(`panel-${view.tab}`).scrollTop = 0;
  view.selected = node;
  scrollToNode(node, centre);
  refresh();
}

/** Selects on the reader's word, so the node is shown and a replay leaves it selected. */
function choose(node, tab = ["transcript", "compare"].includes(view.tab) ? view.tab : "node") {
  view.following = false;
  select(node);
  showTab(tab);
}

function toggleFold(node) {
  if (childrenOf(node).length) rearrange(node, () => view.folded.delete(node) || view.folded.add(node));
  choose(node);
}

/** Folds every branch but the one that leads to `node`. */
function foldAround(node) {
  const path = new Set(lineage(node));
  rearrange(null, () => (view.folded = new Set(timeline.filter((other) => other.children.length && !path.has(other)))));
  stage.scrollLeft = 0;
  select(node, true);
}

const goal = bestNode ?? root;

/** A replay ends first, since it keeps the best node back. */
function showBest() {
  seek(END);
  find("");
  foldAround(goal);
}

function unfoldAll() {
  rearrange(view.selected, () => view.folded.clear());
  select(view.selected);
}

function zoomBy(factor, anchor = view.selected) {
  rearrange(anchor, () => (camera.zoom = clamp(camera.zoom * factor, ZOOM.least, ZOOM.most)));
  refresh();
}

function nextInColumn(step) {
  const column = layout.nodes.filter((node) => node.depth === view.selected.depth);
  choose(column[column.indexOf(view.selected) + step] ?? view.selected);
}
