"""Standard error, where all but a command's result goes."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console

from swarms_tot.engine import Settings
from swarms_tot.errors import CallbackError
from swarms_tot.models.local import LocalModel
from swarms_tot.terminal import plain
from swarms_tot.text import printable
from swarms_tot.threads import run_sync


class Stderr(Console):
    def __init__(self, quiet: bool = False) -> None:
        super().__init__(stderr=True, quiet=quiet, highlight=False)

    def say(self, text: str, style: str = "") -> None:
        self.print(plain(self, text, style), soft_wrap=True)


class _Diverted:
    """Writes to whatever standard error now is, which above a live view is the view's own stream."""

    def __getattr__(self, name: str) -> object:
        return getattr(sys.stderr, name)


@contextmanager
def users_code(verbose: bool | None) -> Iterator[None]:
    """While it may run, what it prints stays out of the pipe. With `verbose`, its traceback is shown."""
    stdout, sys.stdout = sys.stdout, _Diverted()
    try:
        yield
    except CallbackError as error:
        if verbose and error.__cause__:
            sys.stderr.write(printable("".join(traceback.format_exception(error.__cause__))))
        raise
    finally:
        sys.stdout = stdout


def get_ready(settings: Settings, console: Stderr, always: bool = False) -> None:
    """Do the slow set-up now, so that a download's bar has the terminal to itself and no budget times it."""
    models = {route.models[0].name: route.models[0] for route in settings.routes().values()}
    for name, model in models.items():
        if isinstance(model, LocalModel):
            console.say(f"Loading {name}. Its first use may download it.", "dim")
        if always or isinstance(model, LocalModel) or settings.limits.seconds is not None:
            run_sync(model.prepare())


def route_logs(settings: Settings) -> None:
    if settings.verbose:
        from loguru import logger

        logger.remove()
        logger.add(
            lambda line: print(line, end="", file=sys.stderr), format="{time:HH:mm:ss} {message}", diagnose=False
        )
