"""The user's functions in the generator's and the evaluator's slots."""

import inspect
from collections.abc import AsyncIterable, Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

from pydantic import TypeAdapter

from swarms_tot.errors import CallbackError
from swarms_tot.roles.base import Ask, Judgement, Proposal, Session
from swarms_tot.tree import Mark, Rating, Steps, Thought, ThoughtNode
from swarms_tot.workdir.workspace import keyed
from swarms_tot.workers import OverrunError

MAX_REPEATS = 1000
"""A generator may be endless, so it is read only until this many of its steps were known already."""

_THOUGHTS = TypeAdapter(tuple[list[Thought], bool])
_RATING = TypeAdapter(Rating)


class Page:
    """Takes a generator's first `size` new steps, and looks one further to see whether it has more."""

    def __init__(self, size: int, tried: Sequence[Hashable]) -> None:
        self.thoughts: list[Thought] = []
        self.more = False
        self._size, self._seen, self._repeats_left = size, set(tried), len(tried) + MAX_REPEATS

    def is_full_after(self, step: Any, files: str | None = None) -> bool:
        """The same words with other `files` are another step."""
        thought = as_thought(step)
        key = thought.content if files is None else (thought.content, files)
        if key in self._seen or not thought.content.strip():
            self._repeats_left -= 1
        elif len(self.thoughts) == self._size:
            self.more = True
        else:
            self._seen.add(key)
            self.thoughts.append(thought)
        return self.more or not self._repeats_left

    def fill(self, steps: Any) -> Any:
        """The page or, for an async generator or function, an awaitable of it."""
        if hasattr(steps, "__await__") or hasattr(steps, "__aiter__"):
            return self._fill_async(steps)
        if isinstance(steps, str) or not hasattr(steps, "__iter__"):
            raise TypeError(f"it must return a list or another iterable of steps, not {steps!r}")
        for step in steps:
            if self.is_full_after(step):
                break
        return self

    async def _fill_async(self, steps: Any) -> Any:
        steps = steps if isinstance(steps, AsyncIterable) else await steps
        if not isinstance(steps, AsyncIterable):
            return self.fill(steps)
        async for step in steps:
            if self.is_full_after(step):
                break
        return self


class _First(Page):
    """Takes a generator's first item as a whole answer, new or not, and reads no further."""

    def __init__(self) -> None:
        super().__init__(1, ())

    def is_full_after(self, step: Any, files: str | None = None) -> bool:
        super().is_full_after(step)
        return True

    def fill(self, steps: Any) -> Any:
        return super().fill([steps] if isinstance(steps, str | Thought) else steps)


@dataclass
class CodeGenerator:
    function: Callable[[str, Steps], Iterable[str | Thought]]
    count: int
    prune_repeats: bool
    session: Session

    async def propose(self, ask: Ask) -> Proposal:
        if not ask.whole and not self.session.journal.is_open:
            page = await self.session.workers.call("generator", self._sync_or_async_draw, ask)
            return Proposal(page.thoughts, page.more)

        async def draw() -> Any:
            # Whole answers never run out as steps do, so only the budget can end their search.
            if ask.whole and not self.session.meter.admit_work():
                return None
            page = await self.session.workers.call("generator", self._sync_or_async_draw, ask)
            return _THOUGHTS.dump_python((page.thoughts, page.more), mode="json")

        # Code may be random or slow, so the checkpoint keeps what it gave.
        subject = (ask.kind, ask.path[-1:], ask.path.feedback) if ask.whole else ("generator", ask.path)
        entry = await self.session.journal.once(keyed((*subject, ask.number), ask.node.snapshot), draw, paid=ask.whole)
        return Proposal(*_THOUGHTS.validate_python(entry)) if entry else Proposal([])

    def _draw(self, ask: Ask) -> Any:
        path = ask.path
        if ask.whole:
            return _First().fill(self.function(self.session.task.text, path))
        known = (*path.tried, *path) if self.prune_repeats else path.tried
        return Page(self.count, known).fill(self.function(self.session.task.text, path))

    async def _draw_async(self, ask: Ask) -> Any:
        return await self._draw(ask)

    @cached_property
    def _sync_or_async_draw(self) -> Callable[[Ask], Any]:
        """Async code needs no thread, and a coroutine made on one could be left unawaited."""
        is_async = inspect.iscoroutinefunction(self.function) or inspect.isasyncgenfunction(self.function)
        return self._draw_async if is_async else self._draw


@dataclass
class CodeEvaluator:
    function: Callable[[str, Steps], float | Rating]
    session: Session

    async def rate(self, group: Sequence[ThoughtNode]) -> list[Judgement]:
        path, snapshot = group[0].path, group[0].snapshot
        if not self.session.journal.is_open:
            return [(await self._rating(path, snapshot), "code")]

        async def rate() -> Any:
            return _RATING.dump_python(await self._rating(path, snapshot), mode="json")

        entry = await self.session.journal.once(keyed(("evaluator", path, path.is_final), snapshot), rate, paid=False)
        return [(_RATING.validate_python(entry), "code")]

    async def _rating(self, path: Steps, snapshot: str | None) -> Rating:
        try:
            value = await self.session.workspace.check(
                "evaluator", self.function, snapshot, self.session.task.text, path
            )
        except OverrunError as overrun:
            return Rating(0.0, str(overrun), dead_end=True)
        if isinstance(value, Rating):
            if not all(isinstance(mark, Mark) for mark in value.marks.values()):
                raise CallbackError("evaluator must give each of a Rating's marks as a swarms_tot.tree.Mark.")
            return Rating(as_score(value.score, "evaluator"), value.reason, bool(value.dead_end), value.marks)
        return Rating(as_score(value, "evaluator"))


def as_thought(step: Any) -> Thought:
    thought = Thought(step) if isinstance(step, str) else step
    if not isinstance(thought, Thought) or not isinstance(thought.content, str):
        raise TypeError(f"each step must be a str or a Thought, not {step!r}")
    return thought


def as_score(value: Any, source: str) -> float:
    if not isinstance(value, float | Real) or not 0 <= float(value) <= 1:
        raise CallbackError(f"{source} must give a score from 0 to 1, not {value!r}.")
    return float(value)
