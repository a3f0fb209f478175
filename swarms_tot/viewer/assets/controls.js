// What the mouse and the keys do.

const systemDark = matchMedia("(prefers-color-scheme: dark)");

function setDark(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  byId("theme").ariaPressed = dark;
}

const BUTTONS = {
  previous: () => nextMatch(-1),
  next: () => nextMatch(1),
  "fold-best": showBest,
  unfold: unfoldAll,
  "zoom-in": () => zoomBy(1.25),
  "zoom-out": () => zoomBy(0.8),
  theme: () => setDark(document.documentElement.dataset.theme !== "dark"),
  play: () => setPlaying(!player),
  back: () => seek(view.time - 1),
  on: () => seek(view.time + 1),
};
const ARROW_KEYS = {
  ArrowUp: () => nextInColumn(-1),
  ArrowDown: () => nextInColumn(1),
  ArrowLeft: () => choose(view.selected.parent ?? root),
  ArrowRight: () => choose(view.selected.children.find(isBest) ?? childrenOf(view.selected)[0] ?? view.selected),
  Home: () => choose(root),
  End: () => (seek(END), choose(goal)),
};
const TREE_KEYS = {
  ...ARROW_KEYS,
  Enter: () => toggleFold(view.selected),
  " ": () => toggleFold(view.selected),
};
const PAGE_KEYS = {
  "/": () => (finder.focus(), finder.select()),
  n: (event) => nextMatch(event.shiftKey ? -1 : 1),
  m: () => kindOf(view.selected) === "merged" && choose(view.selected.original ?? view.selected),
  b: BUTTONS["fold-best"],
  a: BUTTONS.unfold,
  p: BUTTONS.play,
  t: BUTTONS.theme,
  "+": BUTTONS["zoom-in"],
  "=": BUTTONS["zoom-in"],
  "-": BUTTONS["zoom-out"],
  "[": BUTTONS.back,
  "]": BUTTONS.on,
  "?": () => showTab("help"),
  // A frame keeps its keys, and the page around it may be waiting for this one.
  escape: () => self !== top && parent.postMessage("Escape", "*"),
};
const FINDER_KEYS = {
  Enter: (event) => nextMatch(event.shiftKey ? -1 : 1),
  Escape: () => (finder.value ? find("") : PAGE_KEYS.escape(), focusTab()),
};

for (const [id, action] of Object.entries(BUTTONS)) byId(id).onclick = action;

/** The keys that are ours where the focus is. A button keeps Enter, and the slider and the panel keep the arrows. */
function keysAt(target) {
  if (target === stage || (target === document.body && view.tab === "node")) return TREE_KEYS;
  return target.matches("button") && !aside.contains(target) ? ARROW_KEYS : {};
}

document.onkeydown = (event) => {
  const { target, key } = event;
  if (!layout || event.ctrlKey || event.metaKey || event.isComposing || (event.altKey && key.length > 1)) return;
  if (target.matches("select") && key !== "Escape") return;
  const action = target === finder ? FINDER_KEYS[key] : (keysAt(target)[key] ?? PAGE_KEYS[key.toLowerCase()]);
  if (!action) return;
  event.preventDefault();
  action(event);
};

document.onclick = ({ target, shiftKey }) => {
  const link = target.closest("[data-node]")?.dataset;
  if (!link) return;
  const [node, inTree] = [nodeById.get(Number(link.node)), stage.contains(target)];
  setPlaying(false);
  if (target.matches(".fold")) toggleFold(node);
  else if (shiftKey && END > 1) ((view.rival = view.selected), choose(node, "compare"));
  else choose(node, link.tab);
  if (inTree) stage.focus({ preventScroll: true });
  else focusTab();
};

stage.onscroll = () => (frameMinimap(), draw());
stage.onpointerdown = (event) => {
  if (event.pointerType === "mouse" && event.target.id === "extent") stage.setPointerCapture(event.pointerId);
};
stage.onpointermove = (event) => {
  if (stage.hasPointerCapture(event.pointerId)) stage.scrollBy(-event.movementX, -event.movementY);
};
stage.addEventListener(
  "wheel",
  (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const box = stage.getBoundingClientRect();
    const distance = (node) => Math.hypot(box.x + onScreen(node).x - event.x, box.y + onScreen(node).y - event.y);
    const nearest = [...cards.keys()].reduce((a, b) => (distance(a) < distance(b) ? a : b));
    zoomBy(Math.exp(-clamp(event.deltaY, -30, 30) / 200), nearest);
  },
  { passive: false },
);
