"""Plays a strategy: begins each round of actions, and applies it to the tree when it ends.

The effects of a round take place together, in the order of its actions, so in lockstep the tree does not depend on
which reply came first. Otherwise several rounds are under way, and it depends only on the order in which they end.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass
from itertools import count
from operator import call
from typing import Any

from swarms_tot.engine.actions import begin
from swarms_tot.engine.work import SearchState, Work
from swarms_tot.errors import CallbackError, TreeOfThoughtsError, raised
from swarms_tot.strategies import Action, Compute, Finish, Rounds, Strategy
from swarms_tot.strategies.actions import Adopt, Fork, Join
from swarms_tot.text import brief
from swarms_tot.tree import StopReason, ThoughtNode

MAX_ACTIONS = 100
"""A larger round is played in parts, so that few effects wait in memory."""
ACTIONS_FOR_A_WORKER = 2
"""The same where code does all the work, and the garbage collector would take a quarter of the time."""
MAX_IDLE_ROUNDS = 10_000
"""In a row, beyond one for each node. A strategy that asks for nothing more often than this will never stop."""


@dataclass(eq=False, slots=True)
class _Player:
    """The strategy's generator, or one that it forked."""

    rounds: Rounds[Any]
    actions: Sequence[Action] = ()
    begun: int = 0
    """How many of its latest actions."""
    born: list[ThoughtNode] | None = None


@dataclass(eq=False, slots=True)
class _Round:
    number: int
    """Rounds are numbered in the order in which they begin."""
    player: _Player
    work: list[Work]
    jobs: list[Callable[[], Coroutine[Any, Any, None]]]


