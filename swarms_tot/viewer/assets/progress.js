// The best score or objective so far, against calls.

const progress = result.progress && {
  ...result.progress,
  points: result.progress.points.map(([id, calls, value]) => ({ node: nodeById.get(id), calls, value })),
};

function progressChart() {
  // A pass that has no score of its own would give the end of a replay away.
  const isKnown = ({ node }) => exists(node) && (isSettled(node) || (node.objective ?? node.score) != null);
  const points = progress.points.filter(isKnown);
  const sign = progress.goal === "minimize" ? -1 : 1;
  const records = [];
  for (const point of points)
    if (!records.length || sign * point.value > sign * records.at(-1).value) records.push(point);

  const isScore = progress.goal === "score";
  const spoken = (value) => (isScore ? value.toFixed(2) : figure(value));
  const title = `${{ score: "Best score", maximize: "Highest objective", minimize: "Lowest objective" }[progress.goal]} so far`;
  if (!points.length) return section(title, element("div.chart"));
  const values = points.map((point) => point.value).sort((a, b) => a - b);
  const [low, high] = isScore ? [0, 1] : [values[0], values.at(-1)];
  const x = (point) => (100 * point.calls) / progress.calls;
  const y = (point) => (high > low ? (100 * (high - point.value)) / (high - low) : 50);

  // Points that fall on one spot are drawn once, so that thousands cost little.
  const dots = (some) =>
    [...new Set(some.map((point) => `M${x(point).toFixed(1)} ${Math.round(y(point))}h0`))].join("");
  const line = records
    .map((point, place) => (place ? `H${x(point)}V${y(point)}` : `M${x(point)} ${y(point)}`))
    .join("");
  const plot = shape(
    "svg",
    { class: "plot", viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": true },
    shape("path", { class: "rules", d: "M0 0H100M0 100H100" }),
    shape("path", { class: "tries", d: dots(points) }),
    shape("path", { class: "so-far", d: `${line}H${replaying() ? x(points.at(-1)) : 100}` }),
    shape("path", { class: "records", d: dots(records) }),
  );
  plot.onclick = (event) => {
    const box = plot.getBoundingClientRect();
    const distance = (point) =>
      Math.hypot(box.x + (x(point) * box.width) / 100 - event.x, box.y + (y(point) * box.height) / 100 - event.y);
    choose(points.reduce((a, b) => (distance(a) <= distance(b) ? a : b)).node);
  };

  const best = records.at(-1);
  const spent = `${progress.exact ? "" : "about "}${plural(Math.round(best.calls), progress.unit)}`;
  const axis = (name, ...labels) =>
    element(
      `div.${name}`,
      labels.map((label) => element("span", label)),
    );
  return section(
    [title, element("span.hint", `${spoken(best.value)} at `, nodeLink("button", best.node), `, after ${spent}`)],
    element(
      "div.chart",
      high > low ? axis("values", spoken(high), spoken(low)) : axis("values", "", spoken(low), ""),
      plot,
      axis(
        "calls",
        "0",
        `${progress.unit}s${progress.exact ? "" : " (estimated for each node)"}`,
        count(progress.calls),
      ),
    ),
  );
}
