"""Constrained writing: a story with one sentence for each given word, in order.

Code checks the constraints. It does not judge whether the story is any good.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from swarms_tot.errors import SettingsError
from swarms_tot.text import brief
from swarms_tot.tree import Budget, Example, Verdict

__all__ = ["WORDS", "check_answer", "settings", "task", "verify"]

WORDS = ("lighthouse", "storm", "letter", "boat", "island", "morning")
"""The default words, which `swarms-tot demo` uses."""
MAX_SENTENCES = 20
MAX_LETTERS = 40
"""In one given word."""
MAX_CHARACTERS = 2000
"""In one sentence."""
LENGTH = range(4, 31)
"""How many words a sentence may have."""
REPEAT = 4
"""No run of this many words may come twice in a story."""

# One word each, and of four kinds: a small model learns from these to copy the word that it is given.
_EXAMPLES = {
    "baker": "The baker woke before dawn.",
    "slowly": "Smoke rose slowly from her chimney.",
    "hungry": "A hungry boy knocked at the door.",
    "until": "They waited until the rain stopped.",
}
_WORD = re.compile(r"[^\W_]+(?:['-][^\W_]+)*")
_GIVEN = re.compile(r"in this order: ([^.\n]+)\.")
_BREAK = re.compile(r"(?<!\bMr)(?<!\bMs)(?<!\bDr)(?<!\bSt)(?<!\bMrs)[.!?](?: |[\"'”] (?![a-z]))")
_STRAY = re.compile(r"[^\w ,;:.!?'\"“”()–—-]|_")


def task(words: Sequence[str] = WORDS) -> str:
    """The task for 1 to 20 words, one to a sentence. Each is a single word of up to 40 letters."""
    words = _checked(words)
    return f"Write a short story, one sentence for each of these words, in this order: {', '.join(words)}."


def settings(words: Sequence[str] = WORDS) -> dict[str, Any]:
    """Keyword arguments for `TreeOfThoughts`: a best-first search with `verify`, no ratings, and 20 calls a word."""
    words = _checked(words)
    return {
        "search_algorithm": "best_first",
        "evaluation_strategy": "none",
        "max_depth": len(words),
        # Two samples share one reading of the prompt, and are not shown the wrong sentences to copy.
        "generation_strategy": "sample",
        "num_thoughts": 2,
        "breadth": 1,
        "stages": [f'One sentence with the word "{word}".' for word in words],
        "verifier": verify,
        "examples": [Example(task([word]), [sentence]) for word, sentence in _EXAMPLES.items()],
        "budget": Budget(calls=20 * len(words)),
    }


def verify(task: str, steps: Sequence[str]) -> Verdict:
    """Check each step as one sentence of the story. Sentence *i* must:

    - hold word *i*, in any case but in no other form, and use it: `the word "fox"` does not count;
    - be one sentence of plain prose, of 4 to 30 words, that starts with a capital and ends with `.`, `!` or `?`;
    - repeat no run of four words from anywhere in the story.

    A step of over 2,000 characters is refused unread.

    Raises:
        SettingsError: The task was not written by `task`.
    """
    given = _GIVEN.findall(task)
    if not given:
        raise SettingsError("This is no story task. Write it with swarms_tot.tasks.story.task(words).")
    words = _checked(given[-1].split(", "))
    if len(steps) > len(words):
        return Verdict.invalid(f"the story has only {len(words)} sentences")
    seen: set[str] = set()
    for step, word in zip(steps, words, strict=False):
        if fault := _fault(_plain(step), word.casefold(), seen):
            return Verdict.invalid(fault)
    if len(steps) < len(words):
        return Verdict.valid()
    return Verdict.solved(answer=" ".join(step.strip() for step in steps))


def check_answer(task: str, answer: str) -> Verdict:
    """Check a whole story, written in one go, by the rules of `verify`."""
    if len(answer) > MAX_SENTENCES * MAX_CHARACTERS:
        return Verdict.invalid("the story is far too long")
    verdict = verify(task, _BREAK.sub("\\g<0>\n", " ".join(answer.split())).split("\n"))
    return Verdict.invalid("the story has too few sentences") if verdict.kind == "valid" else verdict


def _fault(sentence: str, word: str, seen: set[str]) -> str | None:
    """What is wrong with the sentence, if anything. Its runs of words are added to `seen`."""
    if len(sentence) > MAX_CHARACTERS:
        return f"a sentence may have {MAX_CHARACTERS} characters at most"
    written = _WORD.findall(sentence.casefold())
    if len(written) not in LENGTH:
        return f"a sentence has {LENGTH[0]} to {LENGTH[-1]} words"
    if not re.search(rf"(?<!\w){re.escape(word)}(?!\w)", sentence.casefold()):
        return f'it lacks the word "{word}"'
    if re.search(rf"\bword [\"'“]?{re.escape(word)}\b", sentence.casefold()):  # Echoing the task is no story.
        return f'it must use "{word}", not just name it'
    bare = sentence.strip("\"'“”")
    if not (bare[0].isupper() and bare[-1] in ".!?") or _STRAY.search(sentence):
        return "a sentence is plain prose that starts with a capital and ends with . ! or ?"
    if _BREAK.search(sentence):
        return "it is more than one sentence"
    for start in range(len(written) - REPEAT + 1):
        if (run := " ".join(written[start : start + REPEAT])) in seen:
            return f'it repeats "{run}"'
        seen.add(run)
    return None


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", text).strip().replace("’", "'")


def _checked(words: Sequence[str]) -> list[str]:
    if isinstance(words, str) or not 1 <= len(words) <= MAX_SENTENCES:
        raise SettingsError(f"A story takes a list of 1 to {MAX_SENTENCES} words, such as ['fox', 'river'].")
    for word in words:
        if not isinstance(word, str) or len(word) > MAX_LETTERS or not _WORD.fullmatch(_plain(word)):
            raise SettingsError(
                f"{brief(word)} is not one word of up to {MAX_LETTERS} letters. "
                "Give single words, without spaces or punctuation."
            )
    return [_plain(word) for word in words]
