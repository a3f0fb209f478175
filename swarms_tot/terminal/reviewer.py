"""A person at the terminal as the `review` of a search."""

import threading
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress

from rich.console import Console

from swarms_tot.terminal.formatting import clipped, plain
from swarms_tot.terminal.live import LiveTree

EARLIER_STEPS = 8
"""How many of the steps before the doubtful one are shown."""
QUESTION = "Score from 0 to 1, y to keep (1), n to drop (0), or Enter to leave it: "

_turn = threading.Lock()
"""There is one keyboard, however many searches and reviewers."""


class TerminalReviewer:
    """A `review` function that shows a doubtful step, and asks the person at the terminal for its score.

    They type a score from 0 to 1, `y` for 1 or `n` for 0. Enter leaves the score as it is, and the end of input leaves
    all the rest. Questions from several searches take turns.

    Args:
        view: A live tree to clear while a question is open. Its console is used; without one, standard error is.
        read: Gives the next line typed, or raises `EOFError`.
    """

    def __init__(self, view: LiveTree | None = None, *, read: Callable[[], str] = input) -> None:
        self._view, self._read = view, read
        self._console = view.console if view else Console(stderr=True)
        self._gone = False

    def __call__(self, task: str, steps: Sequence[str], score: float | None) -> float | None:
        with _turn:
            if self._gone:
                return None
            with self._view.paused() if self._view else nullcontext():
                self._present(task, steps, score)
                return self._ask()

    def _present(self, task: str, steps: Sequence[str], score: float | None) -> None:
        self._say(f"\nTask: {clipped(task, 400)}", "dim")
        for number, step in list(enumerate(steps, 1))[-EARLIER_STEPS - 1 : -1]:
            self._say(f"  {number}. {clipped(step, 200)}", "dim")
        for step in steps[-1:]:
            self._say(f"> {len(steps)}. {step}", "bold")
        self._say("This step has no score." if score is None else f"This step scored {score:.2f}.", "magenta")

    def _ask(self) -> float | None:
        while True:
            self._say(QUESTION, end="")
            try:
                typed = self._read().strip().lower()
            except UnicodeError:
                typed = "?"
            except (EOFError, OSError):
                self._gone = True
                self._say("\nThere is no more input, so the scores are left as they are.")
                return None
            if not typed:
                return None
            with suppress(ValueError):
                score = float({"y": "1", "yes": "1", "n": "0", "no": "0"}.get(typed, typed.replace(",", ".")))
                if 0 <= score <= 1:
                    return score
            self._say(f"{clipped(typed, 40)} is not a number from 0 to 1.", "yellow")

    def _say(self, text: str, style: str = "", end: str = "\n") -> None:
        self._console.print(plain(self._console, text, style), end=end, soft_wrap=True)
