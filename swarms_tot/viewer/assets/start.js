// The first view.

const UNFOLDED_AT_FIRST = 40;

/** Opens on the best path, zoomed out a little if all its steps then fit, with or without the task. */
function firstView() {
  const zoomFor = (columns) => (stage.clientWidth - 3 * MARGIN) / (columns * CELL.width - 28);
  const zooms = [zoomFor(view.selected.depth + 1), zoomFor(view.selected.depth)];
  camera.zoom = Math.min(zooms.find((zoom) => zoom >= 0.72) ?? (HAS_CODE ? 0.85 : 1), 1);
  foldAround(view.selected);
  if (timeline.length <= UNFOLDED_AT_FIRST) unfoldAll();
}

// An answer that was written from several paths is in no node, and the heading holds only a line of it.
const isOwnAnswer = bestNode && isLong(result.answer) && ![bestNode.content, bestNode.answer].includes(result.answer);
const isVerdict = result.has_workdir || result.fields.length > 0;
const opensOnResult = !bestNode || isOwnAnswer || isVerdict || (BY_VOTE && !roomForChart.matches);

document.body.classList.toggle("project", result.has_workdir);
if (result.has_workdir) byId("tab-result").textContent = "Verdict";
document.body.classList.toggle(
  "long-texts",
  HAS_CODE || isVerdict || typicalLength > 200 || result.answer.length > 400,
);
byId("scale").hidden = !HAS_SCORES;
systemDark.onchange = () => setDark(systemDark.matches);
setDark(systemDark.matches);
setPlaying(false);
showTime();
showTab(opensOnResult ? "result" : "node");
roomForChart.onchange = showSummary;

// A frame in a notebook may have no size at first, so the first view waits for one.
new ResizeObserver(() => {
  if (!stage.clientWidth) return;
  describePanel();
  if (!layout) return firstView();
  rearrange(view.selected);
  if (!replaying() || view.following) scrollToNode(view.selected);
  refresh();
}).observe(stage.parentNode);
