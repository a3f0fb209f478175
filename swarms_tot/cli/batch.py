"""The `batch` command, and the parts of it that `eval` uses too."""

import logging
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from pathlib import Path
from typing import Any

from swarms_tot import legacy
from swarms_tot.batch import DEFAULT_IN_FLIGHT, Batch, Fields, FileBatch, TaskFile, connected
from swarms_tot.cli.config import read_settings, without_outputs
from swarms_tot.cli.console import Stderr, get_ready, route_logs, users_code
from swarms_tot.cli.flags import BatchFlags, Flags
from swarms_tot.cli.tally import Tally
from swarms_tot.config import own_modules


def batch(file: str, path: Path, shared: BatchFlags, flags: Flags) -> int:
    budget = shared.budget
    with ExitStack() as stack:
        stack.enter_context(users_code(flags["verbose"]))
        refines = not legacy.ran_bfs(f"{path}.unfinished", "batch checkpoint")
        settings = without_outputs(read_settings(flags, refines), path, Path(file))  # It may hold the answers.
        files = stack.enter_context(closing(FileBatch(settings, task_file(file, shared), path)))
        tasks, console = files.tasks, Stderr(shared.quiet)
        executor = stack.enter_context(cluster(shared.scheduler, settings.verbose))
        searches = Batch(settings, executor, most_in_flight(shared), budget)
        console.say(tasks.preview())
        stack.callback(_tell_of_edits, files)
        output = stack.enter_context(files.opened(searches, shared.redo))
        earlier = output.earlier(files.entries())
        tally = Tally(budget, tasks.count, earlier, shared.quiet)
        tally.warn_of_changes()
        if earlier.outcomes.total() + earlier.others.total() < tasks.count and not shared.scheduler:
            timed = settings if budget.seconds is None else settings.model_copy(update={"budget": budget})
            get_ready(timed, console)
        route_logs(settings)
        stack.callback(tally.summarise)
        with tally.shown():
            output.run(files.entries(), tally.add, tally.pay)
    return tally.exit_code


def _tell_of_edits(files: FileBatch) -> None:
    if files.table and files.table.edited_copy:
        Stderr().say(f"The table had been changed. That version is kept as {files.table.edited_copy}.", "yellow")


def task_file(file: str, shared: BatchFlags) -> TaskFile:
    fields = Fields.of(shared.task_field, shared.id_field, shared.expected_field, shared.template)
    return TaskFile(file, shared.form and shared.form.value, shared.encoding, fields)


def most_in_flight(shared: BatchFlags) -> int:
    return DEFAULT_IN_FLIGHT if shared.max_in_flight is None else shared.max_in_flight


def cluster(address: str | None, verbose: bool) -> AbstractContextManager[Any]:
    """The executor, which is None with no address."""
    if not address:
        return nullcontext()
    if not verbose:  # It logs tracebacks for what we tell in a line.
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
        logging.getLogger("distributed.utils").setLevel(logging.CRITICAL)
    return connected(address, own_modules())
