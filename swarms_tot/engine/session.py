"""Plays a strategy: gives out jobs, and takes in their results. It does no I/O, and never waits.

The effects of a round take place together, in the order of its actions, so in lockstep the tree does not depend on
which reply came first. Otherwise several rounds are under way, and it depends only on the order in which they end.
"""

from collections import deque
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from swarms_tot.engine.jobs import Job
from swarms_tot.engine.procedures import Effect, Procedure, Procedures
from swarms_tot.engine.settings import Settings
from swarms_tot.errors import CallbackError, TreeOfThoughtsError
from swarms_tot.events import Event
from swarms_tot.strategies import Action, Compute, Finish, Rounds
from swarms_tot.strategies.actions import Adopt, Fork, Guess, Join, Plan
from swarms_tot.strategies.escalation import guess_first
from swarms_tot.strategies.moves import worth
from swarms_tot.text import brief
from swarms_tot.tree import StopReason, ThoughtNode
from swarms_tot.tree.branches import branch_of
from swarms_tot.tree.growth import GrowingTree

MAX_ACTIONS = 100
"""A larger round is played in parts, so that few effects wait in memory and weigh on the garbage collector."""
ACTIONS_FOR_A_WORKER = 3
"""The same where code does all the work, and the collector would take a third of the time."""
MAX_IDLE_ROUNDS = 10_000
"""In a row, beyond one for each node. A strategy that asks for nothing more often than this will never stop."""


@dataclass(eq=False, slots=True)
class _Round:
    """Some actions that are under way."""

    number: int
    routine: "_Routine"
    actions: list["_Pending"] = field(default_factory=list)
    unfinished: int = 0


@dataclass(eq=False, slots=True)
class _Pending:
    """One of them, and the results of its jobs so far."""

    procedure: Procedure
    round: _Round
    results: list[Any] = field(default_factory=list)
    missing: int = 0
    effect: Effect | None = None


@dataclass(eq=False, slots=True)
class Assignment:
    """A job, and where its result belongs."""

    job: Job
    round: int
    """Rounds are numbered in the order in which they begin."""
    _pending: _Pending
    _place: int


_Routine = Generator[None, None, None]
"""Steps through some rounds. It is paused while one is under way."""


