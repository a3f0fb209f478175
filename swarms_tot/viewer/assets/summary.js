// The search as a whole: the heading, the chart, the Result tab and the legend.

const roomForChart = matchMedia("(min-width: 721px) and (min-height: 600px)");

function showHeading() {
  const answer = replaying() ? "" : (result.error ?? result.answer);
  const lines = answer.trim().split("\n").length;
  fill(byId("task"), clip(result.task, 400));
  fill(byId("outcome"), statusTag(...ending()));
  fill(byId("answer"), replaying() ? "The outcome shows at the end." : clip(firstLine(answer), 400));
  byId("answer").classList.toggle("mono", isAllCode(answer));
  byId("answer").classList.toggle("more-lines", lines > 1);
  const copy = answer !== "" && copyButton(answer, lines > 1 ? `Copy ${plural(lines, "line")}` : "Copy");
  fill(byId("whole-answer"), !result.has_workdir && copy);
  const totals = [
    result.agreement > 0 && !replaying() && ["agreement", percent(result.agreement)],
    [END ? "nodes" : "node", count(timeline.length)],
    ["model calls", count(result.llm_calls)],
    ["tokens", (result.usage_estimated ? "~" : "") + count(result.usage.total_tokens ?? 0)],
    result.cost_usd == null ? ["", "cost unknown"] : ["cost", dollars(result.cost_usd)],
    result.seconds > 0 && ["time", duration(result.seconds)],
  ];
  fill(
    byId("totals"),
    totals.filter(Boolean).map((row) => element("div", facts([row]))),
  );
}

const chart = () => (BY_VOTE ? votesChart() : progress ? progressChart() : null);

/** The chart tells the story of a search of whole answers, so there it stands under the tree, if there is room. */
function showOverview() {
  const overview = byId("overview");
  overview.hidden = !(OF_WHOLE_ANSWERS && (BY_VOTE || progress) && roomForChart.matches);
  fill(overview, !overview.hidden && chart());
}

function resultPanel() {
  const [task, ownChart] = [passage("Task", result.task), byId("overview").hidden && chart()];
  if (replaying()) return [element("h2", statusTag(...ending())), ownChart, task];
  const faults = Object.entries(result.faults).map(([kind, times]) => [kind, count(times)]);
  const summary = facts([
    ["Stop reason", result.stop_reason],
    result.method && ["Method", result.method],
    ["Route", result.route],
    ["Expansions", count(result.nodes_expanded)],
    ["Model calls", count(result.llm_calls)],
    ["Cache hits", count(result.cached_calls)],
    ["Input tokens", count(result.usage.input_tokens ?? 0)],
    ["Of those, cached", count(result.usage.cached_tokens ?? 0)],
    ["Output tokens", count(result.usage.output_tokens ?? 0)],
    result.usage_estimated && ["Token counts", "partly estimated"],
    ["Cost", dollars(result.cost_usd)],
    result.seconds > 0 && ["Time", duration(result.seconds)],
  ]);
  return [
    banner(),
    result.fields.length > 0 && fieldsChart(),
    result.has_workdir ? [tiles(), testList(result), changeParts()] : [mainText("Answer", result.answer), tiles()],
    result.parsed !== result.answer && passage("Parsed answer", result.parsed, outputBlock),
    result.solutions.length > 1 &&
      section(
        "Solutions",
        stepList(
          result.solutions.map((id) => nodeById.get(id)),
          true,
        ),
      ),
    ownChart,
    task,
    result.stages?.length > 0 &&
      section(
        "Stages",
        element(
          "ol.prose",
          result.stages.map((name) => element("li", name)),
        ),
      ),
    section("Search", element("dl.facts", summary)),
    spendTable("Role", result.usage_by_role),
    spendTable("Model", result.usage_by_model),
    faults.length > 0 && section("Faults", element("dl.facts", facts(faults))),
  ];
}

function spendTable(name, spends = {}) {
  const rows = Object.entries(spends)
    .filter(([, spend]) => spend.calls || spend.cached_calls)
    .map(([who, spend]) => [who, count(spend.calls ?? 0), count(spend.total_tokens ?? 0), dollars(spend.cost_usd)]);
  const row = (tag, cells) =>
    element(
      "tr",
      cells.map((cell) => element(tag, cell)),
    );
  const heading = row("th", [name, "Calls", "Tokens", "Cost"]);
  return (
    rows.length > 0 &&
    section(
      `By ${name.toLowerCase()}`,
      element(
        "table",
        heading,
        rows.map((cells) => row("td", cells)),
      ),
    )
  );
}

function showLegend() {
  const counts = {};
  for (const node of timeline.slice(1, view.time + 1)) {
    counts[kindOf(node)] = (counts[kindOf(node)] ?? 0) + 1;
  }
  for (const button of byId("legend").children) {
    button.hidden = !counts[button.value];
    fill(button, statusTag(button.value), element("b", count(counts[button.value] ?? 0)));
  }
}

function showSummary() {
  showHeading();
  showOverview();
  showPanel();
  showLegend();
}
