"""The sandbox of Linux."""

import errno
import os
import re
import select
import shlex
import shutil
import signal
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from swarms_tot.errors import SettingsError
from swarms_tot.sandbox.policy import Permit
from swarms_tot.sandbox.process import Ending, Scratch
from swarms_tot.sandbox.view import FileView
from swarms_tot.text import one_line

_APART = ["--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--die-with-parent"]
_WITHOUT = "To run the model's code with all of your rights, give --no-sandbox, or sandbox=False in Python."
_INSTALLERS = {
    "apt-get": "sudo apt-get install bubblewrap",
    "dnf": "sudo dnf install bubblewrap",
    "pacman": "sudo pacman -S bubblewrap",
    "zypper": "sudo zypper install bubblewrap",
    "apk": "sudo apk add bubblewrap",
}
_ERRNO = {os.strerror(number): number for number in errno.errorcode}
_END_SECONDS = 10


class _SetupError(SettingsError):
    """The sandbox was not made, so nothing ran."""


def own_folder() -> Path:
    return Path(sys.prefix, "bubblewrap")


def require() -> str:
    """A bubblewrap that works here."""
    places = (os.environ.get("PATH", os.defpath), f"{sys.prefix}/bin", own_folder() / "bin")
    if programs := tuple(dict.fromkeys(filter(None, (shutil.which("bwrap", path=place) for place in places)))):
        return _first_that_works(tuple(map(os.path.abspath, programs)))
    line = next((line for name, line in _INSTALLERS.items() if shutil.which(name)), "")
    line = line.removeprefix("sudo ") if os.geteuid() == 0 else line
    python = shlex.quote(sys.executable)
    rootless = f"`{python} -m pip install py-rattler && {python} -m swarms_tot.sandbox`"
    raise SettingsError(
        "A model's code runs in a sandbox, which needs the program bubblewrap. Install it with "
        f"{f'`{line}`, or with no root: ' if line else ''}{rootless}. {_WITHOUT}"
    )


@cache
def _first_that_works(programs: tuple[str, ...]) -> str:
    for program in programs:
        with Scratch() as scratch:
            words = [program, *_APART, "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev", "/bin/sh", "-c", ":"]
            if (ending := scratch.spawn(words, scratch.path, {}, b"", 60)).status == 0:
                return program
    raise SettingsError(
        f"A model's code runs in a sandbox, and this system forbids one ({one_line(ending.output, 200)}). A default "
        "container does so, and Ubuntu 24.04 until AppArmor has a profile for bwrap: see docs/sandbox.md. " + _WITHOUT
    )


def spawn(
    scratch: Scratch,
    view: FileView,
    network: bool,
    words: Sequence[str],
    cwd: Path,
    env: Mapping[str, str],
    stdin: bytes,
    timeout: float,
) -> Ending:
    def attempt(overlays: bool) -> Ending:
        with tempfile.TemporaryFile() as log:
            options = [*_APART, *["--share-net"] * network, *_mounts(view, overlays), "--chdir", str(cwd)]
            line = [require(), *options, "--json-status-fd", str(log.fileno()), "--", *words]
            try:
                # Not from the copy, where a relative LD_LIBRARY_PATH would load the model's code into bubblewrap.
                ending = scratch.spawn(line, Path("/"), env, stdin, timeout, log.fileno())
            finally:
                log.seek(0)
                _wait_for_the_last(told := log.read())
        if ending.status == 1 and b"exit-code" not in told:
            if failure := re.search(r"^bwrap: execvp .*: (.*)$", ending.output, re.MULTILINE):
                raise OSError(_ERRNO.get(failure[1], errno.ENOENT), failure[1])
            raise _SetupError(f"The sandbox could not be made ({one_line(ending.output, 300)}). {_WITHOUT}")
        is_signal = ending.status and 128 < ending.status <= 128 + signal.SIGSYS  # As a shell reports one.
        return Ending(128 - ending.status, ending.output) if ending.status and is_signal else ending

    try:
        return attempt(overlays=True)
    except _SetupError:  # They need bubblewrap 0.11, Linux 5.11, and a file system that can lie under one.
        return attempt(overlays=False)


def _mounts(view: FileView, overlays: bool) -> Iterator[str]:
    rules = sorted({Path("/"): Permit.HIDDEN, Path("/dev"): None, Path("/proc"): None, **view.rules}.items())
    closed = []
    for place, permit in rules:
        path = str(place)
        if permit is None:
            yield from (f"--{place.name}", path)
        elif permit is Permit.WRITE:
            yield from ("--bind", path, path)
        elif permit is Permit.BORROW and overlays and place.is_dir():
            yield from ("--overlay-src", path, "--tmp-overlay", path)
        elif permit.is_real:
            yield from ("--ro-bind", path, path)
        elif place.is_dir():
            yield from ("--tmpfs", path) if path != "/" else ()
            closed += [path] if permit is Permit.HIDDEN else []
        elif place.exists():
            yield from ("--ro-bind", os.devnull, path)
    for link, target in view.links.items():
        yield from ("--symlink", target, str(link))
    for path in closed:
        yield from ("--remount-ro", path)


def _wait_for_the_last(told: bytes) -> None:
    """The sandbox's first process ends only when the kernel has killed all the others, a moment after bubblewrap."""
    if first := re.search(rb'"child-pid": (\d+)', told):
        with suppress(OSError, AttributeError), open(os.pidfd_open(int(first[1])), "rb", buffering=0) as process:
            (poll := select.poll()).register(process, select.POLLIN)
            poll.poll(_END_SECONDS * 1000)
