"""The environment variables of a command."""

import os
import re
import shlex
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from swarms_tot.checks.staging import relocated

# A list of what may pass, since a secret can have any name.
_PASSED = re.compile(
    r"HOME|USER|LOGNAME|SHELL|LANG|LANGUAGE|LC_[A-Z]+|TZ|(DY)?LD_LIBRARY_PATH|XDG_[A-Z]+_HOME|SSL_CERT_(FILE|DIR)"
    r"|VIRTUAL_ENV|CONDA_PREFIX|PYENV_(ROOT|VERSION)|PYTHON(HOME|USERBASE)|NODE_PATH|NVM_DIR|GO(PATH|ROOT|CACHE)"
    r"|(JAVA|CARGO|RUSTUP|GEM)_HOME|DOTNET_ROOT|SDKROOT|CC|CXX"
)
_PATH_LITERAL = re.compile(r"""(['"])(/[^'"\\\n]*)\1""")


def variables(root: Path, folder: Path | None, scratch: Path, extra: Mapping[str, str]) -> dict[str, str]:
    """The environment of a command that runs in `root`, which stands in for the user's `folder`."""
    (temporary := scratch / "tmp").mkdir()
    for_pytest = shlex.join([f"--junitxml={scratch / 'report.xml'}", "-o", f"cache_dir={scratch / 'cache'}"])
    inherited = [os.path.abspath(entry) for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry]
    inherited = [
        relocated(entry, folder, root) for entry in [*extra.get("PYTHONPATH", "").split(os.pathsep), *inherited]
    ]
    # These come before site-packages, where an editable install points to the user's own folder.
    sources = [root] if (root / "src/__init__.py").exists() else [root, root / "src"]
    sources += _editable(root, folder, scratch / "editable") if folder else []
    return {
        **{name: value for name, value in os.environ.items() if _PASSED.fullmatch(name)},
        "PATH": _search_path(root, folder),
        "TMPDIR": str(temporary),
        "NO_COLOR": "1",
        "COLUMNS": "200",
        "PYTHONHASHSEED": "0",
        "PYTHONUNBUFFERED": "1",
        "PYTHONIOENCODING": "utf-8",
        "PYTHONDONTWRITEBYTECODE": "1",
        "UV_NO_SYNC": "1",  # Or `uv run` would install the copy into the user's own environment.
        **extra,
        "PYTHONPATH": os.pathsep.join(str(entry) for entry in [*sources, *inherited] if entry),
        "PYTEST_ADDOPTS": f"{for_pytest} {extra.get('PYTEST_ADDOPTS', '')}",
    }


def _search_path(root: Path, folder: Path | None) -> str:
    """The project's virtual environment, the active one, the one that runs this code, and then the user's PATH."""
    path = os.environ.get("PATH", os.defpath).split(os.pathsep)
    first = [str((home / "bin").resolve()) for home in _environments(root, folder)]
    if (own := os.path.dirname(sys.executable)) not in path or sys.prefix != sys.base_prefix:
        first.append(own)
    return os.pathsep.join([*first, *path])


def _environments(root: Path, folder: Path | None) -> list[Path]:
    homes = [*(at / name for at in (root, folder) if at for name in (".venv", "venv")), os.environ.get("VIRTUAL_ENV")]
    return [Path(home) for home in homes if home and Path(home, "pyvenv.cfg").exists()]


def _editable(root: Path, folder: Path, hooks: Path) -> list[Path]:
    """What Python's path needs, so that editable installs import from the copy and not from the user's folder.

    An install lists folders in a `.pth` file, or has that import a hook which maps each package to its place. A hook
    is rewritten into `hooks`, where Python finds it first.
    """
    homes = dict.fromkeys(home.resolve() for home in [*_environments(root, folder), Path(sys.prefix)])

    def moved(place: str) -> Path | None:
        real = Path(os.path.realpath(place))
        is_own = os.path.isabs(place) and real.is_relative_to(folder) and not any(map(real.is_relative_to, homes))
        return root / real.relative_to(folder) if is_own else None

    def literal(match: re.Match[str]) -> str:
        path = moved(match[2])  # Compiled parts stay in `build`, which no copy has.
        return repr(str(path)) if path and path.relative_to(root).parts[:1] != ("build",) else match[0]

    places: list[Path | None] = []
    for packages in (found for home in homes for found in home.glob("lib/python*/site-packages")):
        with suppress(OSError):
            for file in sorted(packages.glob("*.pth")):
                places += map(moved, file.read_text("utf-8", "replace").splitlines())
            for file in sorted(packages.glob("_*editable*.py")):
                source = file.read_text("utf-8", "replace")
                if (rewritten := _PATH_LITERAL.sub(literal, source)) != source and not (hooks / file.name).exists():
                    hooks.mkdir(exist_ok=True)
                    (hooks / file.name).write_text(rewritten, "utf-8")
                    places.append(hooks)
    return [place for place in dict.fromkeys(places) if place and place not in (root, root / "src")]
