"""Turns a program's output into feedback that is short, safe, and the same each time.

Feedback is part of the key of each stored reply, so a duration in it would make a resumed search pay again.
"""

import re
from pathlib import Path

from swarms_tot.sandbox import PREFIX
from swarms_tot.text import printable

MAX_CHARACTERS = 5_800
CUT = "\n[... output cut here ...]\n"
_READ_CHARACTERS = 64 * 1024

_TIME = r"\d{1,9}(?:\.\d{1,9})? ?(?:ms|s|seconds)\b"
_NOISE = [
    (r"^-* ?generated xml file: .*\n?", ""),
    (rf"^{_TIME} (?:setup|call|teardown) .*\n?", ""),
    (r"^=== (?:RUN|PAUSE|CONT|NAME) +(?:Test|Example|Fuzz)\S*\n|^ *--- PASS: .*\n", ""),  # go is asked for these.
    (r"^\(\d+ durations < .*\n?", ""),
    (r"^([=_!-])\1{3,}+ (.*) \1+$", r"\1\1\1 \2 \1\1\1"),  # The length of a rule depends on its title.
    (r"^(?:_ ){4,}+_?$", "_ _ _"),
    (r"(?<! ) ++(?=\[ *\d+%\]$)", " "),
    (r"\bat 0x[0-9a-fA-F]{9,}+|\bat 0x[0-9a-fA-F]*+(?=\.\.\.)", "at 0x..."),
    (r"\.\.\.(?:t? ?0?x)?[0-9a-f]{4,16}>", "...>"),  # An address in a repr that pytest has shortened.
    (r"\bid='\d{6,}'", "id='...'"),
    (r"(?<=<tmp>/tmp/tmp)\w{8}", "..."),
    (r"^((?:Current t|T)hread) 0x[0-9a-f]+", r"\1"),
]
# As pytest, unittest, cargo, go, jest, mocha, vitest and node write them.
_DURATION = re.compile(
    rf" (?:in|took|after) {_TIME}(?: \(\d+:\d\d:\d\d\))?(?=[ =.]*$)| \({_TIME}\)$|\t{_TIME}$"
    rf"|^\W{{0,20}}(?:Time:|Elapsed:|Duration:? |Start at |duration_ms:?) *\d.*",
    re.IGNORECASE,
)
_FAILURE = re.compile(r"___ ([^\[]*)(?:\[.*\])? ___")


def steady(output: str, root: Path, scratch: Path) -> str:
    """The output of a program that ran in `root`, without what differs from run to run."""
    if len(output) > 2 * _READ_CHARACTERS:
        output = output[:_READ_CHARACTERS] + output[-_READ_CHARACTERS:]
    text = printable(output).replace(f"{root}/", "").replace(str(root), ".").replace(str(scratch), "<tmp>")
    text = re.sub(rf"(?<={PREFIX})\w+", "", text)
    for folder in (root, scratch):  # What is left of a path that pytest has shortened.
        for start in range(1, len(str(folder)) - 1):
            text = text.replace(f"...{str(folder)[start:]}/", ".../")
    for pattern, replacement in _NOISE:
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    # A time in an assertion or in a line of the test is the test's own.
    lines = (line if line.startswith(("E ", "> ")) else _DURATION.sub("", line) for line in text.split("\n"))
    return "\n".join(lines).strip("\n")


def shortened(text: str) -> str:
    """The beginning, which has the first failure, and the end, which has the summary."""
    text, half = _folded(text), MAX_CHARACTERS // 2
    return text if len(text) <= MAX_CHARACTERS else head(text, half) + CUT + head(text[::-1], half)[::-1]


def head(text: str, most: int) -> str:
    """The first whole lines or, where a line is very long, the first words."""
    if len(text) <= most:
        return text
    ends = (text.rfind(blank, most // 2, most + 1) for blank in "\n ")
    return text[: next((end for end in ends if end > 0), most)]


def _folded(text: str) -> str:
    """Pytest repeats a test's source for each of its parameters. Later failures keep their errors, and what is new."""
    kept: list[str] = []
    shown: dict[str, set[str]] = {}
    test, earlier = "", set[str]()
    for line in text.split("\n"):
        if line.startswith("=== "):
            test, earlier = "", set()
        elif failure := _FAILURE.fullmatch(line):
            test = failure[1]
            earlier = set(shown.setdefault(test, set()))
        elif test and not line.startswith("E "):
            if line in earlier:
                continue
            shown[test].add(line)
        kept.append(line)
    return "\n".join(kept)
