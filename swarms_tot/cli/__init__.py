"""The `swarms-tot` command. What only a running command needs is imported there, so that help comes at once."""

import io
import os
import sys
import traceback
from collections.abc import Sequence

import typer

from swarms_tot.cli.app import app
from swarms_tot.cli.codes import ERROR, INTERRUPTED
from swarms_tot.errors import SettingsError, TreeOfThoughtsError
from swarms_tot.text import one_line

__all__ = ["main"]

# Typer has click's classes in some versions and copies of its own in others, and exports this one in none.
_UsageError: type[Exception] = next(kind for kind in typer.BadParameter.__mro__ if kind.__name__ == "UsageError")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and give its exit code."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        # Windows would have a task such as "2 * 3" expanded as a pattern of file names.
        code = app(list(arguments) or ["--help"], "swarms-tot", standalone_mode=False, windows_expand_args=False)
        sys.stdout.flush()
        return int(code or 0)
    except (KeyboardInterrupt, typer.Abort):
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or the flush at exit fails too.
        return ERROR
    except _UsageError as error:
        path = getattr(getattr(error, "ctx", None), "command_path", "swarms-tot")
        return _complain(f"{error.format_message().rstrip('.')}. See {path} --help.".replace("?.", "?"))  # type: ignore[attr-defined]
    except SettingsError as error:
        return _complain(_in_flags(str(error)))
    except TreeOfThoughtsError as error:
        return _complain(str(error))
    except OSError as error:
        return _complain(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except Exception:
        traceback.print_exc()  # A fault of ours. Python's own exit code would read as "unsolved".
        return ERROR


def _in_flags(message: str) -> str:
    """The same complaint, with a flag as the fix where the library's is Python."""
    before, python, _ = message.replace("llm_base_url in agent_kwargs", "--base-url").partition("model=ModelSpec(")
    return f"{before}--price 2.50 10.00" if python else before


def _complain(message: str) -> int:
    print(f"Error: {one_line(message, 1000)}", file=sys.stderr)
    return ERROR
