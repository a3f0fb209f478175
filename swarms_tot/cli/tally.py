"""The progress and the closing summary of a batch."""

import signal
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from swarms_tot.batch import FINISHED, Earlier, Entry
from swarms_tot.cli import codes
from swarms_tot.cli.console import Stderr
from swarms_tot.result import TreeOfThoughtsResult
from swarms_tot.terminal import clipped, spending
from swarms_tot.text import count
from swarms_tot.tree import Budget, Spend

PLAIN_SECONDS = 10.0
"""Off a terminal, progress is a line this often."""
ERRORS_TOLD = 5


class Tally:
    def __init__(self, budget: Budget, total: int, earlier: Earlier, quiet: bool) -> None:
        self._console, self._budget, self._total, self._quiet = Stderr(), budget, total, quiet
        self._outcomes, self._earlier = Counter(earlier.outcomes), earlier.outcomes.total()
        self._others, self._changed = earlier.others, ", ".join(sorted(earlier.changed))
        self._spend = Spend()
        self._began = self._told_at = time.monotonic()
        self._bar = Progress(
            BarColumn(20),
            MofNCompleteColumn(),
            TimeRemainingColumn(),
            TextColumn("{task.description}", markup=False),
            console=self._console,
            refresh_per_second=4,
            transient=True,
            redirect_stdout=False,
            disable=quiet or not self._console.is_interactive,
        )
        self._row = self._bar.add_task("", total=total, completed=self._earlier + self._others.total())

    @contextmanager
    def shown(self) -> Iterator[None]:
        """Meanwhile a plain `kill` stops the run as Ctrl-C does, so that what it spent is still told."""
        with ExitStack() as stack:
            with suppress(ValueError):  # This is not the main thread.
                if signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
                    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
                    stack.callback(signal.signal, signal.SIGTERM, signal.SIG_DFL)
            if not self._bar.disable:
                stack.enter_context(self._bar)
            yield

    def warn_of_changes(self) -> None:
        if self._others:
            self._console.say(
                f"Warning: the output holds {count(self._others.total(), 'result')} made under other settings "
                f"(changed: {self._changed}). Add --redo to do those tasks again, or give another output.",
                "yellow",
            )

    def pay(self, spend: Spend) -> None:
        self._spend += spend

    def add(self, entry: Entry, outcome: str, result: TreeOfThoughtsResult) -> None:
        self._outcomes[outcome] += 1
        if outcome == "failed" and self._outcomes[outcome] <= ERRORS_TOLD:
            self._console.say(f"Task {clipped(entry.label, 40)} failed: {clipped(result.error or '', 400)}", "red")
        if not self._bar.disable:
            failed = f"{self._outcomes['failed']:,} failed, " if self._outcomes["failed"] else ""
            self._bar.update(self._row, advance=1, description=failed + self._spending().rpartition(",")[0])
        elif not self._quiet and time.monotonic() - self._told_at > PLAIN_SECONDS:
            self._told_at = time.monotonic()
            done = self._outcomes.total() + self._others.total()
            self._console.say(f"{done:,}/{self._total:,}: {self._counts()}; {self._spending()}")

    def summarise(self) -> None:
        left = self._total - self._others.total() - sum(self._outcomes[name] for name in FINISHED)
        earlier = f" ({self._earlier:,} from earlier runs)" if self._earlier else ""
        self._console.say(f"{count(self._total, 'task')}: {self._counts(ended=True)}{earlier}.", "bold")
        if self._others:
            others = ", ".join(f"{self._others[name]:,} {name}" for name in FINISHED if self._others[name])
            self._console.say(f"Under other settings, these had ended as: {others}. --redo does them again.", "yellow")
        self.tell_spending()
        if left:
            self._console.say(f"Run the command again to do the {count(left, 'task')} left.", "yellow")

    def tell_spending(self) -> None:
        self._console.say(f"This run: {self._spending()}.")

    @property
    def exit_code(self) -> int:
        if self._outcomes["failed"]:
            return codes.ERROR
        return codes.OK if self._outcomes["verified"] + self._outcomes["solved"] == self._total else codes.UNSOLVED

    def _counts(self, ended: bool = False) -> str:
        counts = {name: self._outcomes[name] for name in (*FINISHED, "failed", "cut short")}
        counts["made under other settings"] = self._others.total()
        counts["not finished"] = self._total - self._outcomes.total() - self._others.total() if ended else 0
        return ", ".join(f"{number:,} {name}" for name, number in counts.items() if number)

    def _spending(self) -> str:
        return spending(self._spend, time.monotonic() - self._began, self._budget)
