"""The one function under every command."""

import errno
import os
import re
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from tenacity import retry, retry_if_exception, stop_after_delay, wait_fixed

from swarms_tot.errors import SettingsError
from swarms_tot.sandbox import bubblewrap, environment, seatbelt
from swarms_tot.sandbox.hindrance import hindrance
from swarms_tot.sandbox.policy import Sandbox
from swarms_tot.sandbox.process import POLL_SECONDS, Ending, Scratch
from swarms_tot.sandbox.view import view_for
from swarms_tot.temporary import MARK, kill_marked
from swarms_tot.text import brief
from swarms_tot.workdir import Origin, is_private

_BACKEND = seatbelt if sys.platform == "darwin" else bubblewrap
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


def sandbox_from(given: Sandbox | bool) -> Sandbox | None:
    """What a `sandbox=` argument means. Where no sandbox can be had it is refused, and so before any spending."""
    if given is False:
        return None
    if given is not True and not isinstance(given, Sandbox):
        raise SettingsError(f"sandbox must be a Sandbox, True or False, not {brief(given)}.")
    _BACKEND.require()
    return Sandbox() if given is True else given


# A script just written is "busy" while another thread's new process still holds it open.
@retry(
    retry=retry_if_exception(lambda error: isinstance(error, OSError) and error.errno == errno.ETXTBSY),
    wait=wait_fixed(POLL_SECONDS),
    stop=stop_after_delay(2),
    reraise=True,
)
def run(
    words: Sequence[str],
    root: Path,
    origin: Origin,
    scratch: Scratch,
    *,
    sandbox: Sandbox | None,
    timeout: float,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    named: Iterable[str] = (),
    inherit_env: bool = False,
) -> Ending:
    """Run a program in a copy, and give its output without colours or secrets. It blocks.

    Args:
        root: The copy, which is its current folder.
        origin: Where the copy came from: `Origin.of(root)`.
        scratch: It may read helpers from `scratch.path` and write reports there. It may also leave links there.
        env: Variables to add. A `PYTHONPATH` comes after the copy's own sources.
        named: Words that the user wrote, never a model. It may read the programs, scripts and tests that they name.
        inherit_env: Whether it has all of the user's variables, keys included.

    Raises:
        OSError: If the program cannot be started.
    """
    full = environment.variables(root, origin.folder, scratch.path, env or {}, inherit_env)
    lacking = origin.withheld - _reveal(root, origin, sandbox)
    hint: tuple[str | None, bool] = None, False
    if sandbox is None:
        try:
            ending = scratch.spawn(words, root, full | {MARK: str(scratch.path)}, stdin, timeout)
        finally:
            kill_marked(str(scratch.path))
    else:
        full.setdefault("GIT_CONFIG_SYSTEM", str(scratch.path / "gitconfig"))
        _check_program(words[0], root, full["PATH"])
        view = view_for(sandbox, [root, scratch.path], origin, named, env or {})
        for file in view.settings:
            origin.learn(file)
        ending = _BACKEND.spawn(scratch, view, sandbox.network, words, root, full, stdin, timeout)
        if ending.status != 0:
            hint = hindrance(ending.output, view.rules, sandbox.network, root, origin.folder, lacking)
    secrets = origin.secrets()
    secrets.add_variables((env or {}).items())
    return Ending(ending.status, secrets.scrub(_COLOUR.sub("", ending.output)), secrets, *hint)


def _reveal(root: Path, origin: Origin, sandbox: Sandbox | None) -> set[str]:
    """Give the copy the files of secrets that the user lets the command read. With no sandbox, all but `.env`."""
    granted = [Path(path) for path in (*sandbox.read, *sandbox.write)] if sandbox else []
    for path in granted:
        origin.learn(path)
    if origin.folder is None:
        return set()
    places = [place for path in granted for place in (path.resolve(), path.parent.resolve() / path.name)]
    asked = {path for path in origin.withheld if any(map((origin.folder / path).is_relative_to, places))}
    origin.reveal(root, paths := asked if sandbox else {path for path in origin.withheld if not is_private(path)})
    return paths


def _check_program(name: str, root: Path, path: str) -> None:
    """Fail as starting it directly would. A sandbox hands what is no program to the shell."""
    if "/" not in name:
        if not shutil.which(name, path=os.pathsep.join(str(root / entry) for entry in path.split(os.pathsep))):
            raise OSError(errno.ENOENT, os.strerror(errno.ENOENT))
    elif (program := root / name).stat() and program.is_file() and os.access(program, os.R_OK | os.X_OK):
        with program.open("rb") as file:
            start = file.read(64)
        if not start.startswith(b"#!") and b"\0" not in start:
            raise OSError(errno.ENOEXEC, os.strerror(errno.ENOEXEC))
