"""A file as a model is shown it, and the way back from the model's text to the file's own bytes."""

import codecs
import difflib
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from swarms_tot.errors import ToolError
from swarms_tot.secrets import HIDDEN, Secrets
from swarms_tot.workdir import placeholder

MAX_FILE_BYTES = 10_000_000
_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
# In Latin-1 an accent stands among plain letters, and a sign such as © does not stand inside a word.
_NOT_LATIN = re.compile(rb"[\x80-\x9f]|[\x80-\xff]{3}|(?<![A-Za-z])[\xc0-\xff]{2}(?![A-Za-z])|[a-z][\xa1-\xbf][a-z]")
# Beside escapes, text that reads like one has its backslash escaped, and so comes back as the text that it was.
_BYTE = re.compile(r"[\udc80-\udcff]|\\(?=x(?:[89a-f][0-9a-f]|5c))")
_ESCAPE = re.compile(r"\\x([89a-f][0-9a-f]|5c)")
_KEY = re.compile(r"sk-[\w-]{6,}|(?<![\w+/-])(?=[\w+/-]*\d)(?=[\w+/-]*[A-Za-z])[\w+/-]{16,}")

Stretch = tuple[range, range]
"""Old lines, and the new ones that replace them."""


class TextFile:
    """What the model sees has line feeds for endings, marks for secrets, and escapes for bytes that are no text."""

    def __init__(self, text: str = "", encoding: str = "utf-8", mark: bytes = b"", secrets: Secrets | None = None):
        self._text, self._encoding, self._mark = text, encoding, mark
        self._plain = text.replace("\r\n", "\n")
        if encoding == "ascii":
            self._plain = _BYTE.sub(lambda byte: f"\\x{ord(byte[0]) & 0xFF:02x}", self._plain)
        self.shown = secrets.scrub_source(self._plain) if secrets else self._plain

    @classmethod
    def read(cls, place: Path, secrets: Secrets) -> Self:
        if place.stat().st_size > MAX_FILE_BYTES:
            raise ToolError(f"The file is over {MAX_FILE_BYTES // 10**6} MB, too large to read. Do without it.")
        data = place.read_bytes() if place.is_file() or place.is_dir() else b"\0"  # A pipe would block.
        mark = next((mark for mark in _MARKS if data.startswith(mark)), b"")
        try:
            text = data[len(mark) :].decode(encoding := _MARKS.get(mark, "utf-8"))
        except UnicodeDecodeError:  # Both give every byte back as it was.
            encoding, mark = "ascii" if _NOT_LATIN.search(data) else "latin-1", b""
            text = data.decode(encoding, "surrogateescape")
        if "\0" in text:
            raise ToolError("The file is binary, and these tools work on text. Do without it.")
        return cls(text, encoding, mark, secrets)

    def rewritten(self, text: str) -> bytes:
        """The file, changed so that it is shown as `text`. A line that is shown as before keeps its bytes."""
        old, new = _lines(self.shown), _lines(text)
        if "\n" in self._text:  # The file's own endings outrank the model's.
            known = set(old)
            new = [line if line in known else line.replace("\r\n", "\n") for line in new]
        return self._changed(old, new, [(range(len(old)), range(len(new)))], whole=True)

    def edited(self, wanted: re.Pattern[str], text: str) -> bytes:
        """The file, with this text in place of each match in what is shown."""
        touched, last, seen, growth = list[Stretch](), 0, 0, 0
        for match in wanted.finditer(self.shown):
            first = last + self.shown.count("\n", seen, match.start())
            starts = [part.start for part in touched.pop()] if touched and first == last else [first, first + growth]
            last, seen = first + match[0].count("\n"), match.end()
            growth += text.count("\n") - match[0].count("\n")
            touched.append((range(starts[0], last + 1), range(starts[1], last + growth + 1)))
        return self._changed(_lines(self.shown), _lines(wanted.sub(lambda _: text, self.shown)), touched, whole=False)

    def _changed(self, old: list[str], new: list[str], touched: list[Stretch], whole: bool) -> bytes:
        """`whole` is whether the model wrote all of the text, and so may have left out what it could not see."""
        if complaint := placeholder(self.shown, text := "".join(new), text):
            raise ToolError(f"Nothing was written: {complaint}")
        raw, plain = _lines(self._text), _lines(self._plain)
        changed = [one for stretch in touched for one in _differences(old, new, stretch)]
        removed = [i for before, _ in changed for i in before]
        written = "".join(new[j] for _, after in changed for j in after)
        values = iter(_hidden_values([(old[i], plain[i]) for i in removed], written, whole))
        moved = {old[i]: raw[i] for i in removed if whole and HIDDEN not in old[i]}
        usual = "\r\n" if 2 * self._text.count("\r\n") > self._text.count("\n") else "\n"
        lines, done = [], 0
        for before, after in changed:
            lines += raw[done : before.start]
            done = before.stop
            for n, line in enumerate(new[after.start : after.stop]):
                # It ends as the line that it replaces did, and the last as the last.
                was = raw[before[-1 if n + 1 == len(after) else min(n, len(before) - 1)]] if before else ""
                ending = "\r\n" if was.endswith("\r\n") else "\n" if was.endswith("\n") else usual
                fresh = re.sub(re.escape(HIDDEN), lambda _: next(values, HIDDEN), line).replace("\n", ending)
                lines.append(moved.get(line) or self._unescaped(fresh))
        return self._encoded("".join([*lines, *raw[done:]]))

    def _unescaped(self, line: str) -> str:
        if self._encoding != "ascii":
            return line
        return _ESCAPE.sub(lambda byte: bytes.fromhex(byte[1]).decode("ascii", "surrogateescape"), line)

    def _encoded(self, text: str) -> bytes:
        try:
            return self._mark + text.encode(
                self._encoding, "surrogateescape" if self._encoding == "ascii" else "strict"
            )
        except UnicodeEncodeError as error:
            sign = ascii(text[error.start])
            if self._encoding == "ascii":
                raise ToolError(
                    f"The file's encoding is unknown. Do without {sign}, or write its bytes as \\xNN."
                ) from None
            raise ToolError(f"The file is in {self._encoding}, which has no {sign}. Do without it.") from None


