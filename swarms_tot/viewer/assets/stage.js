// Draws the tree. Only the cards near the window exist, so a tree's size costs little.

const stage = byId("stage");
const CELL = { width: CARD.width + 48, height: CARD.height + 9 };
const MARGIN = 20;
const OVERSCAN = 120;
const LEAST_MAPPED = 15;
const ZOOM = { least: 0.4, most: 1.6 };

stage.style.setProperty("--lines", LINES);
stage.style.setProperty("--card-width", `${CARD.width}px`);
stage.style.setProperty("--card-height", `${CARD.height}px`);

const cards = new Map();
const camera = { zoom: 1, left: 0, top: 0 };
let layout;

const leftOf = (node) => node.depth * CELL.width;
const topOf = (node) => node.row * CELL.height;

/** Where a node's corner is, in pixels from the corner of the window. */
function onScreen(node) {
  return {
    x: camera.left + leftOf(node) * camera.zoom - stage.scrollLeft,
    y: camera.top + topOf(node) * camera.zoom - stage.scrollTop,
  };
}

/** Lays the tree out anew after `change`, with `anchor` kept where it was on the screen. */
function rearrange(anchor, change) {
  const before = layout?.nodes.includes(anchor) && onScreen(anchor);
  change?.();
  layout = layOut();
  const width = (layout.columns * CELL.width - 28) * camera.zoom;
  const height = (layout.rows * CELL.height - 9) * camera.zoom;
  const nearlyFits = height < stage.offsetHeight * 2 && width < stage.parentNode.clientWidth * 2;
  byId("minimap").hidden = nearlyFits || layout.nodes.length < LEAST_MAPPED;
  Object.assign(byId("extent").style, { width: `${width + 2 * MARGIN}px`, height: `${height + 2 * MARGIN}px` });
  camera.left = Math.round(Math.max(MARGIN, (stage.clientWidth - width) / 2));
  camera.top = Math.round(Math.max(MARGIN, (stage.clientHeight - height) / 2));
  byId("plane").style.transform = `translate(${camera.left}px, ${camera.top}px) scale(${camera.zoom})`;
  if (before) stage.scrollBy(onScreen(anchor).x - before.x, onScreen(anchor).y - before.y);
}

/** Scrolls to a node that is out of sight. One that is far away is brought to the middle. */
function scrollToNode(node, centre = false) {
  const { x, y } = onScreen(node);
  const shift = (start, size, room, far) => {
    const least = clamp(0, start + size + MARGIN * 2 - room, start - MARGIN);
    return far || Math.abs(least) > room / 2 ? start + (size - room) / 2 : least;
  };
  stage.scrollBy(
    shift(x, CARD.width * camera.zoom, stage.clientWidth),
    shift(y, CARD.height * camera.zoom, stage.clientHeight, centre),
  );
}

function draw() {
  const x = (stage.scrollLeft - camera.left - OVERSCAN) / camera.zoom;
  const y = (stage.scrollTop - camera.top - OVERSCAN) / camera.zoom;
  const right = x + (stage.clientWidth + 2 * OVERSCAN) / camera.zoom;
  const bottom = y + (stage.clientHeight + 2 * OVERSCAN) / camera.zoom;
  const touches = (a, b) =>
    leftOf(b) < right &&
    leftOf(a) + CELL.width > x &&
    Math.min(topOf(a), topOf(b)) < bottom &&
    Math.max(topOf(a), topOf(b)) + CELL.height > y;

  // The selected card always exists, because a screen reader is pointed at it.
  drawCards(layout.nodes.filter((node) => touches(node, node) || node === view.selected));
  // The edges to the outermost children cover those to any other child that is out of sight.
  const trail = new Set(lineage(view.selected));
  const outermost = (node) => node === node.parent.shown[0] || node === node.parent.shown.at(-1);
  const needed = (node) => cards.has(node) || outermost(node) || trail.has(node) || isBest(node);
  drawEdges(
    layout.nodes.filter((node) => node.parent && touches(node.parent, node) && needed(node)),
    trail,
  );
  stage.setAttribute("aria-activedescendant", `node-${view.selected.id}`);
}

function drawCards(nodes) {
  const wanted = new Set(nodes);
  for (const [node, card] of cards) {
    if (!wanted.has(node)) (card.remove(), cards.delete(node));
  }
  let next = byId("cards").firstChild;
  for (const node of nodes) {
    if (!cards.has(node)) cards.set(node, byId("cards").insertBefore(element("div"), next));
    const card = cards.get(node);
    updateCard(card, node);
    next = card.nextSibling;
  }
  highlight("in-cards", [...byId("cards").querySelectorAll(".match .step")]);
}

function drawEdges(nodes, trail) {
  const paths = { plain: "", trail: "", best: "", original: "" };
  for (const node of nodes) paths[isBest(node) ? "best" : trail.has(node) ? "trail" : "plain"] += edgeTo(node);
  const { original } = view.selected;
  if (original && isSettled(view.selected) && layout.nodes.includes(original))
    paths.original = arc(view.selected, original);
  for (const [name, path] of Object.entries(paths)) byId(`edges-${name}`).setAttribute("d", path);
}

function edgeTo(node) {
  const [from, to] = [topOf(node.parent) + CARD.height / 2, topOf(node) + CARD.height / 2];
  const bend = clamp(to - from, -8, 8);
  const x = leftOf(node);
  return `M${x - 48} ${from}h30V${to - bend}q0 ${bend} 8 ${bend}H${x}`;
}

function arc(a, b) {
  const [[x1, y1], [x2, y2]] = [a, b].map((node) => [leftOf(node) + CARD.width, topOf(node) + CARD.height * 0.8]);
  return `M${x1} ${y1}C${x1 + 40} ${y1} ${x2 + 40} ${y2} ${x2} ${y2}`;
}
