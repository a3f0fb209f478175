"""The environment variables of a command."""

import os
import re
import shlex
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

# A list of what may pass, since a secret can have any name.
_PASSED = re.compile(
    r"HOME|USER|LOGNAME|SHELL|LANG|LANGUAGE|LC_[A-Z]+|TZ|(DY)?LD_LIBRARY_PATH|XDG_[A-Z]+_HOME|SSL_CERT_(FILE|DIR)"
    r"|VIRTUAL_ENV|CONDA_PREFIX|PYENV_(ROOT|VERSION)|PYTHON(HOME|USERBASE)|NODE_PATH|NVM_DIR|GO(PATH|ROOT|CACHE)"
    r"|(JAVA|CARGO|RUSTUP|GEM)_HOME|DOTNET_ROOT|SDKROOT|CC|CXX"
)
# Under a hook of git's, these would lead from the copy to the user's own repository.
_REPOSITORY = re.compile(r"GIT_(DIR|COMMON_DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|PREFIX)")
_PATH_LITERAL = re.compile(r"""(['"])(/[^'"\\\n]*)\1""")
_PATH_IN_A_LINE = re.compile(
    r"""(?<![^\s=;|&<>('"])"""
    r"""(?:(["'])(?P<quoted>(?:/|\.\./)[^"'$`]*)\1|(?:/|\.\./)[^\s;|&<>()"'`$*?\[{\\]*+(?![$\\]))"""
)


def variables(
    root: Path, folder: Path | None, scratch: Path, extra: Mapping[str, str], inherit: bool
) -> dict[str, str]:
    """The environment of a command that runs in `root`, which stands in for the user's `folder`."""
    inherited = [os.path.abspath(entry) for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry]
    inherited = [
        relocated(entry, folder, root) for entry in [*extra.get("PYTHONPATH", "").split(os.pathsep), *inherited]
    ]
    # These come before site-packages, where an editable install points to the user's own folder.
    sources = [root] if (root / "src/__init__.py").exists() else [root, root / "src"]
    sources += _editable(root, folder, scratch) if folder else []
    passed = (name for name in os.environ if (inherit and not _REPOSITORY.fullmatch(name)) or _PASSED.fullmatch(name))
    return {
        **{name: os.environ[name] for name in passed},
        "PATH": search_path(root, folder),
        "TMPDIR": str(scratch / "tmp"),
        "NO_COLOR": "1",
        "COLUMNS": "200",
        "PYTHONHASHSEED": "0",
        "PYTHONUNBUFFERED": "1",
        "PYTHONIOENCODING": "utf-8",
        "PYTHONDONTWRITEBYTECODE": "1",
        "npm_config_update_notifier": "false",  # In an empty home it would look for a newer npm each time.
        "UV_NO_SYNC": "1",  # Or `uv run` would install the copy into the user's own environment.
        **extra,
        "PYTHONPATH": os.pathsep.join(str(entry) for entry in [*sources, *inherited] if entry),
    }


def search_path(root: Path | None, folder: Path | None) -> str:
    """The project's virtual environment, the active one, the one that runs this code, and then the user's PATH."""
    path = os.environ.get("PATH", os.defpath).split(os.pathsep)
    first = [str((home / "bin").resolve()) for home in _environments(root, folder)]
    if (own := os.path.dirname(sys.executable)) not in path or sys.prefix != sys.base_prefix:
        first.append(own)
    return os.pathsep.join([*first, *path])


def _environments(root: Path | None, folder: Path | None) -> list[Path]:
    homes = [*(at / name for at in (root, folder) if at for name in (".venv", "venv")), os.environ.get("VIRTUAL_ENV")]
    return [Path(home) for home in homes if home and Path(home, "pyvenv.cfg").exists()]


def base_pythons(folder: Path | None) -> list[Path]:
    """The folders of the programs that the project's virtual environments were made from."""
    texts = ((home / "pyvenv.cfg").read_text("utf-8", "replace") for home in _environments(None, folder))
    return [Path(place) for text in texts for place in re.findall(r"(?m)^home *= *(.+)$", text)]


