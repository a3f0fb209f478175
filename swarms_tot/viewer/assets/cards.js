// What a node's card says.

const lengths = timeline
  .slice(1)
  .map((node) => node.content.length)
  .sort((a, b) => a - b);
const typicalLength = lengths[Math.floor(lengths.length * 0.9)] ?? Infinity;
const HAS_CODE =
  HAS_FILES || [bestNode, timeline[1], timeline[END]].some((node) => node?.parent && isCode(node.content));
const SEVERAL_WRITERS = new Set(timeline.map((node) => node.generated_by).filter(Boolean)).size > 1;
const HAS_FOOT = HAS_FILES || SEVERAL_WRITERS || (HAS_CODE && timeline.some(isRevision));
const LINES = HAS_CODE || typicalLength > 70 ? 3 : typicalLength > 28 ? 2 : 1;
const CARD = { width: HAS_CODE ? 264 : 216, height: 32 + 17 * (LINES + HAS_FOOT) };
const LEAD_IN = 14;

/** The text from a little before a place in it, so that the place fits on a card. */
const leadingTo = (text) =>
  text.length > LEAD_IN + 2 ? `…${text.slice(-LEAD_IN).replace(/^[\udc00-\udfff]/, "")}` : text;

/** The first changed lines, each from just before its first changed word, since near copies begin alike. */
function changedLines(node, most) {
  const lines = editsOf(node)
    .slice(0, most)
    .flatMap((run) => {
      const isSeen = (parts) => parts.some((part) => part.changed ?? true) && parts.some((part) => part.text.trim());
      const [added, removed] = ["added", "removed"].map((side) => sideOf(run, side).filter(isSeen));
      return added.length ? added.map((parts) => ["ins", parts]) : removed.map((parts) => ["del", parts]);
    });
  return lines.slice(0, most).map(([tag, parts]) => {
    const [first, ...rest] = parts.map((part) => ({ ...part, changed: part.changed ?? true }));
    first.text = first.changed ? first.text.trimStart() : leadingTo(first.text.trimStart());
    return marked(
      tag,
      [first, ...rest.slice(0, 20)].map((part) => ({ ...part, text: clip(part.text, 160) })),
    );
  });
}

const soughtIn = (node) => (view.sought ? node.content.search(view.sought) : -1);

/** What tells a node from its neighbours: the words that were sought, else what it changed, else how it begins. */
function excerpt(node) {
  const [text, at] = [node.content, soughtIn(node)];
  const asCode = node !== root && isAllCode(text);
  const changed = at < 0 ? changedLines(node, LINES - Boolean(node.diff)) : [];
  if (node.diff && changed.length)
    return element(
      "div.step.lines",
      element("div", clip(text, 80)),
      changed.map((line) => element("code", line)),
    );
  if ((asCode || hasFence(text)) && changed.length)
    return element(
      "div.step.lines",
      changed.map((line) => element("code", line)),
    );
  if (changed.length)
    return element(
      "div.step",
      changed.map((line) => [line, " "]),
    );
  const isFarIn = at > (asCode ? LEAD_IN : 22 * LINES);
  const start = isFarIn ? leadingTo(text.slice(text.lastIndexOf("\n", at) + 1, at)) + text.slice(at, at + 241) : text;
  if (!asCode) return element("div.step", clip(start, 240));
  const lines = clip(start, 600).split("\n").filter(firstLine).slice(0, LINES);
  return element(
    "div.step.lines",
    lines.map((line) => element("code", line)),
  );
}

/** Who wrote it, and how much it changed. */
function cardFoot(node) {
  const files = node.changed_files ?? [];
  const names =
    files.length > 2 ? plural(files.length, "file") : files.map((path) => path.split("/").at(-1)).join(", ");
  const words = [SEVERAL_WRITERS && node.generated_by, names].filter(Boolean).join(" · ");
  const isChange =
    (node.diff ? !filesChangedBy(node).some((file) => file.isPart) : HAS_CODE && isRevision(node)) &&
    editsOf(node).length > 0;
  const same = !node.original && repeated(node) && element("span", `same as #${repeated(node).id}`);
  return element("div.foot", element("span.by", words), isChange ? tally(editsOf(node)) : same);
}

function cardStatus(node, kind) {
  if (kind === "merged" && node.original) {
    return statusTag(kind, [node.whole ? "same as " : "merged into ", nodeLink("span", node.original)]);
  }
  if (kind === "open" && votesFor(node)) return statusTag(kind, "answer");
  return statusTag(kind, kind === "solved" ? "unverified" : undefined);
}

function cardValue(node, kind) {
  if (votesFor(node)) return element("span.score.objective", plural(votesFor(node), "vote"));
  return valueTag(node) || (HAS_SCORES && (kind === "open" || kind === "expanded") && scoreTag(null));
}

function updateCard(card, node) {
  const [kind, children, folded] = [kindOf(node), childrenOf(node).length, view.folded.has(node)];
  const siblings = node.parent?.shown ?? [node];
  const classes = Object.entries({
    best: isBest(node),
    scored: node.score != null,
    selected: node === view.selected,
    original: node === view.selected.original && isSettled(view.selected),
    agrees: BY_VOTE && node.original && isBest(node.original),
    match: view.matches?.has(node),
    faded: view.matches && !view.matches.has(node),
  }).flatMap(([name, on]) => (on ? name : []));
  const look = [kind, children, folded, siblings.length, classes, node.row, soughtIn(node), votesFor(node)].join();
  if (card.look === look) return;
  card.look = look;

  card.id = `node-${node.id}`;
  card.dataset.node = node.id;
  card.className = ["card", kind, ...classes].join(" ");
  card.style.transform = `translate(${leftOf(node)}px, ${topOf(node)}px)`;
  if (node.score != null) card.style.setProperty("--hue", hue(node.score));

  const step = Object.assign(excerpt(node), { dir: "auto" });
  const value = cardValue(node, kind);
  const number = node !== root && element("span.id", `#${node.id}`);
  const fold = children > 0 && element("span.fold", folded ? `+${children}` : "−");
  fill(card, element("div.top", cardStatus(node, kind), number, value), step, HAS_FOOT && cardFoot(node), fold);

  const facts = [KINDS[kind] ?? kind, value.textContent, isBest(node) && "on the best path", `node ${node.id}`];
  Object.assign(card, {
    title: clip(node.content, 240),
    role: "treeitem",
    ariaLabel: [step.textContent, ...facts].filter(Boolean).join(", "),
    ariaLevel: node.depth + 1,
    ariaSetSize: siblings.length,
    ariaPosInSet: siblings.indexOf(node) + 1,
    ariaSelected: node === view.selected,
    ariaExpanded: children ? !folded : null,
  });
}
