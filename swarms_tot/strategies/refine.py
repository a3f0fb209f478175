"""Whole answers, each a revision of an earlier one or a fresh start. `lineages.py` chooses which."""

import math
from collections.abc import Hashable, Sequence
from typing import Literal

from swarms_tot.strategies.actions import Attempt, Finish, Rate, Rounds
from swarms_tot.strategies.base import Ending, Ranking, Strategy
from swarms_tot.strategies.common import MAX_EMPTY_ASKS, finish_best, worth
from swarms_tot.strategies.context import Context
from swarms_tot.strategies.lanes import Lanes
from swarms_tot.strategies.lineages import Lineages, Merit, Pick
from swarms_tot.tree import Evidence, ThoughtNode
from swarms_tot.tree.growth import MAX_DEPTH, Tree

MAX_REPEATS = 50
"""After this many answers in a row that were all known, the writers are taken to have no other."""
CONFIRMING = 2
"""The calls that are kept to confirm the best answer's rating."""
PATIENCE = 5
"""Ratings have stopped gaining after this many answers with no new best, beyond the longest wait that ended in one."""
AFRESH_AFTER, STOP_AFTER = 2, 4
"""Where answers are costly, so many repeats in a row lead to a fresh draft, and then to a stop."""
SETTLE_AFTER = 3
"""Once an objective has gained, so many costly attempts with no more end the search, and so does one repeat."""


class Refine(Strategy):
    """`"refine"`: for a whole answer, and something that says what is wrong with it.

    A draft and its revisions make a line. The first three calls are those of a retry loop. Then each goes to the best
    claim:

    - Revising a line claims the chance of a gain, divided by the line's rank. The chance is learnt in this search:
      where gains come easily, a few misses mean a dead end, and where they come slowly, misses mean little. The line's
      best version is revised or, when that has stalled or setbacks have paid before, its latest.
    - Gains count once they add up to 6% of the way to full credit, or to `good_enough`.
    - A fresh draft claims less with each draft so far, and less the longer the leading line took to get where it is.

    It asks one at a time, and `breadth` at once after three answers with no gain. Writers are chosen by what they have
    brought for their price, apart for drafting and revising. An unknown price, as of code, counts as the mean of the
    paid ones.
    Every call also costs 15% of the dearest price, so that a dear writer is tried once a cheap one stalls.

    Ratings have stopped gaining after 5 answers with no new best, plus the longest wait that did end in one. The search
    also ends after 10 requests in a row that bring no answer and, with no objective, after 50 repeats in a row. With a
    checker and `good_enough`, only answers that pass are rated, and it goes on as on ratings.

    With a `workdir` or `checks.measure` it gives up sooner. Two attempts in a row that leave known files lead to a
    fresh draft, and four to a stop. So do 12 since the last gain that were measured, or failed as another had; 60 if a
    function writes; or `max_expansions`, if that is given.

    A revision is shown its version (100,000 characters), the feedback (8,000), and what the last 5 revisions of that
    version changed (12,000 for the latest, and 1,500 for each other). Longer text is cut in the middle, with a mark. A
    fresh draft is shown only how the last 5 drafts fared.
    With an objective, both are also shown the best value, and the latest 30 answers of up to 300 characters.
    """

    name = "refine"
    needs_lockstep = False
    whole_answers = True
    revises = True
    confirms = True

    def needs_ratings(self, context: Context) -> bool:
        return _goes_by_ratings(context)

    def search(self, tree: Tree, context: Context) -> Rounds[Ending]:
        ending = yield from _Refining(tree, context).play()
        if context.confirms:
            yield from finish_best(lambda: _best_first(tree, context), context)
        return ending

    def rank(self, tree: Tree, context: Context) -> Ranking:
        nodes = _best_first(tree, context)
        sure = (node for node in nodes if node.status == "solved" or not context.confirms)
        solutions = [node for node in sure if _is_solution(node, context)][: context.solutions]
        return Ranking(solutions, next(iter(solutions or nodes), None))


def _best_first(tree: Tree, context: Context) -> list[ThoughtNode]:
    distinct: dict[Hashable, ThoughtNode] = {}
    for node in sorted(tree.nodes[1:], key=lambda node: _merit(node, context), reverse=True):
        if node.whole and node.status != "merged":
            distinct.setdefault(_identity(node), node)
    return list(distinct.values())


