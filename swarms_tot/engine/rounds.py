"""Plays a strategy's rounds.

The jobs of a round run side by side and leave the tree alone. Each gives back its effect, and the effects
take place in the order of the jobs, so the tree does not depend on which reply came first.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice

from swarms_tot.engine.calls.sender import Sender
from swarms_tot.engine.checks import Checks
from swarms_tot.engine.conclusion import is_rated_a_solution
from swarms_tot.engine.crew import Crew
from swarms_tot.engine.settings import Settings
from swarms_tot.errors import CallFailedError
from swarms_tot.events import StagesPlanned
from swarms_tot.roles.slots import Judgement, Proposal
from swarms_tot.strategies import STRATEGIES
from swarms_tot.strategies.base import Action, Expand, Finish, Guess, Plan, Rate, Rounds
from swarms_tot.strategies.escalation import guess_first
from swarms_tot.tree import StopReason, Thought, ThoughtNode
from swarms_tot.tree.growth import Tree

MAX_JOBS = 100
"""A larger round is played in parts, so that few effects wait in memory and weigh on the garbage collector."""

Effect = Callable[[], None]


class Player:
    def __init__(
        self,
        settings: Settings,
        task: str,
        tree: Tree,
        crew: Crew,
        sender: Sender,
        after_round: Callable[[], None],
    ) -> None:
        self._settings, self._tree, self._crew, self._sender = settings, tree, crew, sender
        self._after_round = after_round
        self._checks = Checks(settings, task, tree, crew.workers)
        self._born: list[ThoughtNode] = []
        self._accepted: set[ThoughtNode] = set()
        self._unanswered: dict[ThoughtNode, CallFailedError] = {}
        """Nodes that have no steps because asking for them failed."""

    async def play(self) -> StopReason:
        rounds = self._rounds()
        actions = next(rounds)
        # With the budget spent, what costs nothing or has a call kept for it can still be finished.
        while not self._sender.meter.exhausted or all(isinstance(action, Finish) for action in actions):
            born = await self._play_round(actions)
            if self._has_enough():
                return "solved"
            try:
                actions = rounds.send(born)
            except StopIteration:
                break
        if self._sender.meter.exhausted or not self._tree.can_grow:
            await self._check_best_final()
            return "budget"
        if self._unanswered and not self._accepted:
            raise self._unanswered.popitem()[1]  # The tree is not exhausted: a part of it could not be grown.
        return "exhausted"

    async def _play_round(self, actions: Sequence[Action]) -> list[ThoughtNode]:
        """Gives the new nodes. What was finished is applied even if the round is cut short."""
        self._born, jobs = [], self._jobs(actions)
        while part := list(islice(jobs, MAX_JOBS)):
            effects: list[Effect] = []
            try:
                await self._crew.workers.each(self._perform, part, effects)
            finally:
                for effect in effects:
                    effect()
        self._after_round()
        return self._born

    def _rounds(self) -> Rounds[None]:
        policy = self._crew.policy
        if self._settings.escalate:
            yield from guess_first(self._tree, policy)
        if self._crew.planner:
            yield [Plan()]
        yield from STRATEGIES[self._settings.search_algorithm](self._tree, policy)

    async def _check_best_final(self) -> None:
        """Spend the call that was kept for the answer on one that can be checked."""
        finals = [node for node in self._tree.nodes if node.is_final and node.status == "open"]
        if finals and self._settings.check_answer:
            await self._play_round([Finish(max(finals, key=lambda node: node.score or 0))])

    def _has_enough(self) -> bool:
        bar = self._settings.good_enough
        return len(self._accepted) >= self._settings.num_solutions and (
            bar is None or any(node.score is not None and node.score >= bar for node in self._accepted)
        )

    def _jobs(self, actions: Sequence[Action]) -> Iterator[Action]:
        for action in actions:
            if isinstance(action, Rate):
                assert self._crew.evaluator
                yield from map(Rate, self._crew.evaluator.groups(action.nodes))
            elif not isinstance(action, Expand):
                yield action
            elif self._tree.can_grow:
                self._tree.expansions += 1
                yield action

    async def _perform(self, action: Action) -> Effect:
        match action:
            case Expand():
                return await self._expand(action.node)
            case Rate():
                assert self._crew.evaluator
                return partial(self._score, action.nodes, await self._crew.evaluator.rate(action.nodes))
            case Finish():
                return await self._finish(action.node)
            case Guess():
                return await self._guess()
            case Plan():
                assert self._crew.planner
                return partial(self._set_stages, await self._crew.planner.plan(self._tree.root))

    async def _expand(self, node: ThoughtNode) -> Effect:
        before = node.path
        if node is self._tree.root:
            before.tried = tuple(child.content for child in self._tree.tried(node))
        proposal = await self._crew.generator.propose(node, before)
        thoughts = self._checks.new_thoughts(before, proposal.thoughts)
        children = await self._crew.workers.each(partial(self._checks.examine, node, before), thoughts)
        return partial(self._grow, node, proposal, children)

    def _grow(self, node: ThoughtNode, proposal: Proposal, children: list[ThoughtNode]) -> None:
        if not proposal.failure and not children and self._sender.meter.exhausted:
            return  # The budget refused the call, so the node was never asked.
        if not proposal.failure:
            self._unanswered.pop(node, None)
        elif not node.asks or node in self._unanswered:
            self._unanswered[node] = proposal.failure
        self._tree.record_ask(node, dry=not children, more=proposal.more)
        if proposal.failure:
            self._tree.mark(node, node.status, f"Asking it for steps failed: {proposal.failure}")
        for child in children:
            self._tree.attach(child)
        self._born += children

    def _score(self, nodes: Sequence[ThoughtNode], judgements: list[Judgement]) -> None:
        for node, judgement in zip(nodes, judgements, strict=True):
            if judgement is None:
                continue
            rating, node.scored_by = judgement
            node.score, node.evaluation, node.dead_end = rating.score, rating.reason, rating.dead_end
            node.marks = rating.marks or None
            if node.status == "open" and node.scored_by == "code" and rating.dead_end:
                self._tree.mark(node, "pruned", "The evaluator called it a dead end.")
            elif node.status == "open" and node.scored_by == "person" and rating.score < self._settings.value_threshold:
                self._tree.mark(node, "pruned", "The reviewer scored it under value_threshold.")
            else:
                self._tree.mark(node, node.status, node.reason)

    async def _finish(self, node: ThoughtNode) -> Effect:
        if node.status != "open":
            return partial(self._conclude, node, node.status == "solved", node.reason)
        if not self._settings.checks:
            return partial(self._conclude, node, is_rated_a_solution(node, self._settings), None)
        if node.answer is None and (answerer := self._crew.answerer):
            node.answer, _ = await answerer.write([node], self._tree.root, solved=True)
        elif node.answer is None:
            node.answer = node.content
        if node.answer is None:
            return partial(self._conclude, node, False, None)
        passed, reason = await self._checks.check_answer(node)
        node.checked = True
        return partial(self._conclude, node, passed, reason)

    def _conclude(self, node: ThoughtNode, solved: bool, failure: str | None) -> None:
        if solved:
            self._accepted.add(node)
        if node.status == "open" and (solved or failure):
            self._tree.mark(node, "solved" if solved else "rejected", failure)

    async def _guess(self) -> Effect:
        assert self._crew.answerer
        root = self._tree.root
        answer, _ = await self._crew.answerer.guess(root)
        guess = await self._checks.examine(root, root.path, Thought(answer), whole=True) if answer else None
        return partial(self._add_guess, guess)

    def _add_guess(self, guess: ThoughtNode | None) -> None:
        if guess:
            self._tree.guess = guess
            self._tree.attach(guess)
            self._born.append(guess)

    def _set_stages(self, stages: list[str] | None) -> None:
        if stages:
            self._tree.set_stages(stages)
            self._sender.emit(StagesPlanned(tuple(stages)))
