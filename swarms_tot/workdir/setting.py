"""The `workdir` setting."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path

from swarms_tot.errors import SettingsError
from swarms_tot.text import brief


@dataclass(frozen=True)
class Workdir:
    """A folder of which each branch edits its own copy.

    A copy holds what git tracks or does not ignore, and changes to those files are kept. Changes to these are not:

    - Virtual environments, `node_modules`, ignored `vendor` and their like are linked. A command in its `Sandbox` never
      changes the originals. A function of your own can.
    - Other ignored files, such as generated sources, are copied, up to 2,000 files and 100 MB. A warning names what did
      not fit. Secrets in them are replaced by a mark.
    - `.env` is left out, unless git tracks it or `link` names it. So are `.git`, caches, ignored build output such as
      `dist`, and the search's own checkpoint, cache and output.

    A folder of more than 100,000 files or 1,000 MB, not counting what it ignores, is refused. An attempt fails if its
    changed files hold over 100 MB, before and after together. Files are kept in a private git store in the temporary
    folder, beside at most `max_workers` copies. All of it is removed when the search ends, however it ends.

    A function with a parameter named `workdir` is given a copy as a `Path`:

    - A tool has one for the whole attempt. A call that overruns `check_timeout` loses what it wrote.
    - Each step of a code `generator` has the files as they were at its `yield`, and the copy is then set back. The
      steps of a list share one set of edits.
    - A checker, objective, `evaluator`, `heuristic`, `step_cost` or `review` has a fresh one for each call, and what it
      writes is dropped.
    """

    path: str | os.PathLike[str]
    """The folder, kept as an absolute `Path`."""
    protect: Sequence[str] | None = None
    """Globs, as in `.gitignore`, for paths that no attempt may change, beside the tests, runner and settings of a
    `checks.command`. The model is told them, and the file tools refuse them. A change by any other tool, or by a code
    generator, fails the attempt and is undone."""
    _: KW_ONLY
    allow: Sequence[str] = ()
    """Globs for files that an attempt may change though they are protected. A change that needs an old test changed is
    at most `solved`."""
    link: Sequence[str] = ()
    """Further paths that copies reach by a link, such as large data or `.env`. A check cannot change them."""
    leave_out: Sequence[str | os.PathLike[str]] = ()
    """Files that lie in the folder and are no part of the project, such as a log that grows while a search runs."""

    def __post_init__(self) -> None:
        if not isinstance(self.path, str | os.PathLike) or not os.fspath(self.path):
            raise SettingsError(f"workdir must be the path of a folder, not {brief(self.path)}.")
        folder = Path(self.path).expanduser().resolve()
        object.__setattr__(self, "path", folder)
        object.__setattr__(self, "link", _inside(folder, "link", self.link))
        object.__setattr__(self, "allow", _inside(folder, "allow", self.allow))
        left_out = [self.leave_out] if isinstance(self.leave_out, str | os.PathLike) else self.leave_out
        object.__setattr__(self, "leave_out", tuple(folder / os.path.expanduser(path) for path in left_out))
        if self.protect is not None:
            object.__setattr__(self, "protect", _inside(folder, "protect", self.protect))


def _inside(folder: Path, setting: str, given: object) -> tuple[str, ...]:
    """The entries, written from the folder down."""
    entries = []
    for entry in given if isinstance(given, Iterable) and not isinstance(given, str) else [given]:
        text = os.fspath(entry).replace(os.sep, "/") if isinstance(entry, str | os.PathLike) else ""
        if not text.strip() or text.startswith("!") or ".." in text.split("/"):
            raise SettingsError(
                f"Workdir's {setting} takes paths inside the folder, with no '..' or leading '!', not {brief(entry)}."
            )
        entries.append(text.removeprefix(folder.as_posix()) if text.startswith(f"{folder.as_posix()}/") else text)
    return tuple(entries)
