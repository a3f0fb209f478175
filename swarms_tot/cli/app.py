"""The commands and their flags. Each imports the module that does its work only when it runs."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from swarms_tot.cli.flags import BatchFlags, Quiet, with_batch_flags, with_check_flags, with_search_flags

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # Rich's help takes longer to draw than all else takes to load.
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog="Exit codes: 0 solved, 1 unsolved, 2 error, 130 interrupted.",
)

Json = Annotated[bool, Option("--json", help="Print the whole result as JSON, in place of the answer.")]
Html = Annotated[Path | None, Option(metavar="FILE", help="Save the tree as a web page.")]
Label = Annotated[str | None, Option("--id", metavar="ID", help="Which result of a batch.")]
Line = Annotated[int | None, Option(metavar="N", min=1, help="The same by its line.")]
Tasks = Annotated[str, Argument(metavar="FILE", help="Text, JSON, CSV, TSV, .xlsx or Parquet; - for standard input.")]


def _tell_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"swarms-tot {version('swarms-tot')}")
        raise typer.Exit


def _tell_help(ctx: typer.Context, asked: bool) -> None:
    if asked:
        print(ctx.get_help())
        raise typer.Exit


# Typer's own help option would import pydantic on the way to a command's help, and so double its time.
@app.callback(add_help_option=False)
def _options(
    version: Annotated[bool, Option("--version", callback=_tell_version, help="Show the version.")] = False,
    usage: Annotated[bool, Option("--help", "-h", callback=_tell_help, help="Show this message.")] = False,
) -> None:
    """Tree of Thoughts: right answers for the fewest calls, checked by code, within a budget."""


@app.command()
def demo(
    words: Annotated[list[str] | None, Argument(metavar="WORD...", help="Your own, one for each sentence.")] = None,
    model: Annotated[str | None, Option("--model", "-m", metavar="NAME", help="In place of the embedded one.")] = None,
    base_url: Annotated[str | None, Option(metavar="URL", help="The address of that model's server.")] = None,
    as_json: Json = False,
    html: Html = None,
    quiet: Quiet = False,
) -> int:
    """Watch a search on a small embedded model, with no key.

    It writes a story of six sentences, and code checks that each holds its given word.
    """
    from swarms_tot.cli import run

    return run.demo(words or [], model, base_url, run.Showing(as_json, html, quiet))


@app.command()
@with_search_flags
def run(
    task: Annotated[str | None, Argument(metavar="TASK", help="By default it is read from standard input.")] = None,
    as_json: Json = False,
    html: Html = None,
    checkpoint: Annotated[Path | None, Option(metavar="FILE", help="Save the search here, or resume it.")] = None,
    image: Annotated[list[str] | None, Option(metavar="FILE", help="Once for each image, or its URL.")] = None,
    start: Annotated[Path | None, Option(metavar="FILE", help="Your own draft, for refine to begin from.")] = None,
    apply: Annotated[bool, Option("--apply", help="Write a solution's changes to the workdir.")] = False,
    require_verified: Annotated[
        bool, Option("--require-verified", help="Exit with 0, and apply, only if your own check proved the work.")
    ] = False,
    review: Annotated[bool, Option("--review", help="Be asked about doubtful steps.")] = False,
    quiet: Quiet = False,
    **flags: Any,
) -> int:
    """Search one task, and print the answer.

    Keys come from the environment, or from a .env file in the working directory.
    """
    from swarms_tot.cli import run

    showing = run.Showing(as_json, html, quiet)
    return run.run(task, flags, showing, checkpoint, image or [], review, start, apply, require_verified)


@app.command()
@with_search_flags
@with_batch_flags
def batch(
    file: Tasks,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="A .csv, .xlsx or .jsonl. It is resumed.")],
    **flags: Any,
) -> int:
    """Search every task in a file.

    Run again, it does only what is missing, failed or was cut short.
    """
    from swarms_tot.cli import batch

    return batch.batch(file, output, BatchFlags.take(flags), flags)


@app.command("eval")
@with_search_flags
@with_batch_flags
def evaluate(
    file: Tasks,
    output: Annotated[Path, Option("--output", "-o", metavar="FOLDER", help="For the report. It is resumed.")],
    method: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Only these of one_call, consensus, best_first, check_and_retry, refine, auto."),
    ] = None,
    config: Annotated[
        list[Path] | None,
        Option("--config", "-c", metavar="FILE", help="A method of your own. Repeat it for each. It overrides flags."),
    ] = None,
    mark: Annotated[
        str, Option(metavar="NAME", help="What is right: same_answer, same_text, same_math, or your module:name.")
    ] = "same_answer",
    limit: Annotated[int | None, Option(metavar="N", min=1, help="Take only the first tasks.")] = None,
    **flags: Any,
) -> int:
    """Compare methods on labelled tasks, and say whether a search pays.

    It prints a table, and writes a page, the figures, and the settings of the method to use.
    """
    from swarms_tot.cli import evaluate

    return evaluate.evaluate(file, output, BatchFlags.take(flags), flags, method or None, config or [], mark, limit)


@app.command()
@with_search_flags
def serve(
    host: Annotated[str, Option(metavar="ADDRESS", help="Any but loopback needs a key.")] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes a free one.")] = 8000,
    api_key: Annotated[
        str | None, Option(metavar="KEY", help="What clients must send. Or set SWARMS_TOT_API_KEY.")
    ] = None,
    config: Annotated[
        list[Path] | None,
        Option("--config", "-c", metavar="FILE", help="Settings to offer under the file's name. Repeat it for each."),
    ] = None,
    max_searches: Annotated[int, Option(metavar="N", min=1, help="The most at once. Others wait.")] = 64,
    total_calls: Annotated[int | None, Option(metavar="N", help="A budget for all requests together.")] = None,
    total_tokens: Annotated[int | None, Option(metavar="N", help="The same in tokens.")] = None,
    total_usd: Annotated[float | None, Option(metavar="DOLLARS", help="The same in money.")] = None,
    **flags: Any,
) -> int:
    """Answer OpenAI's chat API, with a search for each request.

    It prints its address. A request's model names a method, such as consensus, or a file of settings.
    """
    from swarms_tot.cli import serve
    from swarms_tot.tree import SharedBudget

    total = SharedBudget(total_calls, total_tokens, total_usd)
    return serve.serve(host, port, api_key, config or [], max_searches, total, flags)


@app.command()
def view(
    result: Annotated[str, Argument(metavar="RESULT", help="From run --json or from batch; - for standard input.")],
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Or standard output.")] = None,
    label: Label = None,
    line: Line = None,
    mermaid: Annotated[bool, Option("--mermaid", help="A Mermaid chart, as for an output named *.mmd.")] = False,
) -> int:
    """Draw a saved result as a web page or a Mermaid chart."""
    from swarms_tot.cli import view

    return view.view(result, output, label, line, mermaid)


@app.command()
@with_check_flags
def apply(
    result: Annotated[str, Argument(metavar="RESULT", help="A file from run or batch; - for standard input.")],
    workdir: Annotated[Path | None, Option(metavar="FOLDER", help="Needed unless the search's is in this one.")] = None,
    label: Label = None,
    line: Line = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the diff, and write nothing.")] = False,
    unsolved: Annotated[bool, Option("--unsolved", help="Even if the search found no solution.")] = False,
    **flags: Any,
) -> int:
    """Write the changes of a saved result to its folder: all of them, or none.

    Given a check, it first runs that on a copy of the folder as it now stands, with the changes.
    """
    from swarms_tot.cli import apply

    return apply.apply(result, workdir, label, line, dry_run, unsolved, flags)


@app.command()
def learn(
    results: Annotated[list[Path], Argument(metavar="RESULTS...", help="The output of one or more batches.")],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="Where to save the critic.")],
) -> int:
    """Train a critic on finished searches, for --critic."""
    from swarms_tot.cli import learn

    return learn.learn(results, output)