class _Refining:
    """One search."""

    def __init__(self, tree: Tree, context: Context) -> None:
        self._tree, self._context = tree, context
        self._lines = Lineages(tree.root, context.writers, _goal(context))
        self._firsts: dict[Hashable, ThoughtNode] = {}
        self._record: Merit = (False, -math.inf)
        self._good_enough = False
        self._waste = _Waste()
        self._solutions = self._ratings = self._empty_asks = self._repeats = self._wait = self._longest_wait = 0

    def play(self) -> Rounds[Ending]:
        tree, context, lines = self._tree, self._context, self._lines
        drafts = [node for node in tree.nodes if node.whole and node.status != "merged"]
        for draft in (yield from self._judge(drafts)):
            lines.adopt(draft, _merit(draft, context))
            self._close_if_done(draft)
        lanes = Lanes(context, self._ask)
        while not (self._good_enough and self._solutions >= context.solutions):
            ending = self._reason_to_stop()
            if ending and not lanes:
                return "budget" if ending == "budget" else "solved" if self._solutions else None
            room = 0 if ending else (context.breadth if lines.stalled else 1) - len(lanes)
            yield from lanes.advance([lines.pick(self._waste.wants_a_fresh_start()) for _ in range(room)])
        return "solved"

    def _reason_to_stop(self) -> Literal["done", "budget"] | None:
        tree, context = self._tree, self._context
        # Where a checker has passed nothing yet, there is no rating to improve on.
        rated = _goes_by_ratings(context) and (not context.checks or self._solutions >= context.solutions)
        if rated and self._good_enough and not self._solutions:
            return "done"  # good_enough is under value_threshold.
        if rated and self._wait >= PATIENCE + self._longest_wait:
            return "done"
        if self._empty_asks >= max(MAX_EMPTY_ASKS, context.breadth + 1):  # The budget may refuse a whole round.
            return "done"
        if self._repeats >= MAX_REPEATS and not context.objective:
            return "done"
        has_gained = self._solutions >= context.solutions and context.objective and tree.root.objective is not None
        if context.settles and has_gained and self._waste.has_run_dry:
            return "done"
        if context.patience and not rated and (why := self._waste.reason_to_stop(context.patience)):
            tree.gave_up = why
            return "done"
        # An answer that could not be rated could not be chosen.
        least = tree.expansions + (self._ratings + 1) * context.rate_calls
        least += CONFIRMING * (context.confirms and self._solutions > 0)
        unratable = rated and len(tree.nodes) > 1 and context.calls is not None and least >= context.calls
        return "budget" if unratable or not tree.can_grow else None

    def _ask(self, picks: Sequence[Pick]) -> Rounds[None]:
        born = yield [Attempt(pick.node, pick.writer) for pick in picks]
        versions = yield from self._judge(born)
        answers = list(zip(born, versions, strict=True))
        for pick in picks:
            if answers and self._came_of(pick, answers[0][0]):
                _, version = answers.pop(0)
                self._empty_asks = 0
                self._lines.note(pick, version, _merit(version, self._context))
                self._close_if_done(version)
            else:
                self._empty_asks += 1
                self._lines.note_nothing(pick)

    def _came_of(self, pick: Pick, node: ThoughtNode) -> bool:
        parent = pick.node if pick.node.depth < MAX_DEPTH else pick.node.parent
        return node.parent is parent and node.generated_by == self._context.writers[pick.writer].name

    def _judge(self, nodes: Sequence[ThoughtNode]) -> Rounds[list[ThoughtNode]]:
        """Rate what is new, and give for each node the one that stands for it."""
        firsts = [self._firsts.setdefault(_identity(node), node) for node in nodes]
        new = [node for node, first in zip(nodes, firsts, strict=True) if node is first]
        unrated = [node for node in new if not node.pruned and node.score is None]
        if unrated and self._context.rates and _goes_by_ratings(self._context):
            self._ratings += len(unrated)
            yield [Rate(unrated)]
            if self._context.confirms:  # One lucky rating must not end the search.
                yield [Finish(node) for node in unrated if (node.score or 0) >= (_goal(self._context) or 0)]
        for node, first in zip(nodes, firsts, strict=True):
            self._repeats = 0 if node is first else self._repeats + 1
            self._wait += 1
            if self._context.patience:
                self._waste.note(node, self._gains(node), self._tree.evidence.get(node))
            if node is first:
                self._weigh(node)
            elif not node.pruned:
                node.score, node.scored_by, node.merged_into = first.score, first.scored_by, first.id
                self._tree.mark(node, "merged", "It repeats an earlier answer.")
        return [first if node.status == "merged" else node for node, first in zip(nodes, firsts, strict=True)]

    def _gains(self, node: ThoughtNode) -> bool:
        root, merit = self._tree.root, _merit(node, self._context)
        has_baseline = node.objective is not None and root.objective is not None
        return merit > self._record and not (has_baseline and merit <= _merit(root, self._context))

    def _weigh(self, node: ThoughtNode) -> None:
        context, merit = self._context, _merit(node, self._context)
        is_solution = _is_solution(node, context)
        self._solutions += is_solution
        if merit > self._record or (is_solution and self._solutions <= context.solutions):
            self._longest_wait = max(self._longest_wait, self._wait - 1) if self._record[0] else 0
            self._record, self._wait = max(merit, self._record), 0
        if node.pruned:
            return
        if context.good_enough is not None:
            self._good_enough |= context.is_good_enough(node)
        elif not context.objective:
            self._good_enough |= is_solution and (context.checks or node.score == 1)
        if _goes_by_ratings(context) and node.score is None:
            del self._firsts[_identity(node)]  # Its rating failed, so a repeat gets another.

    def _close_if_done(self, node: ThoughtNode) -> None:
        """A checker's pass cannot be bettered, so further solutions are looked for elsewhere."""
        context = self._context
        if not (node.pruned or context.objective or _goes_by_ratings(context)):
            self._lines.close(node)


