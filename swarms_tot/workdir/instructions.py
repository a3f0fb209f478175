"""What a project tells coding agents, in `AGENTS.md`."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from swarms_tot.text import cut_in_the_middle, one_line
from swarms_tot.workdir.origin import Origin

NAME = "AGENTS.md"
MAX_CHARS = 32_000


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
