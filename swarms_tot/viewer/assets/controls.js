// What the mouse and the keys do.

const systemDark = matchMedia("(prefers-color-scheme: dark)");

function setDark(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  byId("theme").ariaPressed = dark;
}

const BUTTONS = {
  previous: () => nextMatch(-1),
  next: () => nextMatch(1),
  "fold-best": () => (find(""), foldAround(goal())),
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
  End: () => choose(goal()),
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
  "?": () => showTab(byId("tab-help")),
};
const FINDER_KEYS = {
  Enter: (event) => nextMatch(event.shiftKey ? -1 : 1),
  Escape: () => (find(""), stage.focus()),
};

for (const [id, action] of Object.entries(BUTTONS)) byId(id).onclick = action;

/** The keys that are ours where the focus is. A button keeps Enter, and the slider and the panel keep the arrows. */
function keysAt(target) {
  if (target === stage || target === document.body) return TREE_KEYS;
  return target.matches("button, summary") ? ARROW_KEYS : {};
}

document.onkeydown = (event) => {
  const { target, key } = event;
  if (!layout || event.ctrlKey || event.metaKey || event.isComposing || (event.altKey && key.length > 1)) return;
  const action = target === finder ? FINDER_KEYS[key] : (keysAt(target)[key] ?? PAGE_KEYS[key.toLowerCase()]);
  if (!action) return;
  event.preventDefault();
  action(event);
};

document.onclick = ({ target, detail: clicks }) => {
  const node = nodeById.get(Number(target.closest("[data-node]")?.dataset.node));
  if (node) {
    setPlaying(false);
    (target.matches(".fold") ? toggleFold : choose)(node);
  }
  // After a click, the arrows move in the tree. From the keyboard, they go on to the next tab.
  if (node || (clicks && target.matches("[role=tab]"))) stage.focus({ preventScroll: true });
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
