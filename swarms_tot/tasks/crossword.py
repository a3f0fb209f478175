"""A 5×5 crossword with no black squares: five clues across and five down.

Code can check that crossing letters agree. It cannot read a clue, so a full grid counts as solved only
against a `key` or a list of `words`.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

from swarms_tot.errors import SettingsError
from swarms_tot.tree import Budget, Verdict

__all__ = ["settings", "task", "verify"]

SIZE = 5
BLANK = "_"
MAX_CHARACTERS = 2000
"""In one step."""

_SLOTS = {
    **{f"{n + 1} across": slice(n * SIZE, (n + 1) * SIZE) for n in range(SIZE)},
    **{f"{n + 1} down": slice(n, None, SIZE) for n in range(SIZE)},
}
_ENTRY = re.compile(
    r"\b(?:(?P<n>[1-5])[ -]?(?P<way>across|down|a|d)"
    r"|(?P<way2>across|down|row|column|[adhv]) ?(?P<n2>[1-5]))\b"
    r"(?: ?\([^()]*\))?[\s:.=)*\"'`–-]+(?:is[\s:*\"'`]+)?(?P<word>[a-z]+)(?u:\b)",
    re.IGNORECASE | re.ASCII,
)


def task(clues: Sequence[str]) -> str:
    """The task for ten clues: the rows from the top, then the columns from the left."""
    if len(clues) != len(_SLOTS) or isinstance(clues, str) or not all(str(clue).strip() for clue in clues):
        raise SettingsError("A crossword takes a list of ten clues: five across, then five down.")
    return "\n".join(
        [
            "Fill a 5×5 crossword that has no black squares. Every entry has five letters. "
            "Entries across are the rows from the top; entries down are the columns from the left.",
            *(f"{slot}: {' '.join(str(clue).split())}" for slot, clue in zip(_SLOTS, clues, strict=True)),
            'Each step fills one entry, in the form "2 down: WORDS". Start with the surest.',
        ]
    )


def settings(*, key: Sequence[str] | None = None, words: Collection[str] | None = None) -> dict[str, Any]:
    """Keyword arguments for `TreeOfThoughts`: a best-first search with `verify`, and a budget of 100 calls.

    `key` and `words` are as for `verify`, but `words` may be in any case. With neither, the search ends with its best
    attempt, and `verified` is False.
    """
    if isinstance(words, str):
        raise SettingsError("words must be a list of words, not one string.")
    known = None if words is None else frozenset(word.strip().upper() for word in words)
    return {
        "search_algorithm": "best_first",
        "max_depth": len(_SLOTS) - 1,  # Any nine entries cover the grid.
        "num_thoughts": 5,
        "breadth": 1,
        "verifier": partial(verify, key=None if key is None else _letters(key), words=known),
        "budget": Budget(calls=100),
    }


def verify(
    task: str, steps: Sequence[str], *, key: Sequence[str] | None = None, words: Collection[str] | None = None
) -> Verdict:
    """Check that the entries fit together. The state is the grid, such as `HEART/E____/A____/R____/T____`.

    With neither `key` nor `words`, even a full grid is only valid, and never solved.

    Args:
        task: Not read, since code cannot judge a clue.
        steps: One entry each, such as `2 down: EMBER` or `v2. ember`, in the letters A to Z. A step of over 2,000
            characters is refused unread.
        key: The 25 right letters, whole or in rows. Only a full grid is compared, so it gives no hints on the way.
        words: In capitals, every word that a row or column may be. A grid of them may still not answer the clues.
    """
    grid = [BLANK] * SIZE**2
    for step in steps:
        if fault := _fill(grid, step):
            return Verdict.invalid(fault)
    entries = {slot: "".join(grid[cells]) for slot, cells in _SLOTS.items()}
    for slot, entry in entries.items():
        if words is not None and BLANK not in entry and entry not in words:
            return Verdict.invalid(f"{slot} would be {entry}, which is not in the word list")
    rows = list(entries.values())[:SIZE]
    if BLANK in grid or (key is None and words is None):
        return Verdict.valid(state="/".join(rows))
    if key is not None and "".join(grid) != _letters(key):
        return Verdict.invalid("the grid is full, but it is not the right one")
    return Verdict.solved(answer="\n".join(rows), state="/".join(rows))


def _fill(grid: list[str], step: str) -> str | None:
    """Write the step's entry into the grid, or say why it does not fit."""
    entry = _ENTRY.search(step) if len(step) <= MAX_CHARACTERS else None
    if not entry:
        return 'write one entry, as "2 down: WORDS"'
    across = (entry["way"] or entry["way2"]).lower() in ("across", "a", "row", "h")
    slot, word = f"{entry['n'] or entry['n2']} {'across' if across else 'down'}", entry["word"].upper()
    held = "".join(grid[_SLOTS[slot]])
    if len(word) != SIZE:
        return f"{word} has {len(word)} letters, not {SIZE}"
    if BLANK not in held:
        return f"{slot} is already {held}"
    if any(old not in (BLANK, new) for old, new in zip(held, word, strict=True)):
        return f"{slot} must fit {held}"
    grid[_SLOTS[slot]] = word
    return None


def _letters(key: Sequence[str]) -> str:
    letters = re.sub(r"[\s/]", "", "".join(key)).upper()
    if not re.fullmatch("[A-Z]{25}", letters):
        raise SettingsError("A crossword's key is its 25 letters, row by row.")
    return letters
