"""A coding agent of the user's, as the writer of whole attempts."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from pathlib import Path
from threading import Event

from swarms_tot.errors import SettingsError
from swarms_tot.roles import prompts
from swarms_tot.sandbox import Scratch, ending_of, relocated, relocated_in_line, run, seconds_from, stoppable
from swarms_tot.text import cut_in_the_middle, one_line
from swarms_tot.tree import Steps, Thought, ToolCall
from swarms_tot.workdir import Origin, put_settings_above
from swarms_tot.workdir.branch import Edit

MAX_SUMMARY_CHARS = 8000
MAX_OUTPUT_CHARS = 100_000
"""Of what is kept for people to read."""
_CANNOT_START = (126, 127)
"""The statuses by which a shell says so."""


@dataclass(frozen=True)
class CommandAgent:
    """A `generator` that is a program, such as a coding agent. Each run is one attempt, in a copy of the `workdir`.

    It has your own rights and environment, and no sandbox. The task and any feedback go to its standard input. Its
    output is the summary, cut in the middle to 8,000 characters, and its change is checked like any other. A status
    other than 0, or an overrun, fails the attempt and drops its edits. No process that it started outlives it.

    What it spends is not known, so `cost_usd` is None and a budget of dollars is refused. A run counts as one call.
    """

    command: str | Sequence[str | os.PathLike[str]]
    """A line for `/bin/sh`, or a list of words."""
    _: KW_ONLY
    timeout: float = 1800
    """Seconds for one attempt."""

    def __post_init__(self) -> None:
        seconds_from(self.timeout, "CommandAgent")
        try:
            if not isinstance(self.command, str):
                object.__setattr__(self, "command", tuple(map(os.fspath, self.command)))
            is_given = bool(self._words[0])
        except (TypeError, ValueError, IndexError):
            is_given = False
        if not is_given:
            raise SettingsError('CommandAgent takes a line with closed quotes, such as "my-agent --yes", or its words.')

    @property
    def _words(self) -> list[str]:
        return shlex.split(self.command) if isinstance(self.command, str) else list(map(str, self.command))

    async def __call__(self, task: str, steps: Steps, workdir: Path) -> Thought:
        """Make one attempt in this folder."""
        told = prompts.for_a_program(task, steps.feedback) if steps else task
        return await stoppable(partial(self._run, told, Path(workdir).resolve()))

    def _run(self, told: str, root: Path, cancelled: Event) -> Thought:
        origin = Origin.of(root)
        if isinstance(line := self.command, str):
            line = relocated_in_line(line, origin.folder, root, full_paths=False)
        else:
            line = shlex.join(relocated(w, origin.folder, root) if w.startswith("../") else w for w in self._words)
        with Scratch(cancelled) as scratch:
            put_settings_above(root, origin.folder, scratch.stop_if_cancelled)
            words, stdin = ["/bin/sh", "-c", line], told.encode(errors="replace")
            ending = run(
                words, root, origin, scratch, sandbox=None, timeout=self.timeout, stdin=stdin, inherit_env=True
            )
        output = ending.output.replace(f"{root}/", "").strip()
        said = cut_in_the_middle(output, MAX_SUMMARY_CHARS)
        ran = ToolCall("CommandAgent", {}, cut_in_the_middle(output, MAX_OUTPUT_CHARS), ending.status != 0, True)
        if ending.status == 0:
            return Thought(said or prompts.NO_OUTPUT, True, None, (ran,))
        last = one_line(said[-300:], 300)
        if ending.status in _CANNOT_START:
            raise SettingsError(f"The agent cannot be started ({last}). Install it, or give its full path.")
        fault = f"The agent {ending_of(ending, self.timeout)}, so its edits were dropped"
        return Edit(said or prompts.NO_OUTPUT, True, None, (ran,), fault=f"{fault}: {last}" if last else f"{fault}.")
