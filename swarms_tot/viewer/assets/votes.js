// A consensus's votes.

const MOST_BARS = 50;
const BY_VOTE = result.votes != null;
const votesAtEnd = new Map(result.votes?.map((vote) => [vote.node, vote.count]));

/** The votes so far for the answer that this node was the first to give. */
function votesFor(node) {
  if (!votesAtEnd.has(node.id)) return 0;
  return replaying() ? 1 + node.duplicates.filter(exists).length : votesAtEnd.get(node.id);
}

/** Each answer so far as `{node, answer, count}`, most votes first. */
function standings() {
  const votes = result.votes.map((vote) => ({ ...vote, node: nodeById.get(vote.node) }));
  if (!replaying()) return votes;
  return votes
    .filter(({ node }) => node && exists(node))
    .map((vote) => ({ ...vote, count: votesFor(vote.node) }))
    .sort((a, b) => b.count - a.count || a.node.id - b.node.id);
}

const votesCast = () => standings().reduce((sum, vote) => sum + vote.count, 0);

function track(share) {
  const bar = element("span.fill");
  bar.style.width = percent(share);
  return element("span.track", bar);
}

/** The fields that the samples differed on come first, since those are the ones to read. */
function fieldsChart() {
  const other = ([value, number]) => element("span", element("code.text", clip(value, 200)), ` ×${number}`);
  const row = ({ name, share, value, others }) =>
    element(
      share < 1 ? "li.split" : "li",
      element("b.text", name),
      track(share),
      element("b", percent(share)),
      value != null && element("code.text", clip(value, 400)),
      others.length > 0 && element("p.hint", "Also given: ", others.slice(0, 5).map(other), others.length > 5 && "…"),
    );
  const split = result.fields.filter((field) => field.share < 1).length;
  const told = `The samples differ on ${split ? count(split) : "none"} of ${count(result.fields.length)}.`;
  return section(["Agreement by field", element("span.hint", told)], element("ol.fields", result.fields.map(row)));
}

function votesChart() {
  const [votes, total] = [standings(), votesCast()];
  if (!total) return section("Votes", element("p.hint", "No answer has a vote."));
  const row = ({ node, answer, count: number }) => {
    const cells = [element("span.said", clip(answer, 200)), track(number / total), element("b", count(number))];
    return element(
      node && isBest(node) ? "li.best" : "li",
      node ? nodeLink("button", node, cells) : element("div", cells),
    );
  };
  const refused = timeline.filter((node) => exists(node) && isRefused(node)).length;
  const agreement = `Agreement ${percent(votes[0].count / total)}: ${count(votes[0].count)} of ${plural(total, "vote")}.`;
  return section(
    ["Votes", element("span.hint", agreement)],
    element("ol.votes", votes.slice(0, MOST_BARS).map(row)),
    element(
      "p.hint",
      votes.length > MOST_BARS && `${plural(votes.length - MOST_BARS, "more answer")} had no more votes than these. `,
      refused > 0 && `${plural(refused, "answer")} failed the check, with no vote. `,
      "Agreement is not the chance of being right.",
    ),
  );
}
