"""What the readers share: text a line at a time, and their limits."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from swarms_tot.errors import FormatError, TreeOfThoughtsError
from swarms_tot.text import one_line

MAX_LINE_CHARS = 16_000_000
MAX_UNPACKED_BYTES = 500_000_000


def lines_of(text: TextIO) -> Iterator[str]:
    """From the beginning, wherever it has been read to."""
    text.seek(0)
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_CHARS), ""), 1):
        if len(line) == MAX_LINE_CHARS:
            raise FormatError(f"line {number} is over the limit of {MAX_LINE_CHARS:,} characters. Shorten it.")
        if "\0" in line:
            raise FormatError(f"line {number} holds a NUL, so this is not text. Save it as UTF-8, or give --encoding.")
        yield without_marks(line)


def filled_lines(text: TextIO) -> Iterator[tuple[int, str]]:
    """Each that is not blank, with its number."""
    return ((number, filled) for number, line in enumerate(lines_of(text), 1) if (filled := line.strip()))


def without_marks(text: str) -> str:
    """Joined files keep their marks of beginning and end."""
    return text.lstrip("\ufeff").removesuffix("\x1a")


def check_size(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise FormatError(f"it unpacks to over {MAX_UNPACKED_BYTES:,} bytes. Save it as plain JSON Lines, or split it.")


@contextmanager
def damaged_as(kind: str) -> Iterator[None]:
    """These libraries raise errors of many kinds on a damaged file."""
    try:
        yield
    except TreeOfThoughtsError:
        raise
    except Exception as error:
        raise FormatError(f"it is no whole {kind} ({one_line(str(error), 100)}). Save or fetch it again.") from None
