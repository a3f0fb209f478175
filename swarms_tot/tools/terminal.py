"""The tool that runs a command in a branch's copy."""

import hashlib
import os
import shlex
import shutil
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Event

from swarms_tot.sandbox import Sandbox, Scratch, ending_of, run, sandbox_from, seconds_from, stoppable
from swarms_tot.text import cut_in_the_middle
from swarms_tot.workdir import Origin, put_settings_above

SECONDS = 120
SHOWN_CHARS = 30_000
KEPT_BYTES = 2_000_000
"""Of each end of an output."""

_TOLD = (
    "Run a shell command at the top of the project, and see its output and any status but 0. Do much in one call: read "
    "several whole files with cat, search with grep -rn, edit, and run tests. You see up to {shown:,} characters. git "
    "works: HEAD is the project before any edits, with no earlier history, and there is no need to commit. Each call "
    "is a new shell with no input, and is stopped after {seconds:g} seconds. Only files under the project outlast it, "
    "and none in /tmp. All that git does not ignore becomes part of your change, so put throwaway files in the folder "
    ".git/scratch.{limits}"
)


def shell(
    *, timeout: float = SECONDS, env: Mapping[str, str] | None = None, sandbox: Sandbox | bool = True
) -> Callable[..., Awaitable[str]]:
    """The tool `run_command(command)`, for a search with a `workdir`. It needs Linux or macOS.

    It runs bash in the branch's copy, with the programs and variables that `checks.command` has. git works there, on a
    repository of the copy's own. Output of over 30,000 characters is cut in the middle, and its first and last 2 MB are
    put in a file that the next command can read. Your secrets are hidden in both.

    Args:
        timeout: Seconds until a command is killed, with all that it started. What it had written is kept.
        env: Variables to add.
        sandbox: A `Sandbox` that allows more, or False to run the model's commands with all of your rights.
    """
    seconds, allowed = seconds_from(timeout, "tools.shell"), sandbox_from(sandbox)
    variables = {"GIT_EDITOR": "true", **{name: str(value) for name, value in (env or {}).items()}}

    async def run_command(command: str, *, workdir: Path) -> str:
        return await stoppable(partial(_run, command, Path(workdir).resolve(), allowed, seconds, variables))

    limits = " There is no network, so nothing can be installed." if allowed and not allowed.network else ""
    run_command.__doc__ = _TOLD.format(shown=SHOWN_CHARS, seconds=seconds, limits=limits)
    vars(run_command).update(needs_workdir=True, is_shell=True)
    return run_command


def _run(
    command: str, root: Path, sandbox: Sandbox | None, seconds: float, env: Mapping[str, str], cancelled: Event
) -> str:
    # By standard input, since an argument cannot hold a long file's text.
    origin, words = Origin.of(root), [shutil.which("bash") or "/bin/sh", "-c", 'eval "$(cat)"']
    with Scratch(cancelled, KEPT_BYTES) as scratch:
        if (above := put_settings_above(root, origin.folder, scratch.stop_if_cancelled)) and sandbox:
            sandbox = replace(sandbox, read=(*sandbox.read, above[-1]))
            env = {"PYTEST_ADDOPTS": f"-o cache_dir={shlex.quote(str(scratch.path))}/tmp/cache", **env}  # Not up there.
        shell = partial(run, words, root, origin, scratch, sandbox=sandbox, timeout=seconds, env=env)
        ending = shell(stdin=command.encode(errors="replace"), named=origin.named)
    output = ending.output.replace(str(scratch.path), "/tmp").replace("\0", "\\0")
    notes = [] if ending.status == 0 else [f"[It {ending_of(ending, seconds)}.]"]
    if len(output) > SHOWN_CHARS:
        notes.append(_saved(output, root))
    return "\n".join(filter(None, [cut_in_the_middle(output, SHOWN_CHARS).removesuffix("\n"), *notes]))


def _saved(output: str, root: Path) -> str:
    """The model's code may have left links in the copy, so none is followed."""
    data = output.encode(errors="replace")
    name = f"output-{hashlib.sha256(data).hexdigest()[:8]}.txt"
    try:
        folder = os.open(root / ".git", os.O_DIRECTORY | os.O_NOFOLLOW)
    except OSError:
        return "[To read the rest, send the output to a file.]"
    with suppress(OSError), open(name, "xb", opener=partial(os.open, mode=0o600, dir_fd=folder)) as file:
        file.write(data)
    os.close(folder)
    return f"[The whole output, {len(output.splitlines()):,} lines, is in .git/{name} for grep or sed -n to read.]"