class Session:
    def __init__(self, settings: Settings, tree: GrowingTree, start: str | None, emit: Callable[[Event], None]) -> None:
        self.stop_reason: StopReason | None = None
        """Set when the search is over. Jobs that are still out are then not needed."""
        self.assignments: deque[Assignment] = deque()
        """The jobs to do, for the scheduler to take."""
        self.wants_more_calls = False
        """Whether the strategy stopped because it saw that `Budget.calls` would not be enough."""
        self._settings, self._tree = settings, tree
        self._context = replace(settings.context, calls=settings.limits.calls)
        self._procedures = Procedures(settings, tree, emit)
        by_rules = not (self._context.ask_calls or self._context.rate_calls)
        self._part = ACTIONS_FOR_A_WORKER * max(settings.max_workers, 8) if by_rules else MAX_ACTIONS
        self._numbers = count()
        self._rounds: dict[int, _Round] = {}
        self._forks = self._idle_rounds = 0
        self._ready: deque[_Routine] = deque()
        self._joining: list[_Routine] = []
        self._current = self._search(start)

    def begin(self) -> None:
        self._ready.append(self._current)
        self._go_on()

    def take(self, assignment: Assignment, result: Any, spent: bool) -> bool:
        """Take in a job's result, and say whether that ended its round. `spent` is whether the budget has run out."""
        self._procedures.spent = spent
        pending = assignment._pending
        pending.results[assignment._place] = result
        pending.missing -= 1
        if not pending.missing:
            self._advance(pending, pending.results)
        if pending.round.unfinished:
            return False
        self._ready.append(pending.round.routine)
        self._go_on()
        return True

    def salvage(self, finished: Sequence[tuple[Assignment, Any]]) -> None:
        """The search was cut short. Put in the tree all that has come in, with these last results."""
        for assignment, result in finished:
            assignment._pending.results[assignment._place] = result
        for round_ in list(self._rounds.values()):
            for pending in round_.actions:
                if pending.missing:
                    self._advance(pending, pending.results)
            self._apply(round_)

    def _go_on(self) -> None:
        while self._ready and self.stop_reason is None:
            self._current = self._ready.popleft()
            next(self._current, None)

    def _search(self, start: str | None) -> _Routine:
        ending = yield from self._play(self._opening_and_search(start))
        while self._forks and ending != "solved":  # What is paid for is waited for.
            yield from self._join()
        spent = self._procedures.spent or not self._tree.can_grow
        if ending == "solved":
            self.stop_reason = "solved"
        elif ending == "budget":
            calls, asks = self._context.calls, self._context.max_expansions
            self.stop_reason, self.wants_more_calls = "budget", calls is not None and calls <= (asks or calls)
        elif spent:
            yield from self._check_best_final()
            self.stop_reason = "budget"
        elif self._procedures.unanswered and not self._procedures.accepted:
            raise self._procedures.unanswered.popitem()[1]  # The tree is not exhausted: a part could not be grown.
        else:
            self.stop_reason = "exhausted"

    def _opening_and_search(self, start: str | None) -> Rounds[str | None]:
        strategy = self._settings.strategy
        if start is not None:
            yield [Adopt(start)]
        elif self._settings.escalate and strategy.revises:
            yield [Guess()]
        elif self._settings.escalate:
            yield from guess_first(self._tree, self._context)
        if self._settings.stages == "auto":
            yield [Plan()]
        return (yield from strategy.search(self._tree, self._context))

    def _play(self, rounds: Rounds[Any]) -> Generator[None, None, Any]:
        """Gives what the rounds return, or None if the budget stops them."""
        born: Any = None
        while True:
            try:
                actions = rounds.send(born)
            except StopIteration as end:
                return end.value
            except TreeOfThoughtsError:
                raise
            except Exception as error:
                raise CallbackError(f"search_algorithm raised {type(error).__name__}: {error}") from error
            if not isinstance(actions, list | tuple):
                raise CallbackError(f"A strategy must yield lists of actions, not {brief(actions)}.")
            # With the budget spent, what costs nothing or has a call kept for it can still be done.
            if (self._procedures.spent and not all(map(_is_free, actions))) or self._is_stuck():
                rounds.close()
                return None
            born = yield from self._round(actions)
            if self._procedures.accepted and self._has_enough():
                self.stop_reason = "solved"
                yield

    def _round(self, actions: Sequence[Action]) -> Generator[None, None, list[ThoughtNode]]:
        born: list[ThoughtNode] = []
        self._idle_rounds += 1
        if actions and isinstance(actions[-1], Join):
            for action in actions:
                if isinstance(action, Fork):
                    self._forks += 1
                    self._ready.append(self._fork(action.rounds))
            yield from self._join()
            return born
        for first in range(0, len(actions), self._part):
            round_ = _Round(next(self._numbers), self._current)
            self._rounds[round_.number] = round_
            for action in actions[first : first + self._part]:
                if procedure := self._procedures.begin(action):
                    round_.actions.append(pending := _Pending(procedure, round_))
                    round_.unfinished += 1
                    self._advance(pending, None)
            if round_.unfinished:
                self._idle_rounds = 0
                yield
            born += self._apply(round_)
        return born

    def _fork(self, rounds: Rounds[None]) -> _Routine:
        yield from self._play(rounds)
        self._forks -= 1
        self._ready += self._joining
        self._joining.clear()

    def _join(self) -> _Routine:
        if self._forks:
            self._joining.append(self._current)
            yield

    def _advance(self, pending: _Pending, results: Any) -> None:
        try:
            while not (jobs := pending.procedure.send(results)):
                results = []
        except StopIteration as end:
            pending.effect, pending.missing = end.value, 0
            pending.round.unfinished -= 1
            return
        pending.results, pending.missing = [None] * len(jobs), len(jobs)
        number = pending.round.number
        self.assignments += [Assignment(job, number, pending, place) for place, job in enumerate(jobs)]

    def _apply(self, round_: _Round) -> list[ThoughtNode]:
        del self._rounds[round_.number]
        actions, round_.actions = round_.actions, []  # A circle would wait for the garbage collector.
        return [node for each in actions if each.effect for node in each.effect() or ()]

    def _check_best_final(self) -> Generator[None, None, None]:
        """Spend the call that was kept for the answer on one that can be checked."""
        finals = [node for node in self._tree.nodes if node.is_final and node.status == "open" and not node.whole]
        if finals and self._settings.check_answer:
            yield from self._round([Finish(max(finals, key=lambda node: node.score or 0))])

    def _has_enough(self) -> bool:
        accepted, context = self._procedures.accepted, self._context
        found, wanted = len(accepted), context.solutions
        if context.by_branch:
            solved = set(map(branch_of, accepted))
            found = len(solved)
            if self._settings.num_solutions == 1:  # No number was asked for, so no weak branch is pursued.
                firsts = (node for node in self._tree.root.children if node.status in ("open", "expanded"))
                sound = {node for node in firsts if worth(node, 1) >= context.threshold}
                wanted = min(wanted, len(solved | sound))
        return found >= wanted and any(map(context.is_good_enough, accepted))

    def _is_stuck(self) -> bool:
        if self._idle_rounds < MAX_IDLE_ROUNDS + 2 * len(self._tree.nodes):
            return False
        if self._tree.can_grow and not self._procedures.spent:
            raise CallbackError("search_algorithm keeps yielding rounds with nothing to do. Have it return.")
        return True


def _is_free(action: Action) -> bool:
    return isinstance(action, Finish | Compute)
