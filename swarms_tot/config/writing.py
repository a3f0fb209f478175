"""Writes settings as a file that `read_config` reads, with no key in it."""

import os
import re
import sys
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import reduce
from io import StringIO
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from swarms_tot.checks import CommandCheck
from swarms_tot.config.arguments import COMMANDS
from swarms_tot.config.sources import Source, relative
from swarms_tot.models import ModelSpec
from swarms_tot.secrets import Secrets, is_secret_name
from swarms_tot.strategies import STRATEGIES, Chain, Strategy
from swarms_tot.tree import Example
from swarms_tot.workdir import Workdir

_NO_SECRETS = ("rubric", "stopping_token", "preset_stopping_token")
"""Though their names, or those in them, may look like a key's."""
_GIVEN_A_VALUE = re.compile(r"--[\w-]+|\w+(?==|: )")


def as_yaml(source: Source, beside: Path) -> tuple[str, list[str]]:
    """The text for a file in the folder `beside`, and the names of what it could not hold: keys, and objects."""
    values, left_out = dict(source.values), list[str]()
    check = values.get("check_answer")
    is_plain = isinstance(check, CommandCheck) and isinstance(check.command, str) and not check.env
    if check and is_plain and check.folder == source.folder.resolve():
        del values["check_answer"]
        values |= {
            "check_command": check.command,
            "check_file": check.file,
            "check_report": check.report,
            "check_seconds": check.timeout,
        }
        if (sandbox := check.sandbox) is None:
            values["sandbox"] = False
        else:
            values |= {f"allow_{name}": allowed for name, allowed in vars(sandbox).items() if allowed}
    written = _table(values, "", left_out)
    if written.keys().isdisjoint(COMMANDS):
        for option in ("check_file", "check_report", "check_seconds"):
            written.pop(option, None)
    text = _dumped({"folder": relative(source.folder, beside), **written})
    heading = f"# Keys and unnamed objects are not written. Give these yourself: {ascii(', '.join(left_out))[1:-1]}\n"
    return heading * bool(left_out) + text, left_out


def _dumped(values: dict[str, Any]) -> str:
    from ruamel.yaml import YAML

    yaml, text = YAML(pure=True), StringIO()
    yaml.width = sys.maxsize  # One line a setting.
    yaml.dump(values, text)
    return text.getvalue()


def _table(values: Mapping[Any, Any], within: str, left_out: list[str]) -> dict[str, Any]:
    written = {}
    for name, value in values.items():
        if value is None and not within:  # A setting's default. Inside a table it may mean more.
            continue
        exempt = name in _NO_SECRETS or within.rstrip(".") in _NO_SECRETS
        try:
            if within and not exempt and (is_secret_name(name) or within.endswith("headers.")):
                raise LookupError
            written[str(name)] = _written(value, f"{within}{name}", left_out)
        except LookupError:
            left_out.append(f"{within}{name}")
    return written


def _written(value: Any, name: str, left_out: list[str]) -> Any:
    """Raises `LookupError` for a key, or an object that has no name."""
    from ruamel.yaml.scalarstring import DoubleQuotedScalarString

    if isinstance(value, str | os.PathLike):
        text = str(os.fspath(value))
        if re.fullmatch(r"https?://\S+", text) and (bare := _without_secrets(text)) != text:
            left_out.append(f"the key in {name}")
            return bare
        if _holds_a_key(text, is_command=name in (*COMMANDS, "agent_command", "tools.mcp")):
            raise LookupError
        return text if text.isprintable() else DoubleQuotedScalarString(text)  # No other style keeps every break.
    if value is None or type(value) in (bool, int, float):
        return value
    if isinstance(value, ModelSpec | Example | Workdir):
        value = _options(value)
    elif isinstance(value, Strategy):
        kind = type(value)
        if not is_dataclass(value) and vars(value):
            raise LookupError
        options: dict[str, Any] = _options(value) if is_dataclass(value) else {}
        value = {"name": kind.name if kind in (*STRATEGIES.values(), Chain) else _reference(kind), **options}
    if isinstance(value, Mapping):
        return _table(value, f"{name}.", left_out)
    if isinstance(value, list | tuple):
        return [_written(item, name, left_out) for item in value]
    return _reference(value)


def _options(thing: Any) -> dict[str, Any]:
    values = {one: getattr(thing, one.name) for one in fields(thing) if one.init}
    return {one.name: value for one, value in values.items() if value is not None or one.default is not None}


def _reference(code: Any) -> str:
    """Not for what the running script defines, since importing that would run it again."""
    module, name = getattr(code, "__module__", ""), getattr(code, "__qualname__", "")
    found = reduce(lambda inside, part: getattr(inside, part, None), name.split("."), sys.modules.get(module))
    if found is not code or module == "__main__":
        raise LookupError
    return f"{module}:{name}"


def _holds_a_key(text: str, is_command: bool) -> bool:
    known = Secrets()
    known.add_named(os.environ.items())
    return known.scrub_reply(text) != text or (is_command and any(map(is_secret_name, _GIVEN_A_VALUE.findall(text))))


def _without_secrets(url: str) -> str:
    parts = urlsplit(url)
    query = parse_qsl(parts.query)
    kept = [(name, value) for name, value in query if not is_secret_name(name)]
    if "@" not in parts.netloc and kept == query:
        return url
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query=urlencode(kept)).geturl()
