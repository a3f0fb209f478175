"""The `eval` command."""

from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from swarms_tot.cli import codes
from swarms_tot.cli.batch import cluster, most_in_flight, task_file
from swarms_tot.cli.config import given_in, load_environment, without_outputs
from swarms_tot.cli.console import Stderr, get_ready, route_logs, users_code
from swarms_tot.cli.flags import BatchFlags, Flags
from swarms_tot.cli.tally import Tally
from swarms_tot.config import Source, keep_importable
from swarms_tot.evaluation import Comparison, marker_for, methods_from
from swarms_tot.text import count, one_line, printable


def evaluate(
    file: str,
    folder: Path,
    shared: BatchFlags,
    flags: Flags,
    names: list[str] | None,
    configs: list[Path],
    mark: str,
    limit: int | None,
) -> int:
    budget, quiet = shared.budget, shared.quiet
    console = Stderr(quiet)
    with ExitStack() as stack:
        stack.enter_context(users_code(flags["verbose"]))
        load_environment()
        methods, notes = methods_from(Source(given_in(flags), Path.cwd()), names, configs)
        methods = {name: replace(one, settings=without_outputs(one.settings)) for name, one in methods.items()}
        marker = marker_for(mark)
        keep_importable()
        source = task_file(file, shared)
        source = source._replace(fields=Comparison.fields(source.fields, methods, marker))
        with closing(source.read(limit)) as tasks:
            comparison = Comparison(methods, tasks, marker, folder, file)
            preview = tasks.preview()
        executor = stack.enter_context(cluster(shared.scheduler, bool(flags["verbose"])))
        stack.enter_context(comparison.opened(executor, most_in_flight(shared), budget, shared.redo))
        console.say(f"{count(tasks.count, 'task')}, by {', '.join(methods)}. {comparison.most_spent(budget)}")
        console.say(preview)
        if comparison.first.expected:
            console.say(f"It expects: {one_line(comparison.first.expected, 200)}")
        searches = tasks.count * len(methods)
        for number, settings in enumerate(comparison.settings.values()):
            if comparison.earlier.outcomes.total() < searches and not shared.scheduler:
                get_ready(settings, Stderr(quiet or number > 0))
            route_logs(settings)
        if not shared.scheduler:
            comparison.prepare()
        tally = Tally(budget, searches, comparison.earlier, quiet)
        try:
            with tally.shown():
                comparison.run(tally.add, tally.pay)
        except KeyboardInterrupt:
            console.say("Run the command again to go on. It keeps what is done, and then writes the report.", "yellow")
            raise
        finally:
            tally.tell_spending()
        evaluation = comparison.evaluation(notes)
        written = comparison.write(evaluation)
    print(printable(str(evaluation)))
    console.say(f"Wrote {', '.join(map(str, written))}.")
    if any(one.errors for one in evaluation.figures.values()):
        return codes.ERROR
    return codes.OK if len(evaluation.compared) == tasks.count else codes.UNSOLVED
