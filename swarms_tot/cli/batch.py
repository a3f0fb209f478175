"""The `batch` command."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from swarms_tot.batch import DEFAULT_IN_FLIGHT, Batch, Entry, Resumable, TaskFile, connected
from swarms_tot.cli.config import in_flags, leaving_out, read_settings
from swarms_tot.cli.console import Stderr, get_ready, route_logs, users_code
from swarms_tot.cli.flags import Flags
from swarms_tot.cli.tally import Tally
from swarms_tot.config import own_modules
from swarms_tot.errors import SettingsError
from swarms_tot.files import check_writable
from swarms_tot.tree import Budget


def batch(
    source: TaskFile,
    path: Path,
    flags: Flags,
    max_in_flight: int | None,
    budget: Budget,
    scheduler: str | None,
    quiet: bool,
    redo: bool = False,
) -> int:
    with ExitStack() as stack:
        stack.enter_context(users_code(flags["verbose"]))
        settings = leaving_out(read_settings(flags), path, Path(source.name))  # It may hold the answers.
        if str(path) == "-" or (path.exists() and not path.is_file()):
            raise SettingsError(f"The output must be a file, so that it can be resumed, and {path} is not one.")
        check_writable(path, source.name, settings.cache)
        tasks = stack.enter_context(closing(source.read()))
        executor = stack.enter_context(cluster(scheduler, settings.verbose)) if scheduler else None
        try:
            shared = Batch(settings, executor, DEFAULT_IN_FLIGHT if max_in_flight is None else max_in_flight, budget)
        except SettingsError as error:
            raise in_flags(error) from None

        def entries() -> Iterator[Entry]:
            return (Entry(row.task, row.id, row=row) for row in tasks.rows())

        output = stack.enter_context(Resumable.open(path, shared, redo=redo))
        earlier = output.earlier(entries())
        tally = Tally(budget, tasks.count, earlier, quiet)
        tally.warn_of_changes()
        if earlier.outcomes.total() + earlier.others.total() < tasks.count and not scheduler:
            timed = settings if budget.seconds is None else settings.model_copy(update={"budget": budget})
            get_ready(timed, Stderr(quiet))
        route_logs(settings)
        stack.callback(tally.summarise)
        with tally.shown():
            output.run(entries(), tally.add, tally.pay)
    return tally.exit_code


@contextmanager
def cluster(address: str, verbose: bool) -> Iterator[Any]:
    if not verbose:  # It logs tracebacks for what we tell in a line.
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
        logging.getLogger("distributed.utils").setLevel(logging.CRITICAL)
    with connected(address, own_modules()) as client:
        yield client
