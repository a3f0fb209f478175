"""The `run` and `demo` commands."""

import json
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from swarms_tot import legacy
from swarms_tot.cli import codes
from swarms_tot.cli.apply import print_diff, write_changes
from swarms_tot.cli.config import read_settings, without_outputs
from swarms_tot.cli.console import Stderr, get_ready, route_logs, users_code
from swarms_tot.cli.flags import Flags
from swarms_tot.engine import Search, Settings
from swarms_tot.errors import SettingsError
from swarms_tot.files import check_writable, read_text
from swarms_tot.models.local import DEMO_MODEL
from swarms_tot.result import TreeOfThoughtsResult
from swarms_tot.tasks import story
from swarms_tot.terminal import LiveTree, TerminalReviewer
from swarms_tot.text import printable
from swarms_tot.threads import run_sync

HOW_TO_APPLY = "To keep these changes, give the diff above to git apply. --apply writes them at once."


@dataclass(frozen=True)
class Showing:
    as_json: bool
    html: Path | None
    quiet: bool


def demo(given: list[str], model: str | None, base_url: str | None, showing: Showing) -> int:
    words = " ".join(given).replace(",", " ").split() or story.WORDS
    if base_url and not model:
        raise SettingsError("--base-url needs --model, to say which of that server's models to use.")
    settings = read_settings({"model": model or DEMO_MODEL, "base_url": base_url}, **story.settings(words))
    if showing.html:
        check_writable(showing.html)
    return codes.OK if _search(settings, story.task(words), showing, LiveTree(Stderr())).solved else codes.UNSOLVED


def run(
    task: str | None,
    flags: Flags,
    showing: Showing,
    checkpoint: Path | None,
    images: list[str],
    review: bool,
    start: Path | None,
    apply: bool,
    require_verified: bool,
) -> int:
    if task is None and (sys.stdin is None or sys.stdin.isatty()):
        raise SettingsError('Give a task: swarms-tot run "TASK", or on standard input.')
    if task is None or task == "-":
        if review:
            raise SettingsError("--review reads your scores from standard input, so give the task as an argument.")
        task = read_text("-").strip()
    with users_code(flags["verbose"]):
        refines = not (checkpoint and legacy.ran_bfs(checkpoint, "checkpoint"))
        settings = without_outputs(read_settings(flags, refines), showing.html)
    if apply and not settings.workdir:
        raise SettingsError("--apply writes a search's changes to its folder. Name that with --workdir.")
    if require_verified and not settings.context.checks:
        raise SettingsError("--require-verified needs a check. Give --check-command, --check-answer or --verifier.")
    view = LiveTree(Stderr())
    if review:
        settings = settings.replace(review=TerminalReviewer(view, read=_keyboard()))
    if showing.html:
        check_writable(showing.html, checkpoint, settings.cache, flags["config"], start, *images)
    draft = read_text(str(start)) if start else None
    result = _search(settings, task, showing, view, checkpoint, imgs=images, start=draft)
    done = result.verified if require_verified else result.solved
    if apply and done:
        return write_changes(result, None, settings, showing.quiet)
    if settings.workdir:
        _leave_unchanged(result, showing, done)
    return codes.OK if done else codes.UNSOLVED


def _search(
    settings: Settings, task: str, showing: Showing, view: LiveTree, checkpoint: Path | None = None, **given: Any
) -> TreeOfThoughtsResult:
    """Search, and print the result. `given` is what goes with the task."""
    # Off a terminal, the log tells all that the view would.
    unseen = showing.quiet or (settings.verbose and not view.console.is_interactive)
    listeners = [] if unseen else [view]
    Search(settings, task, **given)  # Bad input is refused before any download.
    get_ready(settings, Stderr(showing.quiet))
    route_logs(settings)
    search = Search(settings, task, checkpoint=checkpoint, listeners=listeners, **given)
    try:
        with users_code(settings.verbose):
            result = run_sync(search.run())
    except BaseException:
        if search.result and search.result.root.children:  # What was paid for is kept.
            _deliver(search.result, showing, whole=False)
        raise
    _deliver(result, showing, whole=True)
    return result


def _leave_unchanged(result: TreeOfThoughtsResult, showing: Showing, done: bool) -> None:
    if showing.quiet:
        return
    told = [] if done else ["The solution is not verified." if result.solved else "The search found no solution."]
    if result.changed_files:
        told.append("swarms-tot apply writes the changes in this JSON." if showing.as_json else HOW_TO_APPLY)
    elif result.solved:
        told.append("The solution changes no file.")
    Stderr().say(" ".join(["Your folder is unchanged.", *told]))


def _deliver(result: TreeOfThoughtsResult, showing: Showing, whole: bool) -> None:
    """Each of the two is tried even if the other fails."""
    try:
        if showing.as_json:
            print(json.dumps(result.to_dict()), flush=True)
        elif diff := result.diff:
            # git would take a diff in the summary for a part of the real one.
            print(re.sub(r"(?m)^(?=diff --git|--- |@@ -)", " ", printable(result.answer)), end="\n\n")
            print_diff(diff)
        elif whole:
            print(printable(f"{result.answer}\n"), end="", flush=True)
    finally:
        if showing.html:
            showing.html.write_text(result.to_html(), encoding="utf-8")


def _keyboard() -> Callable[[], str]:
    """Reads past `sys.stdin`, whose lock a waiting thread would hold when Ctrl-C ends the process."""
    buffer = sys.stdin.buffer
    keys = getattr(buffer, "raw", buffer)

    def read() -> str:
        if not (line := keys.readline()):
            raise EOFError
        return line.decode(errors="replace")

    return read
