// The whole of a large tree in a strip, with a frame around the part in sight.

const minimap = byId("minimap");
let painted = {};

/** A few times a second is enough, and leaves the frames between to the tree. */
function repaintMinimapSoon() {
  if (painted.layout !== layout || painted.matches !== view.matches) painted.timer ??= setTimeout(paintMinimap, 120);
}

function paintMinimap() {
  painted = { layout, matches: view.matches };
  if (!minimap.clientWidth) return;
  const canvas = minimap.firstChild;
  canvas.width = minimap.clientWidth * devicePixelRatio;
  canvas.height = minimap.clientHeight * devicePixelRatio;
  const pen = canvas.getContext("2d");
  const [scaleX, scaleY] = [canvas.width / stage.scrollWidth, canvas.height / stage.scrollHeight];
  // Changing the colour is the slow part, so nodes are painted a colour at a time.
  const paint = (colour, leastSize, test) => {
    pen.fillStyle = colour;
    const width = Math.max(CARD.width * camera.zoom * scaleX, leastSize * devicePixelRatio);
    const height = Math.max(CARD.height * camera.zoom * scaleY, leastSize * devicePixelRatio);
    for (const node of layout.nodes.filter(test)) {
      const [x, y] = [camera.left + leftOf(node) * camera.zoom, camera.top + topOf(node) * camera.zoom];
      pen.fillRect(x * scaleX, y * scaleY, width, height);
    }
  };
  paint("#8a90a066", 1, (node) => node.score == null || view.matches);
  for (let fifths = 0; fifths <= 5 && !view.matches; fifths++) {
    paint(`hsl(${hue(fifths / 5)} 60% 50% / 0.7)`, 1, (node) => Math.round(node.score * 5) === fifths);
  }
  paint("#6d5ef0", 3, isBest);
  paint("#e08a00", 3, (node) => view.matches?.has(node));
}

function frameMinimap() {
  const share = (part, whole) => `${(100 * part) / whole}%`;
  Object.assign(byId("window").style, {
    left: share(stage.scrollLeft, stage.scrollWidth),
    top: share(stage.scrollTop, stage.scrollHeight),
    width: share(stage.clientWidth, stage.scrollWidth),
    height: share(stage.clientHeight, stage.scrollHeight),
  });
}

minimap.onpointerdown = minimap.onpointermove = (event) => {
  if (event.buttons !== 1) return;
  minimap.setPointerCapture(event.pointerId);
  const box = minimap.getBoundingClientRect();
  stage.scrollTo(
    ((event.clientX - box.left) / box.width) * stage.scrollWidth - stage.clientWidth / 2,
    ((event.clientY - box.top) / box.height) * stage.scrollHeight - stage.clientHeight / 2,
  );
};
