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

function votesChart() {
  const [votes, total] = [standings(), votesCast()];
  if (!total) return section("Votes", element("p.hint", "No answer has a vote."));
  const row = ({ node, answer, count: number }) => {
    const bar = element("span.fill");
    bar.style.width = percent(number / total);
    const cells = [element("span.said", clip(answer, 200)), element("span.track", bar), element("b", count(number))];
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
