"""What the user's folder ignores. The rules are read there, so an attempt cannot change them."""

import os
from collections.abc import Collection
from pathlib import Path

from swarms_tot.workdir.git import Git, joined, split

DEPENDENCIES = {"node_modules", ".venv", "vendor", "bower_components", "Pods", ".bundle", ".pixi", "__pypackages__"}
CACHES = {
    *("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox", ".coverage"),
    *(".DS_Store", ".hg", ".svn", ".jj", "agent_workspace"),  # swarms keeps its logs in the last.
}
_ALWAYS = sorted([*CACHES, "node_modules", ".venv", "*.pyc", "*.egg-info"])


class Ignoring:
    """The rules of `.gitignore` files, of the repository's `info/exclude` and of the user's global excludes."""

    def __init__(self, git: Git, folder: Path) -> None:
        self._git, self._folder = git, folder

        def ask(*args: str) -> str:
            return os.fsdecode(git.ask_user(folder, *args)).removesuffix("\n")

        config = Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"))
        files = [
            folder / (ask("config", "--path", "core.excludesFile") or config / "git/ignore"),
            folder / ask("rev-parse", "--git-path", "info/exclude"),
        ]
        rules = [*map(str.encode, _ALWAYS), *(file.read_bytes() for file in files if os.path.isfile(file))]
        (git.directory / "info/exclude").write_bytes(b"\n".join(rules))
        self.top = Path(ask("rev-parse", "--show-toplevel") or folder).resolve()
        self.prefix = ask("rev-parse", "--show-prefix")
        """The way down to the folder from the top of its repository."""
        # A folder that the repository around it ignores is a project of its own.
        if self.top not in folder.parents or self._ask([folder.relative_to(self.top).as_posix()]):
            self.top = folder

    def among(self, paths: Collection[str]) -> set[str]:
        """Those of the paths that are ignored. They need not exist."""
        above = {os.path.dirname(path) for path in paths}
        # Git refuses to look beyond a link.
        real = {name for name in above if os.path.realpath(self._folder / name) == str(self._folder / name)}
        prefix = "".join(f"{part}/" for part in self._folder.relative_to(self.top).parts)
        asked = [prefix + path for path in paths if os.path.dirname(path) in real]
        return {path.removeprefix(prefix) for path in self._ask(asked)} if asked else set()

    def _ask(self, paths: list[str]) -> list[str]:
        feed = joined(f"./{path}" for path in paths)  # A leading colon would mean something to git.
        output = self._git.run("check-ignore", "--no-index", "-z", "--stdin", feed=feed, folder=self.top, fine=1)
        return [path.removeprefix("./") for path in split(output)]
