"""What a writer is told of the user's folder: its files, and its instructions for coding agents."""

import json
import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from swarms_tot.text import cut_in_the_middle, one_line
from swarms_tot.workdir.origin import Origin

NAME = "AGENTS.md"
MAX_CHARS = 32_000
MAX_LISTED = 100


def outline(paths: Collection[str]) -> list[str]:
    """The paths or, of many, as many levels as fit, with a count for each folder that is not opened."""
    listed = Counter[str]()
    for depth in range(1, 10):
        deeper = Counter(_down_to(depth, path) for path in paths)
        if listed and len(deeper) > MAX_LISTED:
            break
        listed = deeper
    names = sorted(listed, key=lambda name: (not name.endswith("/"), name))[:MAX_LISTED]
    lines = [f"{name} ({listed[name]:,} inside)" if name.endswith("/") else name for name in sorted(names)]
    return [*lines, f"(and {len(listed) - len(names):,} more)"] if len(listed) > len(names) else lines


def _down_to(depth: int, path: str) -> str:
    parts = path.split("/", depth)
    return path if len(parts) <= depth else "/".join([*parts[:depth], ""])


def instructions_for(origin: Origin, top: Path, paths: Iterable[str]) -> str | None:
    """Those from the `top` of the repository down to the folder, and the names of any that lie deeper."""
    parts = list(_texts(origin, top))
    if deeper := sorted(path for path in paths if path.endswith(f"/{NAME}")):
        parts.append(f"Before you edit in one of their folders, also read: {one_line(', '.join(deeper), 2000)}")
    return cut_in_the_middle(origin.secrets().scrub("\n\n".join(filter(None, parts))), MAX_CHARS) or None


def _texts(origin: Origin, top: Path) -> Iterator[str]:
    assert origin.folder
    for folder in reversed([origin.folder, *origin.folder.parents]):
        file = Path(os.path.realpath(folder / NAME))  # Often a link to another agent's file.
        is_inside = folder.is_relative_to(top) and file.is_relative_to(top) and os.path.isfile(file)
        if is_inside and not origin.hides(os.path.relpath(file, origin.folder)):
            with suppress(OSError):
                data = file.read_bytes()
                yield data.decode(json.detect_encoding(data), "replace").replace("\r\n", "\n").strip()
