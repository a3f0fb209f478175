"""Says whether two answers are the same mathematics."""

import atexit
import cmath
import json
import os
import subprocess
import sys
import threading
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from swarms_tot.answers import plain_form
from swarms_tot.checks.notation import Written, read
from swarms_tot.errors import TreeOfThoughtsError, needs_extra

TIME_LIMIT = 5
"""Seconds to read one answer, or to compare two."""
REMEMBERED = 16_384


def same_math(a: str, b: str) -> bool:
    r"""Whether two answers are equal as mathematics, such as `\frac{1}{2}` and `0.5`. It needs the `math` extra.

    - It reads bare LaTeX, `$...$`, plain numbers, and the last `\boxed{}` of a longer text.
    - Sentences, times, ratios such as `1:2`, dates and answers of over 1,000 characters are compared as text, apart
      from case, spacing, closing punctuation and the spelling of numbers.
    - A common unit may be left out (`5 cm` is `5`), but is never converted, and two units must match. `50\%` is `0.5`,
      and not `50`.
    - An equation equals a value only if it names it: `x = 5` is `5`, but `2 + 3 = 5` is not.
    - A decimal equals an exact value that it matches to six places. Two decimals must be equal.
    - math-verify runs in one process of its own, so any thread or worker may call this. What takes more than 5 seconds,
      or 2 GB on Linux, counts as different. The call blocks: in async code, use `asyncio.to_thread`.
    """
    _require_extra()
    return _same(*sorted((str(a), str(b))))


@cache
def _require_extra() -> None:
    with needs_extra("math"):
        if find_spec("math_verify") is None:
            raise ModuleNotFoundError(name="math_verify")


@lru_cache(REMEMBERED)
def _same(a: str, b: str) -> bool:
    first, second = read(a), read(b)
    if first.unit and second.unit and first.unit != second.unit:
        return False
    if (first.text == second.text or plain_form(a) == plain_form(b)) and not _case_differs(first, second):
        return True
    if not (first.latex and second.latex) or (first.is_decimal and second.is_decimal):
        return False
    if (x := _value(first)) is None or (y := _value(second)) is None:
        return False
    # Most pairs end here. math-verify would also round two very small numbers to the same 0.
    if cmath.isfinite(x) and cmath.isfinite(y) and not cmath.isclose(x, y, rel_tol=1e-4):
        return False
    return bool(_solver.ask("same", first.latex, second.latex))


def _case_differs(first: Written, second: Written) -> bool:
    """R - r is not r - R, though the choice (B) is (b)."""
    x, y = ("".join(filter(str.isalpha, answer.latex or "")) for answer in (first, second))
    return len(x) > 1 and x != y and x.lower() == y.lower()


@lru_cache(REMEMBERED)
def _value(answer: Written) -> complex | None:
    """Its rough value, NaN if it is no number, or None if it cannot be read. That costs the time limit only once."""
    if answer.is_decimal:
        return float(answer.text.replace(" ", ""))
    parts = _solver.ask("value", answer.latex)
    return None if parts is None else complex(*parts)


class _Solver:
    """math-verify in a process of its own, since nothing can stop a thread that computes 9^9^9^9."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def ask(self, *question: str | None) -> Any:
        """The reply, or None if the process ended itself at a limit."""
        with self._lock:
            try:
                if self._process is None or self._process.poll() is not None:
                    self._start()
                assert self._process and self._process.stdin and self._process.stdout
                self._process.stdin.write(json.dumps(question).encode() + b"\n")
                if reply := self._process.stdout.readline():
                    return json.loads(reply)
            except BaseException:  # After Ctrl-C, its reply would be taken for the next question's.
                self.stop()
                raise
            self.stop()
            return None

    def _start(self) -> None:
        self.stop()
        self._process = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("math_process.py"), str(TIME_LIMIT)],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            # It reads what models wrote, and needs no keys.
            env={
                **{name: value for name, value in os.environ.items() if name.startswith(("PYTHON", "LD_", "DYLD_"))},
                "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
                "OPENBLAS_NUM_THREADS": "1",
            },
            start_new_session=True,
        )
        assert self._process.stdout
        if failure := json.loads(self._process.stdout.readline() or '"its process ended"'):
            raise TreeOfThoughtsError(f"math-verify could not be loaded ({failure}). Install the 'math' extra again.")

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with process:
                process.kill()


_solver = _Solver()
atexit.register(_solver.stop)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_solver.forget)
