"""From the environment, a file of settings and the flags to the settings of a search."""

import os
from collections.abc import Iterator
from io import StringIO
from itertools import chain
from pathlib import Path
from typing import Any

from dotenv import load_dotenv

from swarms_tot.cli.flags import Flags
from swarms_tot.config import Source, arguments_from, keep_importable, leaving_out, read_config, settings_from
from swarms_tot.engine import Settings
from swarms_tot.errors import SettingsError
from swarms_tot.files import read_text
from swarms_tot.text import one_line


def load_environment() -> None:
    """What is set already wins over `.env`."""
    if os.path.isfile(".env"):
        load_dotenv(stream=StringIO(read_text(".env")))
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")  # Or importing litellm fetches a price list.


def given_in(flags: Flags) -> dict[str, Any]:
    """The flags that were given, as a file of settings would have them."""
    given = {name: value for name, value in flags.items() if value is not None and value != []}
    if "rubric" in given:
        given["rubric"] = dict(map(_criterion, given["rubric"]))
    if given.get("stages") == ["auto"]:
        given["stages"] = "auto"
    if given.get("n_evaluate_samples", "").isdecimal():
        given["n_evaluate_samples"] = int(given["n_evaluate_samples"])
    return given


def read_settings(flags: Flags, refines: bool = True, **defaults: Any) -> Settings:
    load_environment()
    given = given_in(flags)
    arguments = arguments_from(read_config(given.pop("config", {})), Source(given, Path.cwd()), refines)
    keep_importable()
    return settings_from(defaults | arguments)


def without_outputs(settings: Settings, *outputs: Path | None) -> Settings:
    """What a command writes is no part of the project, though it may lie in the `workdir`."""
    return leaving_out(settings, chain(filter(None, outputs), _redirected()))


def _redirected() -> Iterator[Path]:
    """The files here that the shell has sent our output to."""
    streams = [os.fstat(number) for number in (1, 2)]
    for entry in os.scandir():
        if entry.is_file() and any(os.path.samestat(entry.stat(), stream) for stream in streams):
            yield Path(entry)


def _criterion(text: str) -> tuple[str, float]:
    name, equals, weight = text.rpartition("=")
    try:
        return (name.strip(), float(weight)) if equals else (text.strip(), 1.0)
    except ValueError:
        raise SettingsError(f"--rubric takes NAME=WEIGHT, such as clarity=2; got {one_line(text, 60)!r}.") from None
