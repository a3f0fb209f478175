"""The `eval` command."""

from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from swarms_tot.batch import DEFAULT_IN_FLIGHT, TaskFile
from swarms_tot.cli import codes
from swarms_tot.cli.batch import cluster
from swarms_tot.cli.config import given_in, in_flags, leaving_out, load_environment
from swarms_tot.cli.console import Stderr, get_ready, route_logs, users_code
from swarms_tot.cli.flags import Flags
from swarms_tot.cli.tally import Tally
from swarms_tot.config import Source, keep_importable
from swarms_tot.errors import SettingsError
from swarms_tot.evaluation import Contest, marker_for, methods_from
from swarms_tot.terminal import count
from swarms_tot.text import printable
from swarms_tot.tree import Budget


class Comparison(NamedTuple):
    """What to compare, and how to mark it."""

    methods: list[str] | None
    configs: list[Path]
    mark: str
    limit: int | None


def evaluate(
    source: TaskFile,
    folder: Path,
    flags: Flags,
    asked: Comparison,
    max_in_flight: int | None,
    budget: Budget,
    scheduler: str | None,
    quiet: bool,
    redo: bool,
) -> int:
    console = Stderr(quiet)
    with ExitStack() as stack:
        stack.enter_context(users_code(flags["verbose"]))
        load_environment()
        try:
            methods, notes = methods_from(Source(given_in(flags), Path.cwd()), asked.methods, asked.configs)
            methods = {name: replace(one, settings=leaving_out(one.settings)) for name, one in methods.items()}
            marker = marker_for(asked.mark)
            keep_importable()
            with closing(source.read(asked.limit)) as tasks:
                contest = Contest(methods, list(tasks.rows()), marker, folder, source.name)
            executor = stack.enter_context(cluster(scheduler, bool(flags["verbose"]))) if scheduler else None
            slots = DEFAULT_IN_FLIGHT if max_in_flight is None else max_in_flight
            stack.enter_context(contest.opened(executor, slots, budget, redo))
        except SettingsError as error:
            raise in_flags(error) from None
        console.say(f"{count(tasks.count, 'task')}, by {', '.join(methods)}. {contest.most(budget)}")
        searches = tasks.count * len(methods)
        for number, settings in enumerate(contest.settings.values()):
            if contest.earlier.outcomes.total() < searches and not scheduler:
                get_ready(settings, Stderr(quiet or number > 0))
            route_logs(settings)
        if not scheduler:
            contest.prepare()
        tally = Tally(budget, searches, contest.earlier, quiet)
        try:
            with tally.shown():
                contest.run(tally.add, tally.pay)
        except KeyboardInterrupt:
            console.say("Run the command again to go on. It keeps what is done, and then writes the report.", "yellow")
            raise
        finally:
            tally.tell_spending()
        evaluation = contest.evaluation(notes)
        written = contest.write(evaluation)
    print(printable(str(evaluation)))
    console.say(f"Wrote {', '.join(map(str, written))}.")
    if any(one.errors for one in evaluation.figures.values()):
        return codes.ERROR
    return codes.OK if len(evaluation.compared) == tasks.count else codes.UNSOLVED
