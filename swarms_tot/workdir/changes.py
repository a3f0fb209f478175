"""The changes of a branch, as plain data that outlives the search."""

import base64
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from swarms_tot.errors import FormatError
from swarms_tot.text import brief
from swarms_tot.workdir.applying import apply
from swarms_tot.workdir.diffs import EXECUTABLE, FILE, LINK, Change, Content, diff_lines
from swarms_tot.workdir.paths import is_plain, is_private, parents

VERSION = 1


@dataclass(frozen=True, repr=False)
class Changes:
    """Each changed file, whole, before and after. The diff is made from these, so it shows what `apply` writes."""

    folder: str
    """The user's folder, where the search began."""
    files: tuple[Change, ...]
    """In the order of their paths."""
    prefix: str = field(default="", compare=False)
    """The way down to the folder from the top of its repository, such as `packages/app/`."""

    def __post_init__(self) -> None:
        if not is_plain(f"{self.prefix}file") or is_private(self.prefix):
            raise FormatError(f"The changes lie in {brief(self.prefix)}, which is no folder of a project.")
        written = {change.path for change in self.files if change.after}
        for path in self.changed_files:
            if not is_plain(path) or is_private(path):
                raise FormatError(f"The changes name {brief(path)}, which is outside the folder, in .git or a .env.")
            if path in written and not written.isdisjoint(parents(path)):
                raise FormatError(f"The changes put {brief(path)} inside a file or a link.")
        if len(set(self.changed_files)) < len(self.files):
            raise FormatError("The changes name a file twice.")

    @property
    def changed_files(self) -> list[str]:
        """The paths that were added, changed or deleted, from the folder down, with forward slashes."""
        return [change.path for change in self.files]

    @property
    def diff(self) -> str:
        """A unified diff, to be read. Pass it through `text.printable` before a terminal shows it."""
        return "".join(line for change in self.files for line in diff_lines(change))

    @property
    def patch(self) -> str:
        """The same for `git apply`, which then writes the bytes that `apply` does. It is safe to print.

        Its paths start at the top of the repository, as git's own do. A file that is not plain UTF-8 comes in git's
        binary form, after a readable form in comments.
        """
        moved = (change._replace(path=self.prefix + change.path) for change in self.files)
        return "".join(line for change in moved for line in diff_lines(change, exact=True))

    def apply(self, folder: str | os.PathLike[str] | None = None) -> list[str]:
        """Write all of the changes or none, by default where the search began. Gives the paths that it wrote.

        A file that already is as it should be is left alone.

        Raises:
            WorkdirError: Naming the files that have changed since the search began, or that cannot be written.
        """
        return apply(self.files, Path(self.folder if folder is None else folder).expanduser().resolve())

    def to_dict(self) -> dict[str, Any]:
        """As JSON values."""
        files = [{"path": path, "before": _dump(old), "after": _dump(new)} for path, old, new in self.files]
        return {"version": VERSION, "folder": self.folder, "files": files} | (
            {"prefix": self.prefix} if self.prefix else {}
        )

    @classmethod
    def from_dict(cls, data: Any) -> Self:
        """Read what `to_dict` gave. Raises `FormatError` if it is damaged, or would write where it must not."""
        try:
            version = data["version"]
            if version == VERSION:
                files = tuple(Change(f["path"], _load(f["before"]), _load(f["after"])) for f in data["files"])
                return cls(os.fspath(data["folder"]), files, data.get("prefix", ""))
        except FormatError:
            raise
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise FormatError(f"The stored changes are damaged: {brief(error)}.") from error
        raise FormatError(f"The changes are of version {brief(version)}. Upgrade swarms-tot to read them.")

    def __repr__(self) -> str:
        return f"Changes({self.changed_files})"


def _dump(content: Content | None) -> dict[str, str] | None:
    if content is None:
        return None
    try:
        return {"mode": content.mode, "text": content.data.decode()}
    except UnicodeDecodeError:
        return {"mode": content.mode, "base64": base64.b64encode(content.data).decode()}


def _load(stored: Any) -> Content | None:
    if stored is None:
        return None
    data = stored["text"].encode() if "text" in stored else base64.b64decode(stored["base64"], validate=True)
    if stored["mode"] not in (FILE, EXECUTABLE, LINK) or (stored["mode"] == LINK and b"\0" in data):
        raise ValueError(f"mode {stored['mode']}")
    return Content(stored["mode"], data)
