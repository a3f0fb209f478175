"""The `serve` command."""

import asyncio
import os
import socket
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from swarms_tot.cli import codes
from swarms_tot.cli.config import load_environment, read_settings
from swarms_tot.cli.console import Stderr, get_ready, route_logs, users_code
from swarms_tot.cli.flags import Flags
from swarms_tot.engine import Settings
from swarms_tot.errors import SettingsError
from swarms_tot.serving import Endpoint, is_loopback
from swarms_tot.strategies import ALGORITHMS
from swarms_tot.tree import SharedBudget

DEFAULT_CALLS = 100
"""For a request whose settings have no limit on calls."""


def serve(
    host: str, port: int, key: str | None, files: list[Path], max_searches: int, total: SharedBudget, flags: Flags
) -> int:
    load_environment()
    key = (key or os.environ.get("SWARMS_TOT_API_KEY", "")).strip()
    if not (key or is_loopback(host)):
        raise SettingsError(f"On {host}, others could spend your money. Set SWARMS_TOT_API_KEY, or give --api-key.")
    with users_code(flags["verbose"]):
        offered = _offered(files, flags)
    for settings in offered.values():
        settings.check_totals(total.limits)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise SettingsError(f"Cannot listen on {host}: {error.strerror}. --port 0 takes a free port.") from None
    with listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or each reply's body waits 40 ms.
        for name in [file.stem for file in files] or list(offered)[:1]:
            get_ready(offered[name], Stderr(), always=True)
            route_logs(offered[name])
        print(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}", flush=True)
        Stderr().say(f"OpenAI's chat API is under /v1. Models: {', '.join(offered)}. Ctrl-C stops it.", "dim")
        asyncio.run(Endpoint(offered, key, max_searches, total).serve(listener))
    return codes.OK


def _offered(files: list[Path], flags: Flags) -> dict[str, Settings]:
    """Each file under its name, and each method that suits the first file's settings, or else the flags'."""
    named = {file.stem: read_settings(flags | {"config": file}) for file in files}
    if len(named) < len(files):
        raise SettingsError("Two files of settings have one name, so no request could tell them apart. Rename one.")
    first = next(iter(named.values()), None) or read_settings(flags)
    offered = {} if isinstance(first.search_algorithm, str) else {first.strategy.name: first}
    for name in ALGORITHMS:
        with suppress(SettingsError):
            offered.setdefault(name, first.replace(search_algorithm=name))
    offered |= named
    if any(settings.workdir for settings in offered.values()):
        raise SettingsError("A chat's reply is text, and cannot hold a workdir's changes. Use swarms-tot run for that.")
    return {
        name: one if one.limits.calls is not None else one.replace(budget=replace(one.limits, calls=DEFAULT_CALLS))
        for name, one in offered.items()
    }
