// The result, and what the reader has chosen to see of it.

const KINDS = {
  verified: "verified",
  solved: "solved, unverified",
  expanded: "expanded",
  open: "open",
  pruned: "pruned",
  rejected: "rejected",
  merged: "merged",
};

const result = JSON.parse(byId("data").textContent);
const root = result.nodes[0];
const nodeById = new Map(result.nodes.map((node) => [node.id, node]));
/** The nodes in the order in which the search made them. A node's `time` is its place here. */
const timeline = result.nodes.toSorted((a, b) => a.id - b.id);
const END = timeline.length - 1;

timeline.forEach((node, time) => Object.assign(node, { time, children: [], duplicates: [] }));
for (const node of timeline) {
  node.parent = nodeById.get(node.parent);
  node.parent?.children.push(node);
  node.original = node.kind === "merged" ? nodeById.get(node.merged_into) : undefined;
  node.original?.duplicates.push(node);
}
root.content = result.task;

const isSolution = (node) => node.kind === "verified" || node.kind === "solved";
const isRevision = (node) => Boolean(node.whole && node.parent.whole);
const isRefused = (node) => node.checked && (node.kind === "rejected" || node.kind === "pruned");
const HAS_SCORES = timeline.some((node) => node.score != null);
/** Whether the search tried whole answers, as refine and consensus do, and not steps. */
const OF_WHOLE_ANSWERS = END > 0 && timeline.every((node) => node === root || node.whole);

// A result holds each node's last status, with no date. So a replay shows it from the first moment at
// which it could be known: a pruning, once the search has left that depth; a merge, once the original exists.
// Code refuses a node as it is made, and a solution waits for the end.
let depthLeft = END;
for (const node of timeline.toReversed()) {
  if (node.time < END && timeline[node.time + 1].depth !== node.depth) depthLeft = node.time + 1;
  const waitsFor = [node.time, node.children.at(-1)?.time, node.original?.time, node.kind === "pruned" && depthLeft];
  const isRefusedAtOnce = node.kind === "rejected" || (node.whole && isRefused(node));
  node.settled = isSolution(node) ? END : isRefusedAtOnce ? node.time : Math.max(...waitsFor.map((time) => time || 0));
}

const bestNode = nodeById.get(result.best_node);
const bestPath = new Set(lineage(bestNode));

const view = {
  time: END,
  selected: bestNode ?? root,
  folded: new Set(),
  /** The nodes that the find box matches, or null when it is empty. */
  matches: null,
  /** The words in the find box as a pattern, or null when it holds none, or an id or a status. */
  sought: null,
  /** Whether a replay moves the selection to each new node. It stops once the reader chooses one. */
  following: false,
  /** Whether the panel shows a node's whole text, or its whole branch's changes, and not what the node changed. */
  whole: false,
  /** The panel in sight: "result", "node", "transcript", "compare" or "help". */
  tab: null,
  /** What the reader has chosen to compare the selected node with. */
  rival: null,
};

const replaying = () => view.time < END;
const exists = (node) => node.time <= view.time;
const isBest = (node) => !replaying() && bestPath.has(node);
const childrenOf = (node) => (replaying() ? node.children.filter(exists) : node.children);
const isSettled = (node) => node.settled <= view.time;

function kindOf(node) {
  if (node === root) return "task";
  if (!replaying() || (isSettled(node) && node.kind !== "expanded")) return node.kind;
  return node.children.length && exists(node.children[0]) ? "expanded" : "open";
}

function statusTag(kind, words = KINDS[kind] ?? kind) {
  return element(`span.status.${kind}`, icon(kind), words);
}

/** The nodes from the root to this one. */
function lineage(node) {
  const nodes = [];
  for (; node; node = node.parent) nodes.push(node);
  return nodes.reverse();
}

/** A click on it selects the node. */
function nodeLink(tag, node, ...children) {
  const link = element(`${tag}.link`, children.length ? children : `#${node.id}`);
  link.dataset.node = node.id;
  return link;
}

/** A click on it selects the node, and shows it in that tab. */
function tabLink(node, tab, label) {
  const link = nodeLink("button", node, label);
  link.dataset.tab = tab;
  return link;
}

const nameOf = (node) => `${node.whole ? "Attempt" : "Step"} #${node.id}`;

/** Its objective or its score, if it has one. */
function valueTag(node) {
  if (node.objective != null) return element("span.score.objective", figure(node.objective));
  return node.score != null && scoreTag(node.score);
}
