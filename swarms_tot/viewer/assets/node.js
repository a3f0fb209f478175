// The Node tab: all that is known of the selected node.

const PATH_SHOWN = 12;

const titleOf = (node) => (!node.whole ? "Step" : result.has_workdir ? "Summary" : "Answer");

function nodePanel() {
  const node = view.selected;
  const [kind, settled, duplicates] = [kindOf(node), isSettled(node), node.duplicates.filter(isSettled)];
  const why = ["pruned", "rejected", "merged"].includes(kind) ? `Why it was ${kind}` : "Reason";
  const voted = node.original ?? node;
  return [
    element("h2", `Node ${node.id}`, statusTag(kind), cardValue(node, kind)),
    origin(node),
    node === root ? mainText("Task", node.content) : work(node),
    settled && !node.original && passage(why, node.reason, feedback),
    testList(node) && section("Tests", testList(node)),
    settled && node.original && section(node.whole ? "Same answer as" : "Merged into", stepList([node.original])),
    !replaying() && mainText("Answer", node.answer),
    passage("Rationale", node.rationale),
    passage(node.objective == null ? "Critique" : "Feedback", node.evaluation, feedback),
    node.marks && section("Rubric", node.marks.map(markRow)),
    node.tool_calls && section("Tool calls", turns(node)),
    passage("State", node.state, outputBlock),
    node.depth > 1 && section(node.whole ? "Versions" : "Path", pathList(node)),
    duplicates.length > 0 &&
      section(
        node.whole ? "Also given by" : "Merged into this node",
        element(
          "p.links",
          duplicates.map((other) => nodeLink("button", other)),
        ),
      ),
    section("Facts", element("dl.facts", nodeFacts(node, votesFor(voted)))),
    // These are totals for the whole search, and would tell where a replay is heading.
    !replaying() && share(node),
  ];
}

function origin(node) {
  const writer = node.generated_by && ["Written by ", element("b.text", node.generated_by), ". "];
  const revises = isRevision(node) && ["It revises ", nodeLink("button", node.parent), ". "];
  const same = !node.original && repeated(node) && ["Its text is that of ", nodeLink("button", repeated(node)), "."];
  return Boolean(writer || revises || same) && element("p.hint", writer, revises, same || null);
}

/** The node's text and its changes, with the feedback that led to a revision beside them. */
function work(node) {
  const { parent } = node;
  const title = [["Feedback on ", isRevision(node) && nodeLink("button", parent), " that led to it"]];
  const cause = isRevision(node) && passage(title, feedbackOn(parent), feedback);
  if (!node.diff && !node.total_diff) return element("div.revision", cause, ownText(node));
  return [
    element("div.brief", mainText(titleOf(node), node.content)),
    element("div.revision", cause, changedFiles(node)),
  ];
}

/** Two buttons, for what the node changed and for the whole. */
function wholeSwitch(...labels) {
  const choice = (label, place) => {
    const onclick = () => {
      view.whole = place === 1;
      showPanel();
      byId("panel-node").querySelector(".switch [aria-pressed=true]").focus({ preventScroll: true });
    };
    return Object.assign(button("button.small", onclick, label), { ariaPressed: view.whole === (place === 1) });
  };
  return element("span.switch", labels.map(choice));
}

function ownText(node) {
  const [title, comparison] = [titleOf(node), comparisonOf(node)];
  if (!comparison || !editsOf(node).length) return mainText(title, node.content);
  const buttons = [wholeSwitch("Changes", "Whole"), copyButton(node.content)];
  if (view.whole) return section([title, ...buttons], element("div.lead", textBlocks(node.content)));
  const heading = [
    comparison.base === node.parent ? "Changes from " : "Compared with ",
    nodeLink("button", comparison.base),
  ];
  return section([heading, ...buttons], textChanges(comparison.runs, node.content));
}

function changedFiles(node) {
  const hasBoth = node.diff && node.total_diff;
  const ofBranch = !node.diff || (hasBoth && view.whole);
  const files = ofBranch ? filesOf(node.total_diff) : filesChangedBy(node);
  const paths = new Set((ofBranch ? lineage(node) : [node]).flatMap((each) => each.changed_files ?? []));
  return section(
    [
      ofBranch ? "Files its branch changed" : "Files it changed",
      hasBoth && wholeSwitch("Node", "Branch"),
      patchButtons(node),
    ],
    !node.diff && element("p.hint", "This node changed no file."),
    whyNoPatch(node),
    fileBlocks(files, [...paths]),
  );
}

function nodeFacts(node, votes) {
  const wanted = node.whole ? "a revision" : OF_WHOLE_ANSWERS ? "an answer" : "steps";
  return facts([
    votes > 0 && ["Votes for its answer", count(votes)],
    node.objective != null && ["Objective", String(node.objective)],
    ["Depth", count(node.depth)],
    node.scored_by && ["Scored by", node.scored_by],
    node !== root && isSettled(node) && ["Checked by code", node.checked ? "yes" : "no"],
    node.is_final && !node.whole && isSettled(node) && ["Ends its path", "yes"],
    node.dead_end && ["Rated a dead end", "yes"],
    node.path_cost > 0 && node.path_cost !== node.depth && ["Path cost", count(node.path_cost)],
    !replaying() && node.asks > 0 && [`Times asked for ${wanted}`, count(node.asks)],
  ]);
}

function share(node) {
  const cost = result.cost_usd == null && !node.cost_usd ? null : node.cost_usd;
  return section(
    "This node's share",
    element(
      "dl.facts",
      facts([
        ["Share of the tokens", count(node.tokens)],
        ["Share of the cost", dollars(cost)],
      ]),
    ),
    element("p.hint", "For rating it and asking for what follows it. Writing it counts to its parent."),
  );
}

/** A line for each node. A long text is not repeated here, since a click leads to it. */
function stepList(nodes, withFirstStep = false) {
  const words = (node) => {
    const [changed] = isRevision(node) || node.diff ? changedLines(node, 1) : [];
    if (changed) return element(HAS_CODE ? "code.gist" : "span.gist", changed);
    if (isAllCode(node.content)) return element("code.gist", clip(firstLine(node.content), 200));
    const first =
      withFirstStep && !node.whole && node.depth > 1 && `${clip(firstLine(lineage(node)[1].content), 60)} … `;
    return element(
      node.whole || (node === view.selected && isLong(node.content)) ? "span.gist" : "span.prose",
      first,
      clip(node.content, 300),
    );
  };
  const row = (node) => nodeLink("button", node, element("span.id", `#${node.id}`), words(node), valueTag(node));
  return element(
    "ol.steps",
    nodes.map((node) => element("li", row(node))),
  );
}

function pathList(node) {
  const steps = lineage(node).slice(1);
  if (steps.length <= PATH_SHOWN) return stepList(steps);
  const earlier = folded("", `${count(steps.length - PATH_SHOWN)} earlier`, () =>
    stepList(steps.slice(0, -PATH_SHOWN)),
  );
  return element("div", earlier, stepList(steps.slice(-PATH_SHOWN)));
}

function markRow(mark) {
  return element("div.mark", element("b.text", mark.name), scoreTag(mark.score), proseBlock(mark.reason));
}