def _lines(text: str) -> list[str]:
    return io.StringIO(text, newline="\n").readlines()


def _differences(old: list[str], new: list[str], within: Stretch) -> Iterator[Stretch]:
    before, after = range(len(old))[within[0].start : within[0].stop], range(len(new))[within[1].start : within[1].stop]
    while before and after and old[before[-1]] == new[after[-1]]:
        before, after = before[:-1], after[:-1]
    while before and after and old[before[0]] == new[after[0]]:
        before, after = before[1:], after[1:]
    matcher = difflib.SequenceMatcher(None, [old[i] for i in before], [new[j] for j in after])
    for kind, *ends in matcher.get_opcodes():
        if kind != "equal":
            yield before[ends[0] : ends[1]], after[ends[2] : ends[3]]


def _hidden_values(removed: list[tuple[str, str]], written: str, whole: bool) -> list[str]:
    """What the marks in the written lines stand for, in order. `removed` has old lines, as shown and as they are."""
    unseen, values = False, list[str]()
    for shown, plain in removed:
        parts = HIDDEN in shown and re.fullmatch("(.+?)".join(map(re.escape, shown.split(HIDDEN))), plain, re.S)
        values += parts.groups() if parts else []
        unseen |= shown != plain
        # A key that the model was shown is still hidden in its reply.
        for key in () if parts else _KEY.finditer(shown):
            values += [key[0]] if key[0] not in written and shown[: key.start()][-2:] + HIDDEN in written else []
    marks = written.count(HIDDEN)
    if not values or marks == len(values) or (marks == 0 and not (whole and unseen)):
        return values
    if marks and len(set(values)) == 1:
        return values[:1] * marks
    if set(values) == {HIDDEN}:
        return []
    raise ToolError(
        f"Nothing was written: {HIDDEN} stands for a secret in this file, which would be lost. "
        "Leave the lines that hold it as they are, or change them one at a time with edit_file."
    )
