"""The tree as it grows."""

import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from swarms_tot import events
from swarms_tot.result import TreeOfThoughtsResult
from swarms_tot.strategies import AUTO
from swarms_tot.terminal.formatting import clipped, details, plain, spending, standing, verdict
from swarms_tot.terminal.outline import Outline
from swarms_tot.text import count
from swarms_tot.tree import Budget, Spend

FRAMES_PER_SECOND = 5
PLAIN_LINES = 200
"""Off a terminal, this many steps get a line each. After them there is a line of totals every few seconds."""
PLAIN_SECONDS = 5.0


class LiveTree:
    """An `on_event` listener that shows the tree growing, with the spending against the budget.

    It follows one search at a time. Off a terminal it writes a plain line for each of the first 200 steps, and then a
    line of totals at most every five seconds.

    Args:
        console: A rich console to write to. By default, standard error.
    """

    def __init__(self, console: Console | None = None) -> None:
        self.console = console or Console(stderr=True)
        """The rich console that it writes to."""
        self._lock = threading.Lock()  # Frames are drawn on rich's thread.
        self._switching = threading.Lock()  # A reviewer pauses the view from a thread of its own.
        self._live: Live | None = None
        self._searching = self._paused = self._chooses = False
        self._begin("", Budget())

    def __call__(self, event: events.Event) -> None:
        with self._lock:
            self._note(event)
        if not self.console.is_interactive:
            self._log(event)
        self._show()
        if isinstance(event, events.SearchFinished):
            self._conclude(event.result, event.limit)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Clear the view, so that something else can use the terminal."""
        self._paused = True
        self._show()
        try:
            yield
        finally:
            self._paused = False
            self._show()

    def _begin(self, task: str, budget: Budget) -> None:
        self._task, self._budget = task, budget
        self._outline, self._spend = Outline(), Spend()
        self._in_flight, self._tool_calls, self._faults = 0, 0, Counter[str]()
        self._began = self._told_at = time.monotonic()
        self._working = False
        self._votes: dict[str, int] = {}

    def _note(self, event: events.Event) -> None:
        match event:
            case events.SearchStarted():
                self._begin(event.task, event.budget)
                self._searching, self._chooses = True, event.algorithm == AUTO
            case events.NodeAdded() | events.NodeUpdated():
                self._outline.note(event)
                self._working = True
            case events.CallStarted():
                self._in_flight += 1
                self._working = True
            case events.CallFinished():
                self._in_flight -= 1
                self._spend = event.total
                if event.fault not in (None, "cancelled"):
                    self._faults[str(event.fault).replace("_", " ")] += 1
            case events.ToolCalled():
                self._tool_calls += 1
            case events.VotesCounted():
                self._votes = event.votes
            case events.SearchFinished(result=result):
                self._searching = False
                # A resumed search has spent more than its events told.
                self._spend = sum(map(Spend.from_dict, result.usage_by_role.values()), Spend())
                if result.best_node and result.best_node.id in self._outline.nodes:
                    self._outline.focus = result.best_node.id

    def _show(self) -> None:
        """Not before the first call or step, since a model's download draws a bar of its own until then."""
        with self._switching:
            wanted = self._searching and self._working and not self._paused and self.console.is_interactive
            if wanted and self._live is None:
                self._live = Live(
                    console=self.console,
                    get_renderable=self._frame,
                    refresh_per_second=FRAMES_PER_SECOND,
                    transient=True,
                    redirect_stdout=False,  # It may be a pipe that waits for the answer.
                )
                self._live.start(refresh=True)
            elif not wanted and self._live is not None:
                self._live.stop()
                self._live = None

    def _frame(self) -> Group:
        with self._lock:
            votes = [plain(self.console, standing(self._votes), "magenta")] if self._votes else []
            return self._page([*self._tree(), *votes, plain(self.console, self._status(), "cyan")])

    def _tree(self) -> list[Text]:
        width, height = self.console.size
        title = plain(self.console, clipped(self._task, width), "bold")
        return [title, *self._outline.draw(self.console, height - 5, width, mark_path=not self._searching)]

    def _page(self, lines: list[Text]) -> Group:
        for line in lines:
            line.no_wrap, line.overflow = True, "crop" if self.console.options.ascii_only else "ellipsis"
        return Group(*lines)

    def _totals(self, seconds: float) -> str:
        spent = spending(self._spend, seconds, self._budget, self._tool_calls)
        return f"{spent}, {count(len(self._outline.nodes), 'step')}"

    def _status(self) -> str:
        parts = [self._totals(time.monotonic() - self._began)]
        if self._in_flight:
            parts.append(f"{self._in_flight} in flight")
        return ", ".join([*parts, *(f"{number} {fault}" for fault, number in self._faults.items())])

    def _log(self, event: events.Event) -> None:
        if isinstance(event, events.NodeAdded) and len(self._outline.nodes) <= PLAIN_LINES:
            outcome = "" if event.status == "open" else f"  [{event.status}]"
            if event.reason:
                outcome = f"  [{event.status}: {clipped(event.reason, 80)}]"
            if event.objective is not None:
                outcome += f"  [objective {event.objective:.12g}]"
            self._say(f"step {event.id} (depth {event.depth}): {clipped(event.content, 160)}{outcome}")
        elif isinstance(event, events.VotesCounted) and len(self._outline.nodes) <= PLAIN_LINES:
            self._say(standing(event.votes))
        elif self._searching and time.monotonic() - self._told_at > PLAIN_SECONDS:
            self._say(self._status())

    def _conclude(self, result: TreeOfThoughtsResult, limit: str | None) -> None:
        if self._paused:
            self.console.line()  # A question is still open.
        if self.console.is_interactive and self._outline.nodes:
            self.console.print(self._page(self._tree()))
        if result.stop_reason != "error" or self._outline.nodes:
            words, style = verdict(result, limit)
            totals = self._totals(result.seconds)
            chosen = f"Method: {result.method}" * self._chooses
            # Summaries of changes, and objects, all begin alike.
            by_votes = result.votes is not None and not (result.changes or result.field_agreement)
            more = filter(None, [chosen, details(result), standing(result.votes or {}) * by_votes])
            rest = plain(self.console, "".join(f". {part.removesuffix('.')}" for part in more))
            self.console.print(Text.assemble((words, style), f" ({totals})", rest), soft_wrap=True)

    def _say(self, line: str) -> None:
        self._told_at = time.monotonic()
        self.console.print(plain(self.console, line), soft_wrap=True)
