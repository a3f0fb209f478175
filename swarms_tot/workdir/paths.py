"""What a path is by its name, and so whether a branch may own it."""

import os
import re
from contextlib import suppress
from pathlib import Path

ASIDE = ".swarms-tot-apply"
"""Where `apply` keeps its work until it is done."""

# With the spellings that Windows and macOS take for the same name.
_GIT = re.compile(r"(\.git|git~1)[. ]*(:.*)?", re.I | re.S)
_ENV = re.compile(r"\.env(rc)?([. :].*)?", re.I | re.S)
_TEMPLATE = re.compile(r"\.(example|sample|template|dist)\Z", re.I)
_UNSEEN = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")
_LANGUAGES = "py pyi js mjs cjs jsx ts tsx sh bash rb pl php lua r jl go rs c h cc cpp hpp cs java jar kt swift"
_SOURCES = {f".{suffix}" for suffix in _LANGUAGES.split()}


def is_private(path: str) -> bool:
    """Whether a relative path is in `.git`, or is `.env` or its kin, other than a template like `.env.example`."""
    parts = re.split(r"[/\\]", _UNSEEN.sub("", path))
    return ASIDE in parts or any(
        _GIT.fullmatch(part) or (_ENV.fullmatch(part) and not _TEMPLATE.search(part)) for part in parts
    )


def is_plain(path: str) -> bool:
    """Whether a path leads straight down from a folder."""
    refused = "\0\\:" if os.name == "nt" else "\0"
    return not any(sign in path for sign in refused) and all(part not in ("", ".", "..") for part in path.split("/"))


def is_source_file(path: str | Path) -> bool:
    return os.path.splitext(path)[1] in _SOURCES


def parents(path: str) -> list[str]:
    """The folders above a relative path, outermost first."""
    parts = path.split("/")
    return ["/".join(parts[:end]) for end in range(1, len(parts))]


def text_of(file: Path) -> str:
    """The beginning of a script or a file of settings, or nothing if it cannot be read."""
    with suppress(OSError), open(file, encoding="utf-8-sig", errors="replace") as opened:
        return opened.read(1_000_000)
    return ""
