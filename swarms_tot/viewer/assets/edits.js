// Which earlier node a node is best compared with, and how it differs.

const ALIKE = 0.75;
const HAS_FILES = timeline.some((node) => node.diff);
const isLong = (text) => text.length > 70 || text.includes("\n");

/** `{base, runs}`: a revision against its parent, or a long text against a near copy of it. Otherwise null. */
function comparisonOf(node) {
  if (node.comparison !== undefined) return node.comparison;
  const against = (base) => ({ base, runs: lineRuns(base.content, node.content) });
  if (node === root || node.diff) return (node.comparison = null);
  if (isRevision(node)) return (node.comparison = against(node.parent));
  const others = isLong(node.content) ? [node.parent, node.parent.children[0]] : [];
  const comparisons = others.filter((other) => other !== root && other !== node).map(against);
  return (node.comparison = comparisons.find((comparison) => isAlike(comparison, node)) ?? null);
}

function isAlike({ base, runs }, node) {
  const kept = runs.flatMap((run) => run.same ?? wordsOf(run)?.flatMap((part) => part.same ?? []) ?? []);
  return size(kept) >= ALIKE * Math.max(size(base.content.split("\n")), size(node.content.split("\n")));
}

/** Where its own diff was cut, it is found again from the whole ones on either side. */
function filesChangedBy(node) {
  const pair = [node.parent, node];
  const canBeFound = CUT.test(node.diff) && pair.every(isExact);
  return (node.files ??= canBeFound ? filesBetween(pair) : filesOf(node.diff));
}

/** The runs of lines that the node changed, in its files or in its text. */
function editsOf(node) {
  node.edits ??= (node.diff ? filesChangedBy(node) : [comparisonOf(node)])
    .flatMap((each) => each?.runs ?? [])
    .filter((run) => run.added);
  return node.edits;
}

/** The earlier node whose very text this one has. With files, the text is only a summary. */
const repeated = (node) => !HAS_FILES && comparisonOf(node) && !editsOf(node).length && node.comparison.base;

/** "+2 −1", in lines. */
function tally(runs) {
  const lines = (side) => count(runs.reduce((sum, run) => sum + (run[side]?.length ?? 0), 0));
  return element(
    "span.tally",
    element("span.more", `+${lines("added")}`),
    " ",
    element("span.fewer", `−${lines("removed")}`),
  );
}
