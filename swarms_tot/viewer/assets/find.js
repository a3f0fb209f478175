// The find box.

const finder = byId("find");
const STATUSES = {
  ...Object.fromEntries(Object.keys(KINDS).map((kind) => [kind, (node) => kindOf(node) === kind])),
  solved: (node) => isSolution(node) && isSettled(node),
  unverified: (node) => kindOf(node) === "solved",
  unscored: (node) => node !== root && node.score == null && node.objective == null,
  best: isBest,
};
/** The view before the reader began to type. It comes back if nothing matches, as "#99999" passes through "#999". */
let beforeFind = null;

/** A diff's files and lines, without git's own words. */
const diffText = (files) =>
  files.map(({ path, runs }) => [path, runs.map((run) => run.same ?? [run.removed, run.added])]);
const joined = (...parts) => parts.flat(Infinity).join("\n");

function searchText(node) {
  node.text ??= joined(
    [node.content, node.rationale, node.evaluation, node.reason, node.state, node.answer, node.generated_by],
    [node.changed_files, Object.values(node.tests ?? {})],
    node.diff && diffText(filesChangedBy(node)),
    (node.marks ?? []).map((mark) => [mark.name, mark.reason]),
    (node.tool_calls ?? []).map((call) => [
      call.name,
      call.said,
      call.arguments.map(([, value]) => value),
      call.observation,
    ]),
  );
  return node.text;
}

/** What only the Result tab shows, such as an answer that was written from the steps, counts as the best node's. */
function isInResult(node) {
  if (node !== goal || replaying()) return false;
  result.text ??= joined(result.answer, result.reason, result.error, result.parsed, diffText(filesOf(BEST_DIFF)));
  return holdsSought(result.text);
}

/** In the tab that is open, if the match is there, and otherwise in one that has it. */
function showMatch(node) {
  const tabs = [view.tab, "node", "result"].filter(
    (tab) => tab !== "compare" && (tab !== "result" || isInResult(node)),
  );
  if (!view.sought || !tabs.some((tab) => (choose(node, tab), drawn.match))) choose(node, "node");
}

/** Finds the nodes so far that hold the text, or have the id ("#12") or the status ("is:pruned"). */
function updateMatches() {
  const query = finder.value.trim();
  const [, id, status] = query.toLowerCase().match(/^(?:#(\d+)|is:(\w+))$/) ?? [];
  const byField = id ? (node) => node.id === Number(id) : Object.hasOwn(STATUSES, status) && STATUSES[status];
  view.sought =
    query && !byField
      ? new RegExp(
          query.replace(/[^\w\s]/g, (sign) => (sign < "\x7f" ? `\\${sign}` : sign)),
          "gi",
        )
      : null;
  const test = byField || ((node) => holdsSought(searchText(node)) || isInResult(node));
  view.matches = query ? new Set(timeline.filter((node) => exists(node) && test(node))) : null;
}

function showMatches() {
  const matches = [...(view.matches ?? [])];
  const [place, total] = [matches.indexOf(view.selected) + 1, count(matches.length)];
  byId("found").value = !view.matches
    ? ""
    : place
      ? `${count(place)} of ${total}`
      : matches.length
        ? `${total} found`
        : "No match";
  byId("previous").disabled = byId("next").disabled = !matches.length;
}

function find(query) {
  if (finder.value !== query) finder.value = query; // Setting it would cut short the typing of Chinese.
  if (view.selected !== beforeFind?.found)
    beforeFind = { selected: view.selected, folded: new Set(view.folded), replaying: replaying() };
  updateMatches();
  const [first] = view.matches ?? [];
  if (first) showMatch(view.tab === "result" && isInResult(goal) ? goal : first);
  else if (view.matches && exists(beforeFind.selected)) {
    if (beforeFind.replaying === replaying()) rearrange(null, () => (view.folded = new Set(beforeFind.folded)));
    select(beforeFind.selected);
  } else refresh();
  beforeFind.found = view.matches && view.selected;
}

function nextMatch(step) {
  const matches = step > 0 ? [...(view.matches ?? [])] : [...(view.matches ?? [])].reverse();
  const next = matches.find((node) => (node.time - view.selected.time) * step > 0) ?? matches[0];
  if (next) showMatch(next);
}

finder.oninput = () => find(finder.value);
finder.onfocus = () => (view.following = false);

for (const kind of Object.keys(KINDS)) {
  const query = `is:${kind === "solved" ? "unverified" : kind}`;
  const toggle = button("button", () => find(finder.value === query ? "" : query));
  byId("legend").append(Object.assign(toggle, { value: kind, title: "Find these nodes" }));
}
