// The panel's tabs, and the handle that resizes it: sideways, or on a narrow screen up and down.

const [aside, handle, tabs] = [document.querySelector("aside"), byId("handle"), [...byId("tabs").children]];
const narrow = matchMedia("(max-width: 720px)");
const LEAST = { width: 260, height: 130, tree: 110 };

function showTab(chosen) {
  if (chosen.ariaSelected === "true") return;
  for (const tab of tabs) {
    tab.ariaSelected = tab === chosen;
    tab.tabIndex = tab === chosen ? 0 : -1;
    byId(tab.getAttribute("aria-controls")).hidden = tab !== chosen;
  }
  showResult();
}

tabs.forEach((tab, place) => {
  tab.onclick = () => showTab(tab);
  tab.onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step) return;
    event.stopPropagation();
    const next = tabs.at((place + step) % tabs.length);
    showTab(next);
    next.focus();
  };
});

const extent = (box) => (narrow.matches ? box.offsetHeight : box.offsetWidth);
/** What the panel and the tree share. */
const room = () => extent(aside) + extent(stage.parentNode);

function resizePanel(pixels) {
  const side = narrow.matches ? "height" : "width";
  const whole = narrow.matches ? innerHeight : innerWidth;
  const kept = clamp(pixels, LEAST[side], room() - LEAST.tree);
  // As a share of the window, so that it still fits when the window changes.
  document.body.style.setProperty(`--panel-${side}`, `${(100 * kept) / whole}${narrow.matches ? "dvh" : "vw"}`);
  describeHandle();
}

function describeHandle() {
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
