"""The `batch` command."""

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from swarms_tot import errors
from swarms_tot.batch import (
    DEFAULT_IN_FLIGHT,
    NOT_REACHED,
    Finished,
    Output,
    TaskList,
    connected,
    read_rows,
    search_many,
)
from swarms_tot.cli.config import in_flags, leaving_out, read_settings
from swarms_tot.cli.console import Stderr, get_ready, route_logs, users_code
from swarms_tot.cli.flags import Flags
from swarms_tot.cli.tally import FINISHED, Tally
from swarms_tot.config import own_modules
from swarms_tot.errors import SettingsError, TreeOfThoughtsError
from swarms_tot.files import check_writable, open_bytes, shown
from swarms_tot.tree import Budget

MAX_HOPELESS = 20
"""After this many errors in a row that are no fault of their tasks, the rest would only fail too."""
_HOPELESS = tuple(
    f"{kind.__name__}:"
    for kind in (
        errors.AuthenticationError,
        errors.CacheError,
        errors.CallTimeoutError,
        errors.CertificateError,
        errors.RateLimitError,
        errors.TransientError,
        errors.MissingExtraError,
        errors.ModelNotFoundError,
        errors.QuotaError,
        errors.UnreachableError,
    )
)


class TaskFile(NamedTuple):
    name: str
    form: str | None
    encoding: str | None


def batch(
    source: TaskFile,
    path: Path,
    flags: Flags,
    max_in_flight: int | None,
    budget: Budget,
    scheduler: str | None,
    quiet: bool,
) -> int:
    with ExitStack() as stack:
        stack.enter_context(users_code(flags["verbose"]))
        settings = leaving_out(read_settings(flags), path)
        if str(path) == "-" or (path.exists() and not path.is_file()):
            raise SettingsError(f"The output must be a file, so that it can be resumed, and {path} is not one.")
        check_writable(path, source.name, settings.cache)
        tasks = stack.enter_context(closing(_read(source)))
        labels: dict[int, str] = {}

        def to_do() -> Iterator[str]:
            missing = ((label, task) for label, task in tasks if output.outcome(label, task) not in FINISHED)
            for index, (label, task) in enumerate(missing):
                labels[index] = label
                yield task

        executor = stack.enter_context(_cluster(scheduler, settings.verbose)) if scheduler else None
        try:
            slots = DEFAULT_IN_FLIGHT if max_in_flight is None else max_in_flight
            finished = search_many(settings, to_do(), executor=executor, max_in_flight=slots, budget=budget)
        except SettingsError as error:
            raise in_flags(error) from None
        output = stack.enter_context(Output.open(path))
        earlier = Counter(outcome for task in tasks if (outcome := output.outcome(*task)) and outcome in FINISHED)
        if earlier.total() < tasks.count and not scheduler:
            get_ready(settings, Stderr(quiet))
        route_logs(settings)
        tally = Tally(budget, tasks.count, earlier, quiet)
        stack.callback(tally.summarise)
        with tally.shown(), closing(finished):
            _record(finished, labels, output, tally)
    return tally.exit_code


def _read(source: TaskFile) -> TaskList:
    with open_bytes(source.name) as file:
        tasks = TaskList(read_rows(file, shown(source.name), source.form, source.encoding))
    if not tasks.count:
        tasks.close()
        raise SettingsError(f"{shown(source.name)} holds no task.")
    return tasks


def _record(finished: Iterator[Finished], labels: dict[int, str], output: Output, tally: Tally) -> None:
    hopeless = 0
    for index, result in finished:
        label = labels.pop(index)
        if result.error == NOT_REACHED:
            if labels:
                continue
            return  # Nor were any after it.
        tally.add(label, output.write(label, result), result)
        hopeless = hopeless + 1 if (result.error or "").startswith(_HOPELESS) else 0
        if hopeless == MAX_HOPELESS:
            raise TreeOfThoughtsError(f"The batch stopped after {hopeless} failures in a row. {result.error}")


@contextmanager
def _cluster(address: str, verbose: bool) -> Iterator[Any]:
    if not verbose:  # It logs tracebacks for what we tell in a line.
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
        logging.getLogger("distributed.utils").setLevel(logging.CRITICAL)
    with connected(address, own_modules()) as client:
        yield client