class _Waste:
    """Counts the attempts that brought nothing new."""

    def __init__(self) -> None:
        self._seen: set[Hashable] = set()
        self._repeats = self._idle = 0
        self._by_files = self._began_afresh = False

    def note(self, node: ThoughtNode, gained: bool, evidence: Evidence | None) -> None:
        self._by_files |= bool(node.total_diff or evidence)  # Then an answer is a summary, whose words tell nothing.
        work = node.snapshot, None if self._by_files else node.answer
        # The same tests may fail with another time or address in their output.
        has_names = evidence and node.pruned and (evidence.tests.still_failing or evidence.tests.broken)
        failure = (evidence.reason, node.score) if evidence and has_names else node.reason
        self._repeats = self._repeats + 1 if work in self._seen and not gained else 0
        self._began_afresh &= bool(self._repeats)
        self._idle = 0 if gained else self._idle + (node.objective is not None or failure in self._seen)
        self._seen |= {work, failure}

    @property
    def has_run_dry(self) -> bool:
        return bool(self._repeats) or self._idle >= SETTLE_AFTER

    def wants_a_fresh_start(self) -> bool:
        is_due = self._repeats >= AFRESH_AFTER and not self._began_afresh
        self._began_afresh |= is_due
        return is_due

    def reason_to_stop(self, patience: int) -> str | None:
        if self._repeats >= STOP_AFTER and self._began_afresh:
            return "attempts kept repeating earlier ones, even after a fresh start"
        return f"{self._idle} attempts brought no gain" if self._idle >= patience else None


def _identity(node: ThoughtNode) -> Hashable:
    """Equal for two nodes that are one answer. A checker may refuse an answer once and pass it later."""
    return node.answer, node.snapshot, node.checked and node.pruned


def _goes_by_ratings(context: Context) -> bool:
    return context.rates_solutions or not (context.checks or context.objective)


def _goal(context: Context) -> float | None:
    bar = context.good_enough
    if bar is None:
        return None if context.objective else 1.0
    return -bar if context.objective == "minimize" else bar


def _merit(node: ThoughtNode, context: Context) -> Merit:
    if node.pruned:
        found_valid = node.checked and node.status == "pruned" and node.score is None  # Though no solution.
        return False, 1.0 if found_valid else node.score or 0.0
    if node.objective is not None:
        return True, node.objective if context.objective == "maximize" else -node.objective
    return True, worth(node, -1.0)


def _is_solution(node: ThoughtNode, context: Context) -> bool:
    if node.pruned:
        return False
    if context.objective:
        return context.is_good_enough(node)
    return node.status == "solved" if context.checks else context.passes(node)
