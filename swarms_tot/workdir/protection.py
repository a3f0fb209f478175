"""Which changes would let an attempt pass by altering the tests."""

import configparser
import re
import tomllib
from collections.abc import Collection, Iterable
from typing import Any

from swarms_tot.workdir.diffs import Change, Content

# Pytest or Python loads these unasked, or would import them in place of pytest.
_LOADED = re.compile(
    r"(^|/)(conftest\.py|\.?pytest\.(ini|toml)|(site|user)customize(\.py|/.*)|[^/]*\.(dist|egg)-info/entry_points\.txt)$"
    r"|^(src/)?(_?pytest|pluggy|unittest)(\.py$|/)"
)
_SHARED = {"pyproject.toml", "tox.ini", "setup.cfg"}


def altered_tests(changes: Iterable[Change], tests: Collection[str]) -> list[str]:
    """The changed paths that are among `tests`, or that alter how tests run."""
    return [change.path for change in changes if _alters_tests(change, tests)]


def pathspecs(globs: Iterable[str]) -> list[str]:
    """Globs in the manner of `.gitignore`, as git takes them on its command line."""
    found = []
    for glob in (glob.rstrip("/") for glob in globs):
        anchored = glob.removeprefix("./").lstrip("/") if "/" in glob else f"**/{glob}"
        found += [":(glob)**"] if glob in ("", ".") else [f":(glob){anchored}", f":(glob){anchored}/**"]
    return found


def _alters_tests(change: Change, tests: Collection[str]) -> bool:
    path, before, after = change
    name = path.rpartition("/")[2]
    if name not in _SHARED:
        return path in tests or bool(_LOADED.search(path))
    try:
        return bool(_pytest_section(name, before) != _pytest_section(name, after))
    except (ValueError, AttributeError, configparser.Error):
        return True


def _pytest_section(name: str, content: Content | None) -> Any:
    """The rest of these files, such as the project's dependencies, may change."""
    text = content.data.decode("utf-8-sig") if content else ""
    if name.endswith(".toml"):
        return tomllib.loads(text).get("tool", {}).get("pytest")
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(text)
    return [dict(parser[section]) for section in ("pytest", "tool:pytest") if section in parser]
