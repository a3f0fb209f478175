// All that is told in words: the heading, the selected node and the result.

const STOPS = { exhausted: "nothing left to try", budget: "out of budget", cancelled: "cancelled" };
const PATH_SHOWN = 12;

const section = (title, ...body) => [element("h3", title), ...body];
const facts = (rows) => rows.filter(Boolean).flatMap(([name, value]) => [element("dt", name), element("dd", value)]);

/** A titled passage, or nothing when there is no text. */
function passage(title, text, tag = "p.prose") {
  if (!text) return null;
  const body = element(tag, text);
  body.dir = "auto";
  return section(title, body);
}

function outcomeTag() {
  if (replaying()) return statusTag("play", "Replay");
  if (result.stop_reason === "error") return statusTag("rejected", "Error");
  if (result.verified) return statusTag("verified", "Verified");
  if (result.solved) return statusTag("solved", "Solved, unverified");
  return statusTag("pruned", `Unsolved: ${STOPS[result.stop_reason] ?? result.stop_reason}`);
}

function showHeading() {
  fill(byId("task"), clip(result.task, 400));
  fill(byId("outcome"), outcomeTag());
  fill(byId("answer"), replaying() ? "The outcome shows at the end." : clip(result.error ?? result.answer, 400));
  const totals = [
    [END ? "nodes" : "node", count(timeline.length)],
    ["model calls", count(result.llm_calls)],
    ["tokens", (result.usage_estimated ? "~" : "") + count(result.usage.total_tokens ?? 0)],
    result.cost_usd != null && ["cost", dollars(result.cost_usd)],
    result.seconds > 0 && ["time", duration(result.seconds)],
  ];
  fill(byId("totals"), totals.filter(Boolean).map((row) => element("div", facts([row]))));
}

function showNode() {
  const node = view.selected;
  const kind = kindOf(node);
  const settled = isSettled(node);
  const twins = node.twins.filter(isSettled);
  fill(
    byId("panel-node"),
    element("h2", `Node ${node.id}`, statusTag(kind), node !== root && scoreTag(node.score)),
    passage(node === root ? "Task" : "Step", node.content, "p.prose.lead"),
    settled && passage(["pruned", "rejected", "merged"].includes(kind) ? `Why it was ${kind}` : "Reason", node.reason),
    settled && node.twin && section("Merged into", stepList([node.twin])),
    (kind === "verified" || !replaying()) && passage("Answer", node.answer),
    passage("Changes", node.diff, "pre"),
    passage("Rationale", node.rationale),
    passage("Critique", node.evaluation),
    node.marks && section("Rubric", node.marks.map(markRow)),
    node.tool_calls && section("Tool calls", node.tool_calls.map(toolCall)),
    passage("State", node.state, "pre"),
    node !== root && section("Path", pathList(node)),
    twins.length > 0 && section("Merged into this node", element("p.links", twins.map((twin) => nodeLink("button", twin)))),
    section("Facts", element("dl.facts", nodeFacts(node))),
  );
}

function nodeFacts(node) {
  return facts([
    ["Depth", count(node.depth)],
    node.scored_by && ["Scored by", node.scored_by],
    node !== root && isSettled(node) && ["Checked by code", node.checked ? "yes" : "no"],
    node.is_final && ["Ends its path", "yes"],
    node.dead_end && ["Rated a dead end", "yes"],
    node.path_cost > 0 && node.path_cost !== node.depth && ["Path cost", count(node.path_cost)],
    // These are totals for the whole search, and would tell where a replay is heading.
    ...(replaying()
      ? []
      : [
          ["Times asked for steps", count(node.asks)],
          ["Tokens", count(node.tokens)],
          ["Cost", dollars(node.cost_usd)],
        ]),
  ]);
}

function stepList(nodes) {
  const row = (node) => [
    element("span.id", `#${node.id}`),
    element("span.prose", clip(node.content, 300)),
    node.score != null && scoreTag(node.score),
  ];
  return element("ol.steps", nodes.map((node) => element("li", nodeLink("button", node, ...row(node)))));
}

function pathList(node) {
  const steps = lineage(node).slice(1);
  if (steps.length <= PATH_SHOWN) return stepList(steps);
  const earlier = element("details", element("summary", `${count(steps.length - PATH_SHOWN)} earlier`));
  earlier.addEventListener("toggle", () => earlier.append(stepList(steps.slice(0, -PATH_SHOWN))), { once: true });
  return element("div", earlier, stepList(steps.slice(-PATH_SHOWN)));
}

function markRow(mark) {
  return element("div.mark", element("b", mark.name), scoreTag(mark.score), element("p.prose", mark.reason));
}

function toolCall(call) {
  const heading = element("div", element("b", call.name), call.failed && statusTag("rejected", "failed"));
  return element("div.tool", heading, element("pre", call.arguments), element("pre", call.observation));
}

function showResult() {
  const task = passage("Task", result.task);
  if (replaying()) return fill(byId("panel-result"), element("h2", outcomeTag()), task);
  const faults = Object.entries(result.faults).map(([kind, times]) => [kind, count(times)]);
  const summary = facts([
    ["Stop reason", result.stop_reason],
    ["Route", result.route],
    ["Expansions", count(result.nodes_expanded)],
    ["Model calls", count(result.llm_calls)],
    ["Cache hits", count(result.cached_calls)],
    ["Input tokens", count(result.usage.input_tokens ?? 0)],
    ["Output tokens", count(result.usage.output_tokens ?? 0)],
    result.usage_estimated && ["Token counts", "partly estimated"],
    ["Cost", dollars(result.cost_usd)],
  ]);
  fill(
    byId("panel-result"),
    element("h2", outcomeTag()),
    passage("Error", result.error),
    passage("Answer", result.answer, "p.prose.lead"),
    passage("Changes", result.diff, "pre"),
    passage("Parsed answer", result.parsed, "pre"),
    task,
    result.stages?.length > 0 && section("Stages", element("ol.prose", result.stages.map((name) => element("li", name)))),
    result.solutions.length > 0 && section("Solutions", stepList(result.solutions.map((id) => nodeById.get(id)))),
    section("Search", element("dl.facts", summary)),
    roleTable(),
    faults.length > 0 && section("Faults", element("dl.facts", facts(faults))),
  );
}

function roleTable() {
  const rows = Object.entries(result.usage_by_role)
    .filter(([, spend]) => spend.calls || spend.cached_calls)
    .map(([role, spend]) => [role, count(spend.calls ?? 0), count(spend.total_tokens ?? 0), dollars(spend.cost_usd)]);
  const row = (tag, cells) => element("tr", cells.map((cell) => element(tag, cell)));
  const heading = row("th", ["Role", "Calls", "Tokens", "Cost"]);
  return rows.length > 0 && section("By role", element("table", heading, rows.map((cells) => row("td", cells))));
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

function showTab(chosen) {
  for (const tab of byId("tabs").children) {
    tab.ariaSelected = tab === chosen;
    tab.tabIndex = tab === chosen ? 0 : -1;
    byId(tab.getAttribute("aria-controls")).hidden = tab !== chosen;
  }
}
