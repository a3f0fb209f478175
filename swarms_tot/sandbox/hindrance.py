"""Reads in a failure's output whether the sandbox may have caused it, and which flag would help.

Running the command again outside would tell for sure, and would also give the project's code all of the user's rights.
"""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from swarms_tot.sandbox.policy import Permit, Rules, permit_at
from swarms_tot.secrets import HIDDEN
from swarms_tot.text import one_line
from swarms_tot.workdir import is_private, is_source_file

_NO_ROUTE = re.compile(
    r"Network is unreachable|Temporary failure in name resolution|Could not resolve host|\b(ENETUNREACH|EAI_AGAIN)\b"
    r"|connect: network is unreachable|UnknownHostException"
)
_NO_SERVER = re.compile(r"connection refused|ECONNREFUSED|(could not|couldn't|cannot) connect|service not known", re.I)
_PORT = re.compile(r"(?<!line )(?<!\.py:)(?<!\.[jt]s:)(?<![\w./-])\d{4,5}\b")
_UNWRITABLE = re.compile(r"read-only file system|EROFS|operation not permitted|cannot create", re.I)
_MISSING = re.compile(r"no such file|ENOENT|EACCES|permission denied|can(no|')t open", re.I)
_PERHAPS_MISSING = re.compile(r"not ?found|not exist|can(no|')t find", re.I)
_PATH = re.compile(r"""(?<=['"])(?:/|\.\./)[^'"\n]+(?=['"])|(?<![\w.>'"/])(?:/|\.\./)[^\s'":,;)]+""")
_MAX_LINES = 50


def hindrance(
    output: str, rules: Rules, network: bool, root: Path, folder: Path | None, lacking: set[str]
) -> tuple[str | None, bool]:
    """Sentences for the user, and whether the system's own error bears them out.

    Args:
        root: The copy of the user's `folder`.
        lacking: The files of secrets that the copy did not have whole.
    """
    found: dict[str, bool] = {}
    if not network and (sign := _NO_ROUTE.search(output) or _NO_SERVER.search(output)):
        # Or the test's own server has not started, which may be the very bug.
        is_sure = sign.re is _NO_ROUTE or not set(_open_ports()).isdisjoint(_PORT.findall(output))
        is_sure = is_sure and not _is_written_in(root, sign[0])
        found[f'It has no network ("{sign[0]}"): give --allow-network, or Sandbox(network=True).'] = is_sure
    needs = list(_needs(output, rules, folder or Path("/")))
    for name in sorted(lacking):
        if folder and (os.path.basename(name) in output or (HIDDEN in output and not is_private(name))):
            needs.append(("read", folder / name, False))
    for verb, path, is_sure in sorted(needs, key=lambda need: not need[2])[:3]:
        shown = one_line(str(path), 300)
        advice = f"give --allow-{verb} {shlex.quote(shown)}, or Sandbox({verb}=[...])"
        found.setdefault(f"It cannot {verb} {shown}: {advice}.", is_sure)
    return " ".join(["The sandbox may be why the command fails.", *found]) if found else None, any(found.values())


def _needs(output: str, rules: Rules, folder: Path) -> Iterator[tuple[str, Path, bool]]:
    """What the command could not read or write though it is there outside, and whether that is sure."""
    signs = (_UNWRITABLE, _MISSING, _PERHAPS_MISSING)
    lines = [line[:1000] for line in output.split("\n") if any(sign.search(line[:1000]) for sign in signs)]
    for line in lines[:_MAX_LINES]:
        was_write = bool(_UNWRITABLE.search(line))
        names = _PATH.findall(line)
        for name in names[bool(names[1:]) and line.startswith(f"{names[0]}: ") :]:  # Not the program that complains.
            path = Path(os.path.realpath(folder / name))
            permit = permit_at(path, rules)
            # One such as /home is more often a page's address.
            if len(path.parts) < 3 or path.parts[1] in ("dev", "proc") or permit is Permit.WRITE:
                continue
            if os.path.exists(path):
                if was_write or not permit.is_real:
                    yield "write" if was_write else "read", path, was_write or bool(_MISSING.search(line))
            elif os.path.isdir(path.parent) and (was_write or permit_at(path.parent, rules) is Permit.HIDDEN):
                yield "write", path.parent, was_write


def _is_written_in(root: Path, words: str) -> bool:
    """Whether the project's own code holds an error's words, as a test does that only pretends to have no network."""
    for above, _, names in os.walk(root):
        for file in (Path(above, name) for name in names if is_source_file(name)):
            with suppress(OSError):
                if file.is_file() and not file.is_symlink() and words.lower().encode() in file.read_bytes().lower():
                    return True
    return False


def _open_ports() -> Iterator[str]:
    """Those on which this machine's own servers listen, as Linux lists them."""
    for table in ("/proc/net/tcp", "/proc/net/tcp6"):
        with suppress(OSError):
            ports = re.findall(r":([0-9A-F]{4}) \S+ 0A ", Path(table).read_text("ascii"))
            yield from (str(int(port, 16)) for port in ports)
