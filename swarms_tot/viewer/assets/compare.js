// The Compare tab: two nodes side by side, and what leads from the first to the second.

const MOST_CHOICES = 500;

/** The reader's choice, else the winner, else what the selected node came from or stood beside. */
function rivalOf(node) {
  const others = [view.rival, !replaying() && bestNode, node.parent, ...timeline.slice(1, 3)];
  return others.find((other) => other && other !== node && other !== root && exists(other));
}

function picker(pair, place) {
  const first = Math.max(1, pair[place].time - MOST_CHOICES / 2);
  const near = timeline.slice(first, first + MOST_CHOICES).filter(exists);
  const option = (node) => new Option(`#${node.id} ${KINDS[kindOf(node)]}`, node.id, false, node === pair[place]);
  const box = element("select", near.map(option));
  box.ariaLabel = ["Compare from", "Compare to"][place];
  box.onchange = () => {
    const chosen = nodeById.get(Number(box.value));
    const [from, to] = chosen === pair[1 - place] ? pair.toReversed() : pair.with(place, chosen);
    view.rival = from;
    choose(to);
    byId("panel-compare").querySelectorAll("select")[place].focus();
  };
  return box;
}

function differences(from, to) {
  const title = `From #${from.id} to #${to.id}`;
  if (!HAS_FILES) {
    const changes = lineRuns(from.content, to.content);
    if (!changes.some((run) => run.added)) return section(title, element("p", "Their texts are the same."));
    return section([title, tally(changes)], textChanges(changes, to.content));
  }
  if (![from, to].every(isExact)) {
    // Part of a diff is missing, so the files cannot be set against each other.
    return [from, to].map((node) => section(`What #${node.id} changed`, fileBlocks(filesOf(wholeDiff(node)))));
  }
  const files = filesBetween([from, to]);
  return section(title, files.length ? files.map(fileBlock) : element("p", "Their files are the same."));
}

function comparePanel() {
  const to = view.selected === root ? timeline[view.time] : view.selected;
  const pair = [rivalOf(to), to];
  if (!pair[0]) return element("p.hint", "There are no two nodes to compare.");
  const row = (title, cell) => {
    const cells = pair.map(cell);
    return cells.some(Boolean) && [element("h3", title), cells.map((each) => element("div", each || "–"))];
  };
  const words = (text, blocks) => text && blocks(text);
  return [
    element(
      "div.pair",
      [0, 1].map((place) => picker(pair, place)),
      row("Outcome", (node) => element("p.group", cardStatus(node, kindOf(node)), cardValue(node, kindOf(node)))),
      SEVERAL_WRITERS && row("Written by", (node) => words(node.generated_by, proseBlock)),
      row("Tests", testList),
      HAS_FILES && row("Summary", (node) => proseBlock(node.content)),
      row("Feedback", (node) => words(feedbackOn(node), feedback)),
      row("Work", (node) => [tabLink(node, "transcript", "Transcript"), " ", workDone(node)]),
    ),
    differences(...pair),
  ];
}

function workDone(node) {
  const calls = lineage(node).flatMap((each) => each.tool_calls ?? []).length;
  const lines = node.applies && tally(filesOf(wholeDiff(node)).flatMap((file) => file.runs));
  return element("span.hint", calls > 0 && `${plural(calls, "tool call")} `, lines);
}
