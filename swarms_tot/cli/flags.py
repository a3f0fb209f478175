"""The flags that `run`, `batch` and `eval` share. Each has its setting's name, and is None unless it is given."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from swarms_tot.settings import ABOUT, About, Declared, Flag

Flags = dict[str, Any]
Command = Callable[..., int]

_SHORTHANDS = {
    "base_url": About("The address of the model's server.", Flag(str, "URL")),
    "timeout": About("The longest wait for one reply from a model (120).", Flag(float, "SECONDS")),
    "price": About("Dollars per million tokens, if they are not known.", Flag(tuple[float, float], "IN OUT")),
    "check_command": About(
        "A program that checks each answer, and exits with 0 if it passes. No sandbox.", Flag(str, "COMMAND")
    ),
    "check_file": About("Where it finds the answer. By default, on standard input.", Flag(str, "FILE")),
    "check_seconds": About("Its time limit (60).", Flag(float, "SECONDS")),
    "protect": About("Paths in the workdir that no attempt may change, in place of pytest's.", Flag(list[str], "GLOB")),
    "budget_calls": About(
        "The most calls in one search. Requests to models count, and so do tool calls.", Flag(int, "N")
    ),
    "budget_tokens": About("The same in tokens.", Flag(int, "N")),
    "budget_usd": About("The same in money.", Flag(float, "DOLLARS")),
    "budget_seconds": About("The same in time.", Flag(float, "SECONDS")),
    "critic": About("Rate steps with a critic from `swarms-tot learn`.", Flag(Path, "FILE")),
    "config": About("Settings from a TOML or YAML file. Flags override it.", Flag(Path, "FILE", "-c")),
}
"""Flags that are no setting."""


def with_search_flags(command: Command) -> Command:
    """Add the shared flags to a command, which takes them as its keyword arguments."""
    signature = inspect.signature(command)
    parameters = [one for one in signature.parameters.values() if one.kind is not one.VAR_KEYWORD]
    for name, about in (ABOUT | _SHORTHANDS).items():
        if about.flag is None or name in signature.parameters:
            continue
        kind, placeholder, short = about.flag
        flag = name.replace("_", "-")
        spelled = f"--{flag}/--no-{flag}" if kind is bool and not short else f"--{flag}"
        option = typer.Option(
            spelled, *filter(None, [short]), metavar=placeholder, help=_help(name, about), show_default=False
        )
        annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
        parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation))
    command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {one.name: one.annotation for one in parameters}
    return command


def _help(name: str, about: About) -> str:
    assert about.flag
    words, default = about.meaning.replace("`", ""), getattr(Declared, name, None)
    if about.flag.kind == list[str]:
        return f"{words} Repeat the flag for each."
    return f"{words} [{default}]" if default and " " not in str(default) and about.flag.kind is not bool else words
