// What the Result tab opens on: whether the answer can be trusted, the evidence, and the bill.

const STOPS = { budget: "Unsolved: out of budget", cancelled: "Unsolved: cancelled" };
const TESTS = { broken: "rejected", still_failing: "rejected", fixed: "verified", added: "verified" };
const TESTS_SHOWN = 8;
const MOST_ATTEMPTS = 30;
const BEST_DIFF = bestNode && wholeDiff(bestNode);
const ADVICE = {
  verified: "Your own check passed this change.",
  solved: "No check of yours proves this change. Read the diff before you merge it.",
  pruned: "Do not merge this as it is. The diff is only the best attempt.",
};
/** Only a result of an earlier release has no reason. */
const NO_BASELINE = "An earlier release stored this, and did not ask whether the check passed without the change.";

function ending() {
  if (replaying()) return ["play", "Replay"];
  if (result.stop_reason === "error") return ["rejected", "Error"];
  if (result.verified) return ["verified", "Verified"];
  if (result.solved) return ["solved", "Solved, unverified"];
  return ["pruned", STOPS[result.stop_reason] ?? "Unsolved"];
}

function advice(kind) {
  if (BEST_DIFF) return ADVICE[kind] ?? ADVICE.pruned;
  if (result.has_workdir) return "There is no change to merge.";
  return !result.solved && result.answer !== "" && "Read this answer before you use it.";
}

function banner() {
  const [kind, title] = ending();
  const why = result.error || result.reason || (result.has_workdir && result.verified && NO_BASELINE);
  return element(
    `div.verdict.${kind}`,
    element("h2", statusTag(kind, title)),
    advice(kind) && element("p.advice", advice(kind)),
    why ? proseBlock(why) : null,
  );
}

const tile = (value, label, kind = "plain") => element(`div.${kind}`, element("dt", label), element("dd", value));

function testTiles() {
  // Where the tests did not run, or could not be read, "0 broken" would be a false comfort.
  if (!Object.values(result.tests ?? {}).flat().length) return null;
  return ["fixed", "added", "broken", "still_failing"].map((kind) => {
    const { length } = result.tests[kind];
    const label = `${length === 1 ? "test" : "tests"} ${kind.replace("_", " ")}`;
    return (length > 0 || kind !== "still_failing") && tile(count(length), label, length ? TESTS[kind] : "plain");
  });
}

function gainTile() {
  const [from, to] = [result.baseline, bestNode?.objective];
  if (from == null) return null;
  if (to == null) return tile(figure(from), "baseline");
  const values = `${figure(from)} → ${figure(to)}`;
  if (!result.solved) return tile(values, "from the baseline, not accepted");
  const [level, margin] = bestNode.estimate ?? [to];
  const amount = (value) => (from ? `${(100 * Math.abs(value / from)).toFixed(1)}%` : figure(Math.abs(value)));
  const gain = [amount(level - from), margin != null && element("small", ` ± ${amount(margin)}`)];
  return tile(gain, `gain over the baseline, ${values}`, "verified");
}

function costTile() {
  const { input_tokens: read, cached_tokens: cached = 0 } = result.usage;
  const notes = [
    result.llm_calls ? `cost of ${plural(result.llm_calls, "call")}` : "cost",
    read > 0 && `${percent(cached / read)} of input cached`,
    result.cached_calls > 0 && `${plural(result.cached_calls, "call")} free from your cache`,
  ];
  return tile(dollars(result.cost_usd), notes.filter(Boolean).join(", "));
}

const tiles = () => element("dl.tiles", testTiles(), gainTile(), costTile());

/** The tests that a result or a node changed or left failing, the worst first. */
function testList({ tests, settled = END }) {
  if (settled > view.time) return false;
  const rows = Object.keys(TESTS).flatMap((kind) => (tests?.[kind] ?? []).map((name) => [kind, name]));
  const row = ([kind, name]) => [statusTag(TESTS[kind], kind.replace("_", " ")), element("code.text", name)];
  const [first, rest] = [rows.slice(0, TESTS_SHOWN), rows.slice(TESTS_SHOWN)];
  const list = (some) => element("div.tests", some.map(row));
  const isSought = rest.some(([, name]) => holdsSought(name));
  const more = rest.length > 0 && folded("", plural(rest.length, "more test"), () => list(rest), isSought);
  return rows.length > 0 && [list(first), more];
}

function changeParts() {
  const [files, paths] = [filesOf(BEST_DIFF), result.changed_files];
  const said = bestNode && feedbackOn(bestNode);
  const lines = !files.some((file) => file.isPart) && tally(files.flatMap((file) => file.runs));
  const title = [`${plural(paths.length, "file")} changed `, lines];
  return [
    BEST_DIFF ? element("div.brief", mainText("Summary", result.answer)) : mainText("Answer", result.answer),
    said !== String(bestNode?.objective) && element("div.brief", passage("Feedback on it", said, feedback)),
    files.length > 0 && section([[title], patchButtons(bestNode)], whyNoPatch(bestNode), fileBlocks(files, paths)),
    attemptList(),
  ];
}

/** Each attempt and what came of it or, of many, those that led to the best. */
function attemptList() {
  const all = timeline.filter((node) => node.whole);
  const shown = all.length > MOST_ATTEMPTS ? lineage(bestNode).slice(1).slice(-MOST_ATTEMPTS) : all;
  const row = (node) => {
    const tests = Object.keys(TESTS).filter((kind) => node.tests?.[kind].length);
    const told = tests.map((kind) => `${count(node.tests[kind].length)} ${kind.replace("_", " ")}`).join(", ");
    return element(
      node === bestNode ? "li.best" : "li",
      nodeLink("button", node),
      statusTag(kindOf(node)),
      element("span.gist", isRevision(node) && `from #${node.parent.id}: `, told || clip(firstLine(node.content), 200)),
      node.objective != null && valueTag(node),
      tabLink(node, "transcript", "Transcript"),
    );
  };
  const title = shown === all ? plural(all.length, "attempt") : `The way to the best of ${count(all.length)} attempts`;
  return shown.length > 0 && section(title, element("ol.attempts", shown.map(row)));
}