def editable_installs(folder: Path | None) -> list[Path]:
    """The places that Python's environments import from, outside themselves."""
    return [Path(place) for _, _, places in _installs(folder) for place in places]


def _installs(folder: Path | None) -> Iterator[tuple[Path, str, list[str]]]:
    """Each install's file, its text, and the places that it names.

    An install lists folders in a `.pth` file, or has that import a hook which maps each package to its place.
    """
    for home in _homes(folder):
        with suppress(OSError):
            for file in sorted(home.glob("lib/python*/site-packages/*.pth")):
                text = file.read_text("utf-8", "replace")
                yield file, text, list(filter(os.path.isabs, text.splitlines()))
            for file in sorted(home.glob("lib/python*/site-packages/_*editable*.py")):
                text = file.read_text("utf-8", "replace")
                yield file, text, [match[2] for match in _PATH_LITERAL.finditer(text)]


def _homes(folder: Path | None) -> list[Path]:
    return list(dict.fromkeys(home.resolve() for home in [*_environments(None, folder), Path(sys.prefix)]))


def _editable(root: Path, folder: Path, scratch: Path) -> list[Path]:
    """What Python's path needs, so that editable installs import from the copy and not from the user's folder."""
    homes, hooks = _homes(folder), dict[str, str]()

    def moved(place: str) -> Path | None:
        real = Path(os.path.realpath(place))
        is_own = real.is_relative_to(folder) and not any(map(real.is_relative_to, homes))
        return root / real.relative_to(folder) if is_own else None

    def literal(match: re.Match[str]) -> str:
        path = moved(match[2])  # Compiled parts stay in `build`, which no copy has.
        return repr(str(path)) if path and path.relative_to(root).parts[:1] != ("build",) else match[0]

    found: list[Path | None] = []
    for file, text, places in _installs(folder):
        if file.suffix == ".pth":
            found += map(moved, places)
        elif (rewritten := _PATH_LITERAL.sub(literal, text)) != text:
            hooks.setdefault(file.name, rewritten)
    if hooks:  # Python finds these before the real ones. A new folder, as an earlier command may have left links.
        found.append(place := Path(tempfile.mkdtemp(prefix="editable-", dir=scratch)))
        for name, text in hooks.items():
            (place / name).write_text(text, "utf-8")
    return [place for place in dict.fromkeys(found) if place and place not in (root, root / "src")]


def relocated(word: str, folder: Path | None, root: Path) -> str:
    """A word of the command, so that a path in it means from `root` what it meant from the user's folder."""
    if folder is None or not word.startswith(("/", "../")):
        return word
    name, colons, test = word.partition("::")
    path = Path(os.path.normpath(folder / name))
    # The last part is left as it is, since a virtual environment's python is a link that must not be followed.
    real = Path(os.path.realpath(path) if os.path.isdir(path) else Path(os.path.realpath(path.parent), path.name))
    if real.is_relative_to(folder) and os.path.exists((moved := root / real.relative_to(folder)).parent):
        return f"{moved}{colons}{test}" if moved.exists() or not real.exists() else word
    return f"{path}{colons}{test}" if word.startswith("../") and os.path.exists(path) else word


def relocated_in_line(line: str, folder: Path | None, root: Path, full_paths: bool = True) -> str:
    """The same for each path in a line for the shell. Nothing but the path is touched, or a `;` might be quoted."""

    def moved(match: re.Match[str]) -> str:
        quote, path = match[1], match["quoted"] or match[0]
        if (path.startswith("/") and not full_paths) or (new := relocated(path, folder, root)) == path:
            return match[0]
        new += "/" * path.endswith("/")  # A glob may follow.
        return f"{quote}{new}{quote}" if quote else shlex.quote(new)

    return _PATH_IN_A_LINE.sub(moved, line)
