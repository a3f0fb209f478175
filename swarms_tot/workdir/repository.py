"""The `.git` of a writer's copy. Its one commit is the user's folder, and it knows nothing of the user's history."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from swarms_tot.temporary import remove
from swarms_tot.workdir.git import Entries, Git

_CONFIG = b"""[core]
repositoryformatversion = 0
hooksPath = .git/hooks
fsmonitor = false
[user]
name = swarms-tot
email = swarms-tot@localhost
[commit]
gpgSign = false
[gc]
auto = 0
[maintenance]
auto = false
"""
# With no date, so that its id is the same in every run, as stored replies need.
_COMMIT = "tree {0}\nauthor {1} 0 +0000\ncommitter {1} 0 +0000\n\nThe project before any edits\n"


class Repository:
    """It reads the store's objects and writes its own, so making one costs a few small files.

    Args:
        extras: The paths that copies hold, but that are no part of a change.
    """

    def __init__(self, git: Git, base: Entries, extras: Iterable[str]) -> None:
        with git.index(base) as index:
            text = _COMMIT.format(git.run("write-tree", index=index).decode().strip(), "Project <project@localhost>")
            listing = index.read_bytes()
        ignored = "".join("\n/" + re.sub(r"[][*?\\ ]", r"\\\g<0>", path) for path in extras)
        self._files = {
            "HEAD": b"ref: refs/heads/main\n",
            "config": _CONFIG,
            "index": listing,
            "refs/heads/main": git.run("hash-object", "-w", "-t", "commit", "--stdin", feed=text.encode()),
            "objects/info/alternates": os.fsencode(git.directory / "objects") + b"\n",
            "info/attributes": (git.directory / "info/attributes").read_bytes(),
            "info/exclude": (git.directory / "info/exclude").read_bytes() + os.fsencode(ignored),
        }

    def put_in(self, copy: Path) -> None:
        remove(copy / ".git")
        (copy / ".git/scratch").mkdir(parents=True)
        for name, data in self._files.items():
            (path := copy / ".git" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
