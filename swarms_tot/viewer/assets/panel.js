// The panel's tabs, and the handle that resizes it: sideways, or on a narrow screen up and down.

const [aside, handle] = [document.querySelector("aside"), byId("handle")];
const narrow = matchMedia("(max-width: 720px)");
const LEAST = { panel: { width: 260, height: 130 }, tree: { width: 260, height: 110 } };
const PANELS = { result: resultPanel, node: nodePanel, transcript: transcriptPanel, compare: comparePanel };
/** What the panel was made from, and where in it the sought words first stand. */
let drawn = {};

/** It is left alone while nothing in it changes, so that a replay does not disturb its reader. */
function showPanel() {
  const { tab, selected: node } = view;
  const ofNode = [node.id, kindOf(node), isSettled(node), node.duplicates.filter(isSettled).length, view.whole];
  const parts = { result: [view.time, byId("overview").hidden], compare: [view.time, node.id, view.rival?.id] };
  const look = [tab, replaying(), view.sought, parts[tab] ?? ofNode].join();
  if (drawn.look === look || !PANELS[tab]) return;
  const panel = fill(byId(`panel-${tab}`), PANELS[tab]());
  drawn = { look, match: highlight("in-panel", [...panel.querySelectorAll(".text")]) };
  if (drawn.match) scrollToRange(drawn.match);
}

function showTab(name) {
  if (name === view.tab) return;
  if (PANELS[view.tab]) fill(byId(`panel-${view.tab}`));
  [view.tab, document.body.dataset.tab, drawn] = [name, name, {}];
  for (const tab of byId("tabs").children) {
    tab.ariaSelected = tab.value === name;
    tab.tabIndex = tab.value === name ? 0 : -1;
    byId(`panel-${tab.value}`).hidden = tab.value !== name;
  }
  showPanel();
}

byId("tab-compare").hidden = END < 2;
[...byId("tabs").querySelectorAll(":not([hidden])[role=tab]")].forEach((tab, place, tabs) => {
  // After a click, the arrows move in the tree or scroll the panel. From the keyboard, they go on to the next tab.
  tab.onclick = ({ detail: clicks }) => {
    showTab(tab.value);
    if (clicks) focusTab();
  };
  tab.onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step) return;
    const next = tabs.at((place + step) % tabs.length);
    showTab(next.value);
    next.focus();
  };
});

const focusTab = () => (view.tab === "node" ? stage : byId(`panel-${view.tab}`)).focus({ preventScroll: true });

const extent = (box) => (narrow.matches ? box.offsetHeight : box.offsetWidth);
/** What the panel and the tree share. */
const room = () => extent(aside) + extent(stage.parentNode);

function resizePanel(pixels) {
  const side = narrow.matches ? "height" : "width";
  const whole = narrow.matches ? innerHeight : innerWidth;
  const kept = clamp(pixels, LEAST.panel[side], room() - LEAST.tree[side]);
  // As a share of the window, so that it still fits when the window changes.
  document.body.style.setProperty(`--panel-${side}`, `${(100 * kept) / whole}${narrow.matches ? "dvh" : "vw"}`);
  describePanel();
}

function describePanel() {
  byId("tab-node").textContent = narrow.matches ? "Tree" : "Node";
  handle.ariaOrientation = narrow.matches ? "horizontal" : "vertical";
  handle.ariaValueNow = Math.round((100 * extent(aside)) / room());
}

handle.onpointerdown = (down) => {
  const size = extent(aside);
  down.preventDefault();
  handle.setPointerCapture(down.pointerId);
  handle.onpointermove = (move) => resizePanel(size + (narrow.matches ? down.y - move.y : down.x - move.x));
};
handle.onlostpointercapture = () => (handle.onpointermove = null);
handle.onkeydown = (event) => {
  const step = { ArrowLeft: 40, ArrowUp: 40, ArrowRight: -40, ArrowDown: -40, Home: -Infinity, End: Infinity }[
    event.key
  ];
  if (!step) return;
  event.preventDefault();
  event.stopPropagation();
  resizePanel(extent(aside) + step);
};
