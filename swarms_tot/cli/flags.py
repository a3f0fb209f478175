"""The flags that several commands share."""

import inspect
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Self

from typer import Option

from swarms_tot.settings import ABOUT, SHORTHANDS, About, Declared, Flag
from swarms_tot.tree import Budget

Flags = dict[str, Any]
"""Those of a search. Each has its setting's name, and is None unless it is given."""
Command = Callable[..., int]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Show no progress.")]

_CONFIG = About("Settings from a TOML or YAML file. Flags override it.", Flag(Path, "FILE", "-c"))


class Format(StrEnum):
    text = "text"
    json = "json"
    jsonl = "jsonl"
    csv = "csv"
    tsv = "tsv"
    xlsx = "xlsx"
    parquet = "parquet"


@dataclass(frozen=True)
class BatchFlags:
    """Those of `batch` and `eval`."""

    template: Annotated[
        str | None, Option(metavar="TEXT", help='How a row becomes a task, such as "{subject}: {body}".')
    ] = None
    task_field: Annotated[
        list[str] | None, Option(metavar="NAME", help="Send only this field. Repeat the flag for each.")
    ] = None
    id_field: Annotated[str | None, Option(metavar="NAME", help="By default id, if there is one.")] = None
    expected_field: Annotated[str | None, Option(metavar="NAME", help="The right answer, which no search sees.")] = None
    form: Annotated[Format | None, Option("--format", help="By default the file's ending tells.")] = None
    encoding: Annotated[str | None, Option(metavar="NAME", help="If the file is not in UTF-8 or UTF-16.")] = None
    max_in_flight: Annotated[int | None, Option(metavar="N", help="The most requests at once, in all (32).")] = None
    total_calls: Annotated[int | None, Option(metavar="N", help="A budget for this whole run.")] = None
    total_tokens: Annotated[int | None, Option(metavar="N", help="The same in tokens.")] = None
    total_usd: Annotated[float | None, Option(metavar="DOLLARS", help="The same in money.")] = None
    total_seconds: Annotated[float | None, Option(metavar="SECONDS", help="The same in time.")] = None
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None
    redo: Annotated[bool, Option("--redo", help="Do again what was done under other settings.")] = False
    quiet: Quiet = False

    @classmethod
    def take(cls, flags: Flags) -> Self:
        """Out of a command's keyword arguments, which leaves those of its searches."""
        return cls(**{field.name: flags.pop(field.name) for field in fields(cls)})

    @property
    def budget(self) -> Budget:
        return Budget(self.total_calls, self.total_tokens, self.total_usd, self.total_seconds)


def with_batch_flags(command: Command) -> Command:
    return _adding(command, inspect.signature(BatchFlags).parameters.values())


def with_check_flags(command: Command) -> Command:
    return with_search_flags(command, "check_(command|report|seconds)|sandbox|allow_(network|read|write)|config")


def with_search_flags(command: Command, named: str = ".*") -> Command:
    own, parameters = inspect.signature(command).parameters, []
    for name, about in (ABOUT | SHORTHANDS | {"config": _CONFIG}).items():
        if about.flag is None or name in own or not re.fullmatch(named, name):
            continue
        kind, placeholder, short = about.flag
        flag = name.replace("_", "-")
        spelled = f"--{flag}/--no-{flag}" if kind is bool and not short else f"--{flag}"
        option = Option(
            spelled, *filter(None, [short]), metavar=placeholder, help=_help(name, about), show_default=False
        )
        annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
        parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation))
    return _adding(command, parameters)


def _adding(command: Command, more: Iterable[inspect.Parameter]) -> Command:
    """Give a command further flags, which it takes as its keyword arguments."""
    signature = inspect.signature(command)
    parameters = [*(one for one in signature.parameters.values() if one.kind is not one.VAR_KEYWORD), *more]
    command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {one.name: one.annotation for one in parameters}
    return command


def _help(name: str, about: About) -> str:
    assert about.flag
    words, default = about.meaning.replace("`", ""), getattr(Declared, name, None)
    if about.flag.kind == list[str]:
        return f"{words} Repeat the flag for each."
    return f"{words} [{default}]" if default and " " not in str(default) and about.flag.kind is not bool else words