class Driver:
    """`after_round` may raise, to end the search."""

    def __init__(self, strategy: Strategy, state: SearchState, after_round: Callable[[], None]) -> None:
        self._strategy, self._state, self._after_round = strategy, state, after_round
        self._tree, self._context, self._session = state.tree, state.context, state.session
        by_rules = not (state.context.ask_calls or state.context.rate_calls)
        self._part = ACTIONS_FOR_A_WORKER * max(state.settings.max_workers, 8) if by_rules else MAX_ACTIONS
        self._main = _Player(strategy.search(self._tree, self._context))
        self._ending: str | None = None
        self._numbers = count()
        self._forks = self._idle_rounds = 0
        self._ready, self._joining = deque([self._main]), list[_Player]()
        self._rounds: dict[int, _Round] = {}
        """Those that have begun and not ended."""
        self._waiting: dict[int, _Round] = {}
        """Of these, those whose jobs have not started."""
        self._running: dict[asyncio.Task[Any], _Round] = {}
        self._landed: asyncio.Queue[asyncio.Task[Any]] = asyncio.Queue()
        # On resuming, rounds end in the recorded order. Those that never ended wait, so that they cannot spend the
        # budget before the search is back where it was.
        self._recorded = self._session.journal.recorded_order()

    async def run(self) -> StopReason:
        """However it ends, nothing is left running, and what had come in is in the tree."""
        try:
            self._go_on()
            while self._rounds and self._ending != "solved":  # What is paid for is waited for.
                round_ = await self._next_to_end()
                self._end(round_)
                self._ready.append(round_.player)
                self._go_on()
                if not self._context.lockstep:
                    self._session.journal.record_end(round_.number)
                self._after_round()
        except BaseException:
            for round_ in list(self._rounds.values()):
                self._end(round_)
            raise
        finally:
            if running := [task for task in self._running if task.cancel() or not task.cancelled()]:
                await asyncio.gather(*running, return_exceptions=True)
        return await self._stop_reason()

    async def _next_to_end(self) -> _Round:
        workers = self._session.workers
        if not self._running:
            round_ = self._waiting.pop(next(self._recorded, -1), None)
            if round_ is None:  # The journal has run out, or a checker has said something new.
                self._recorded = iter(())
                if len(self._waiting) == 1 or workers.in_place:  # Nothing could end before it, so it needs no task.
                    round_ = self._waiting.pop(next(iter(self._waiting)))
            if round_:
                await workers.each(call, round_.jobs)
                return round_
        for round_ in self._waiting.values():
            task = asyncio.create_task(workers.each(call, round_.jobs))
            task.add_done_callback(self._landed.put_nowait)
            self._running[task] = round_
        self._waiting.clear()
        (task := await self._landed.get()).result()
        return self._running.pop(task)

    def _go_on(self) -> None:
        """Step each generator that is ready, until it has to wait."""
        while self._ready and self._ending != "solved":
            player = self._ready.popleft()
            while player.begun < len(player.actions) or self._take_round(player):
                if not self._begin_part(player):
                    break

    def _take_round(self, player: _Player) -> bool:
        """Ask for its next actions. False if it has ended, or waits for a fork."""
        solutions, tree = self._state.accepted, self._tree
        if solutions and player.born is not None and self._strategy.has_enough(solutions, tree, self._context):
            self._ending = "solved"
            return False
        try:
            actions = player.rounds.send(player.born)  # type: ignore[arg-type]
        except StopIteration as end:
            return self._retire(player, end.value)
        except TreeOfThoughtsError:
            raise
        except Exception as error:
            raise raised("search_algorithm", error) from error
        if not isinstance(actions, list | tuple):
            raise CallbackError(f"A strategy must yield lists of actions, not {brief(actions)}.")
        # With the budget spent, what costs nothing or has a call kept for it can still be done.
        spent = self._session.meter.exhausted
        if (spent and not all(isinstance(action, Finish | Compute | Adopt) for action in actions)) or self._is_stuck():
            player.rounds.close()
            return self._retire(player, None)
        self._idle_rounds += 1
        player.actions, player.begun, player.born = actions, 0, []
        if not (actions and isinstance(actions[-1], Join)):
            return True
        forks = [_Player(action.rounds) for action in actions if isinstance(action, Fork)]
        self._forks += len(forks)
        self._ready += forks
        player.actions = ()
        if self._forks:
            self._joining.append(player)
        return not self._forks

    def _retire(self, player: _Player, ending: str | None) -> bool:
        if player is self._main:
            self._ending = ending
        else:
            self._forks -= 1
            self._ready += self._joining
            self._joining.clear()
        return False

    def _begin_part(self, player: _Player) -> bool:
        """Whether it is over at once."""
        part = player.actions[player.begun : player.begun + self._part]
        if not part:
            return True
        player.begun += len(part)
        round_ = _Round(next(self._numbers), player, [], [])
        self._rounds[round_.number] = round_
        for action in part:
            if work := begin(action, self._state):
                round_.work.append(work)
                round_.jobs += work.jobs()
        if round_.jobs:
            self._idle_rounds, self._waiting[round_.number] = 0, round_
        else:
            self._end(round_)
        return not round_.jobs

    def _end(self, round_: _Round) -> None:
        del self._rounds[round_.number]
        assert round_.player.born is not None
        for work in round_.work:
            round_.player.born += work.apply()

    def _is_stuck(self) -> bool:
        if self._idle_rounds < MAX_IDLE_ROUNDS + 2 * len(self._tree.nodes):
            return False
        if self._tree.can_grow and not self._session.meter.exhausted:
            raise CallbackError("search_algorithm keeps yielding rounds with nothing to do. Have it return.")
        return True

    async def _stop_reason(self) -> StopReason:
        state, meter = self._state, self._session.meter
        if self._ending == "solved":
            return "solved"
        if self._ending == "budget":
            calls, asks = self._context.calls, self._context.max_expansions
            meter.wants_more_calls = calls is not None and calls <= (asks or calls)
            meter.exhausted |= meter.wants_more_calls
            return "budget"
        if meter.exhausted or not self._tree.can_grow:
            await self._check_best_final()
            return "budget"
        if state.unanswered and not state.accepted:
            raise state.unanswered.popitem()[1]  # The tree is not exhausted: a part could not be grown.
        return "exhausted"

    async def _check_best_final(self) -> None:
        """Spend the call that was kept for the answer on one that can be checked."""
        finals = [node for node in self._tree.nodes if node.is_final and node.status == "open" and not node.whole]
        best = max(finals, key=lambda node: node.score or 0, default=None)
        if best and self._state.settings.check_answer and (work := begin(Finish(best), self._state)):
            try:
                await work.run()
            finally:
                work.apply()
