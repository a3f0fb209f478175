"""The work that each action comes to."""

from collections.abc import Callable, Coroutine, Sequence
from functools import partial
from typing import Any

from swarms_tot.engine.work import SearchState, Work
from swarms_tot.engine.writing import AnswerWork, DraftWork, StepWork
from swarms_tot.errors import CallbackError
from swarms_tot.events import StagesPlanned
from swarms_tot.roles.base import Judgement
from swarms_tot.roles.questions import Tried
from swarms_tot.strategies import Action, Attempt, Compute, Expand, Finish, Rate, Sample
from swarms_tot.strategies.actions import Adopt, Guess, Plan, SetCriteria
from swarms_tot.text import brief
from swarms_tot.tree import ThoughtNode, Verdict
from swarms_tot.tree.node import by_parent
from swarms_tot.workers import OVERRAN


def begin(action: Action, state: SearchState) -> Work | None:
    """None if there is nothing to do."""
    tree = state.tree
    match action:
        case Expand(node=ThoughtNode() as node):
            ends_here = node.is_final or node.status == "rejected" or tree.is_closed(node)
            return StepWork(state, action) if tree.can_grow and not ends_here else None
        case Rate(nodes=[*nodes]):
            nodes = [node for node in nodes if not tree.is_closed(node)]
            return _RateWork(state, nodes) if state.context.rates and nodes else None
        case Attempt(node=ThoughtNode()) | Sample():
            return AnswerWork(state, action) if tree.can_grow else None
        case Finish(node=ThoughtNode() as node):
            if tree.is_closed(node) or node in state.confirming:
                return None
            unconfirmed = state.context.confirms and _is_open(node) and node.scored_by == "model"
            return (_ConfirmWork if unconfirmed and not node.dead_end else _FinishWork)(state, node)
        case Compute():
            return _ComputeWork(state, action)
        case Guess() | Adopt():
            return DraftWork(state, action)
        case Plan():
            return _PlanWork(state)
        case SetCriteria():
            return _CriteriaWork(state) if state.roles.judge else None
    raise CallbackError(
        f"A strategy must yield lists of actions, such as [Expand(node), Rate([node])], not {brief(action)}."
    )


def _is_open(node: ThoughtNode) -> bool:
    """A whole answer is no less one for having been revised."""
    return node.status == "open" or (node.whole and node.status == "expanded")


class _RateWork(Work):
    def __init__(self, state: SearchState, nodes: Sequence[ThoughtNode]) -> None:
        self.state, context = state, state.context
        self._groups: Sequence[Sequence[ThoughtNode]] = [[node] for node in nodes]
        if context.rates_together and not any(node.whole for node in nodes):
            self._groups = [nodes] if context.votes else by_parent(nodes)
        self._judged: list[Sequence[Judgement]] = [()] * len(self._groups)

    def jobs(self) -> Sequence[Callable[[], Coroutine[Any, Any, None]]]:
        return [partial(self._rate, place) for place in range(len(self._groups))]

    async def _rate(self, place: int) -> None:
        assert self.state.roles.evaluator
        self._judged[place] = await self.state.roles.evaluator.rate(self._groups[place])

    def apply(self) -> Sequence[ThoughtNode]:
        tree, threshold = self.state.tree, self.state.context.threshold
        for group, judgements in zip(self._groups, self._judged, strict=True):
            for node, judgement in zip(group, judgements, strict=False):
                if judgement is None:
                    continue
                rating, node.scored_by = judgement
                node.score, node.evaluation, node.dead_end = rating.score, rating.reason, rating.dead_end
                node.marks = rating.marks or None
                if node.status == "open" and node.scored_by == "code" and rating.dead_end:
                    overran = OVERRAN in str(rating.reason)
                    tree.mark(node, "pruned", rating.reason if overran else "The evaluator called it a dead end.")
                elif node.status == "open" and node.scored_by == "person" and rating.score < threshold:
                    tree.mark(node, "pruned", "The reviewer scored it under value_threshold.")
                else:
                    tree.mark(node, node.status, node.reason)
        return ()


class _ConfirmWork(_RateWork):
    """Finishes a node for which only a model's rating vouches."""

    def __init__(self, state: SearchState, node: ThoughtNode) -> None:
        super().__init__(state, [node])
        self._node, self._confirmed = node, False
        state.confirming.add(node)

    async def _rate(self, place: int) -> None:
        assert self.state.roles.judge
        judgement, self._confirmed = await self.state.roles.judge.confirm(self._node, self.state.context.threshold)
        self._judged[place] = [judgement]

    def apply(self) -> Sequence[ThoughtNode]:
        super().apply()
        self.state.confirming.discard(self._node)
        return _FinishWork(self.state, self._node).apply() if self._confirmed else ()


class _FinishWork(Work):
    def __init__(self, state: SearchState, node: ThoughtNode) -> None:
        self.state, self._node, context = state, node, state.context
        self._answer: str | None = None
        self._failed = Tried.of(state.tree.failed) if state.tree.failed else None
        self._verdict: Verdict | None = None
        # A whole answer was checked when it was written. Without `check_answer`, only the verifier can finish a path.
        is_open = _is_open(node)
        self._passes = (node.whole if context.checks else context.passes(node)) if is_open else node.status == "solved"
        self._needs_check = is_open and not node.whole and state.settings.check_answer is not None

    def jobs(self) -> Sequence[Callable[[], Coroutine[Any, Any, None]]]:
        return [self.run] if self._needs_check else ()

    async def run(self) -> None:
        state, node, answer = self.state, self._node, self._node.answer
        if answer is None and state.context.finish_calls and (answerer := state.roles.answerer):
            answer, _ = await answerer.write([node], state.tree.root, solved=True, failed=self._failed)
        elif answer is None:
            answer = node.content
        if answer is not None:
            self._answer = answer
            self._verdict = await state.checks.check_answer(answer, node)

    def apply(self) -> Sequence[ThoughtNode]:
        state, node, verdict = self.state, self._node, self._verdict
        node.answer = node.answer if self._answer is None else self._answer
        if verdict is not None:
            node.checked = not verdict or state.checks.is_proved(node)
        if self._passes or verdict:
            state.accepted.add(node)
            if _is_open(node):
                state.tree.mark(node, "solved")
        elif verdict is not None and node.status == "open":
            if verdict.score is not None:
                node.score, node.scored_by = verdict.score, "code"
            state.tree.mark(node, "rejected", state.feedback(node, node.id, verdict.reason))
        return ()


class _ComputeWork(Work):
    def __init__(self, state: SearchState, action: Compute) -> None:
        self.state, self._action = state, action

    async def run(self) -> None:
        action = self._action
        action.value = await self.state.session.workers.call(action.name, action.function, *action.arguments)


class _CriteriaWork(Work):
    async def run(self) -> None:
        assert self.state.roles.judge
        await self.state.roles.judge.set_criteria()


class _PlanWork(Work):
    _stages: Sequence[str] = ()

    async def run(self) -> None:
        self._stages = await self.state.roles.plan(self.state.tree.root)

    def apply(self) -> Sequence[ThoughtNode]:
        if self._stages:
            self.state.tree.set_stages(self._stages)
            self.state.session.meter.emit(StagesPlanned(tuple(self._stages)))
        return ()
