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
from swarms_tot.text import brief

MAX_FILE_BYTES = 10_000_000
_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
# In Latin-1 an accent stands among plain letters, and a sign such as © does not stand inside a word.
_NOT_LATIN = re.compile(rb"[\x80-\x9f]|[\x80-\xff]{3}|(?<![A-Za-z])[\xc0-\xff]{2}(?![A-Za-z])|[a-z][\xa1-\xbf][a-z]")
_BYTE = re.compile("[\udc80-\udcff]")
_ESCAPE = re.compile(r"\\x([89a-f][0-9a-f])")
_KEY = re.compile(r"sk-[\w-]{6,}|(?<![\w+/-])(?=[\w+/-]*\d)(?=[\w+/-]*[A-Za-z])[\w+/-]{16,}")

_COMMENT = r"\s*(?:#|//|\{?/\*|\*|--|;|%|<!--|\(\*|\[|\(|\.\.\.|…)"
_STANDS_FOR_CODE = re.compile(
    rf"(?={_COMMENT})(?:(?=.*(?:\.\.\.|…))"
    r".*\b(?:rest|remain\w*|existing|unchanged|same|others?|previous|original|more|etc)\b"
    r"|.*\b(?:rest|remainder) of (?:the |your )?(?:\w+ )?(?:file|code|module|class|function|method|implementation)"
    r"|.*\b(?:rest|remaining|other|existing|everything else|previous|original)\b.{0,50}"
    r"\b(?:unchanged|the same|as before|as is|omitted|here\W*$)"
    r"|.*\b(?:omitted|truncated|elided) for brevity"
    r"|\W*(?:keep )?(?:the )?(?:unchanged|existing code|same as before)\W*$)",
    re.I,
)
_ONLY_DOTS = re.compile(rf"(?={_COMMENT})\W*(?:\.\.\.|…)\W*$")


class TextFile:
    """What the model sees has line feeds for endings, marks for secrets, and escapes for bytes that are no text."""

    def __init__(self, text: str = "", encoding: str = "utf-8", mark: bytes = b"", secrets: Secrets | None = None):
        self._text, self._encoding, self._mark = text, encoding, mark
        self._plain = _BYTE.sub(lambda byte: f"\\x{ord(byte[0]) & 0xFF:02x}", text.replace("\r\n", "\n"))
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

    def rewritten(self, text: str, whole: bool) -> bytes:
        """The file, changed so that it is shown as `text`. A line that is shown as before keeps its bytes.

        Args:
            whole: Whether the model wrote all of the text, and so may have left out what it could not see.
        """
        if "\n" in self._text:
            text = text.replace("\r\n", "\n")
        raw, plain, old, new = map(_lines, (self._text, self._plain, self.shown, text))
        changed = list(_differences(old, new))
        removed = [i for before, _ in changed for i in before]
        kept = set(new)
        _refuse_placeholders([old[i] for i in removed if old[i] not in kept], sorted(kept - set(old)))

        written = "".join(new[j] for _, after in changed for j in after)
        values = iter(_hidden_values([(old[i], plain[i]) for i in removed], written, whole))
        moved = {old[i]: raw[i] for i in removed if HIDDEN not in old[i]}
        usual = "\r\n" if 2 * self._text.count("\r\n") > self._text.count("\n") else "\n"
        lines, done = [], 0
        for before, after in changed:
            lines += raw[done : before.start]
            done = before.stop
            for n, line in enumerate(new[after.start : after.stop]):
                # It ends as the line that it replaces did.
                was = raw[before[n]] if n < len(before) else ""
                ending = "\r\n" if was.endswith("\r\n") else "\n" if was.endswith("\n") else usual
                fresh = re.sub(re.escape(HIDDEN), lambda _: next(values, HIDDEN), line).replace("\n", ending)
                lines.append(moved.get(line) or self._unescaped(fresh))
        return self._encoded("".join([*lines, *raw[done:]]))

    def _unescaped(self, line: str) -> str:
        return _ESCAPE.sub(lambda byte: chr(0xDC00 + int(byte[1], 16)), line) if self._encoding == "ascii" else line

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


def _differences(old: list[str], new: list[str]) -> Iterator[tuple[range, range]]:
    """Each stretch of old lines, with the new lines that replace it."""
    most = min(len(old), len(new))
    head = next((n for n in range(most) if old[n] != new[n]), most)
    tail = next((n for n in range(most - head) if old[-1 - n] != new[-1 - n]), most - head)
    matcher = difflib.SequenceMatcher(None, old[head : len(old) - tail], new[head : len(new) - tail])
    for kind, *ends in matcher.get_opcodes():
        if kind != "equal":
            yield range(head + ends[0], head + ends[1]), range(head + ends[2], head + ends[3])


def _refuse_placeholders(removed: list[str], added: list[str]) -> None:
    """No test can see that untested code is gone."""
    lost = sum(bool(line.strip()) for line in removed)
    for line in added:
        if (lost >= 2 and _STANDS_FOR_CODE.match(line[:300])) or (
            lost >= len(added) + 8 and _ONLY_DOTS.match(line[:300])
        ):
            raise ToolError(
                f"Nothing was written: {brief(line.strip())} would stand in the file in place of {lost} real lines. "
                "Write all of the code out, or change only a part with edit_file."
            )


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
