"""The sandbox of macOS. It has no mounts, so what Linux would throw away is refused, and loopback is the machine's."""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from swarms_tot.errors import SettingsError
from swarms_tot.sandbox.policy import Permit
from swarms_tot.sandbox.process import Ending, Scratch
from swarms_tot.sandbox.view import FileView
from swarms_tot.text import one_line

PROGRAM = "/usr/bin/sandbox-exec"
_BASE = """
(version 1)
(deny default)
(allow process-fork process-exec sysctl-read file-read-metadata file-map-executable ipc-posix-sem ipc-posix-shm)
(allow pseudo-tty)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/") (subpath "/dev"))
(allow file-write-data file-ioctl (regex #"^/dev/(null|zero|ptmx|dtracehelper|fd/[0-9]+)$"))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
"""
_NETWORK = """
(allow network* system-socket)
(allow mach-lookup (global-name-regex #"^com[.]apple[.](trustd|networkd|dnssd|SecurityServer|SystemConfiguration)"))
"""


@cache
def require() -> None:
    with Scratch() as scratch:
        ending = scratch.spawn([PROGRAM, "-p", _BASE + "(allow file-read*)", "/usr/bin/true"], Path("/"), {}, b"", 60)
    if ending.status != 0:
        raise SettingsError(
            f"A model's code runs in a sandbox, and none can be made here ({one_line(ending.output, 200)}). "
            "To run it with all of your rights, give --no-sandbox, or sandbox=False in Python."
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
    return scratch.spawn([PROGRAM, "-p", profile(view, network), *words], cwd, env, stdin, timeout)


def profile(view: FileView, network: bool) -> str:
    """The last line that matches wins, so deeper paths come later."""
    lines = [_BASE, _NETWORK if network else ""]
    for place, permit in sorted(view.rules.items()):
        under = f"(subpath {json.dumps(str(place), ensure_ascii=False)})"
        lines.append(f"({'allow' if permit.is_real else 'deny'} file-read-data {under})")
        lines.append(f"({'allow' if permit is Permit.WRITE else 'deny'} file-write* {under})")
        if permit is Permit.WRITE:  # For sockets that are files.
            lines.append(f"(allow network-bind network-outbound file-read* {under})")
    return "\n".join(lines)
