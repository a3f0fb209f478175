"""Writes this folder's pages from the docstrings, settings and commands: python docs/reference/generate.py"""

import inspect
import json
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

import griffe
from typer.models import OptionInfo, ParameterInfo

from swarms_tot.cli.app import app
from swarms_tot.settings import ABOUT, About, Declared

FOLDER = Path(__file__).parent
NOTICE = "<!-- Written by generate.py. To change it, change the source. -->"

PAGES = {
    "swarms_tot": ["", "tree"],
    "strategies": ["strategies"],
    "checks": ["checks"],
    "tools": ["tools"],
    "evaluation": ["evaluation"],
    "events": ["events"],
    "errors": ["errors"],
    "models": ["models", "models.local"],
    "learn": ["learn", "learn.ppo"],
    "tasks": ["tasks.game24", "tasks.crossword", "tasks.story"],
    "terminal": ["terminal"],
    "testing": ["testing"],
}
"""The public modules on each page."""
INTERNAL = {
    *("Comparison", "MCP_KWARGS", "marker_for", "methods_from", "needs_extra", "servers_in"),
    *(f"errors.{name}" for name in ("check_count", "described", "raised")),
    *(f"terminal.{name}" for name in ("clipped", "plain", "spending")),
    *("CommandCheck.for_folder", "MCPServer.connect", "Evidence", "Tree.evidence", "Verdict.evidence"),
    *(f"CommandCheck.{name}" for name in ("arun", "baseline", "line")),
}
"""Names that other parts of the package use, and that are promised to nobody."""

Documented = griffe.Module | griffe.Class | griffe.Function | griffe.Attribute


def load() -> griffe.Module:
    return griffe.load("swarms_tot", search_paths=[FOLDER.parents[1]], resolve_aliases=True, resolve_external=False)


def public(owner: griffe.Module | griffe.Class) -> Iterator[Documented]:
    """What a module exports, or a class declares, but for what only overrides its base or keeps an argument."""
    if owner.is_module and owner.exports:
        members = [owner[str(name)] for name in owner.exports]
    else:
        members = [one for name, one in owner.members.items() if not one.is_alias and not name.startswith("_")]
    for member in members:
        member = member.final_target if member.is_alias else member
        if {member.name, f"{owner.name}.{member.name}"} & INTERNAL:
            continue
        is_declared = not _is_set_by_constructor(member) if owner.is_class else not member.is_attribute
        if member.docstring or (is_declared and not _overrides(member)):
            yield member


def _overrides(member: Documented) -> bool:
    owner = member.parent
    return owner.is_class and any(member.name in base.members for base in owner.mro())


def _is_set_by_constructor(member: Documented) -> bool:
    init = member.parent.members.get("__init__")
    return bool(init and init.lineno and init.lineno <= member.lineno <= init.endlineno)


def _text(member: Documented) -> str:
    """Its docstring as Markdown, with Google's sections as lists."""
    text = member.docstring.value if member.docstring else ""

    def listed(section: re.Match[str]) -> str:
        items = re.split(r"\n(?=\S)", textwrap.dedent(section[2]).strip())
        pairs = (" ".join(item.split()).partition(": ") for item in items)
        lines = "".join(f"- `{name}`: {words}\n" if words else f"- {name}\n" for name, _, words in pairs)
        return lines if section[1] == "Args" else f"{section[1]}:\n\n{lines}"

    return re.sub(r"^(Args|Attributes|Raises|Returns|Yields):\n((?: .*\n?)+)", listed, text, flags=re.MULTILINE).strip()


def _call(member: griffe.Class | griffe.Function) -> str:
    if member.name == "TreeOfThoughts":
        return "TreeOfThoughts(**settings)"
    words = []
    for one in member.members.get("__new__", member).parameters:
        if one.kind is griffe.ParameterKind.keyword_only and not any(word.startswith("*") for word in words):
            words.append("*")
        stars = {griffe.ParameterKind.var_positional: "*", griffe.ParameterKind.var_keyword: "**"}.get(one.kind, "")
        if one.name not in ("self", "cls"):
            words.append(stars + one.name + ("" if stars or one.default is None else f"={one.default}"))
    is_plain = member.is_class and (not words or "dataclass" in member.labels)  # Its fields are listed below it.
    return member.name if is_plain else f"{'async ' * ('async' in member.labels)}{member.name}({', '.join(words)})"


def _cell(value: object) -> str:
    return " ".join(str(value).split()).replace("|", r"\|")


def _table(heading: str, rows: list[list[object]]) -> str:
    lines = [heading.split(), ["---"] * len(heading.split()), *rows]
    return "\n".join(f"| {' | '.join(map(_cell, line))} |" for line in lines)


def _described(member: Documented, level: str = "##") -> Iterator[str]:
    yield f"{level} {member.name}"
    if not member.is_attribute and (call := _call(member)) != member.name:
        yield f"`{call}`"
    if member.is_class and (bases := [base.name for base in member.resolved_bases if base.is_public]):
        yield f"Based on {', '.join(f'`{name}`' for name in bases)}." if member.name != "TreeOfThoughts" else ""
    yield _text(member)
    if member.is_class:
        fields = [one for one in public(member) if one.is_attribute]
        if fields:
            rows = [[f"`{one.name}`", _type_of(one), _text(one)] for one in fields]
            yield _table("Field Type Meaning", rows)
        for method in public(member):
            if not method.is_attribute:
                yield from _described(method, "###")


def _type_of(field: griffe.Attribute) -> str:
    has_default = (
        field.value is not None and not str(field.value).startswith("field(") and "property" not in field.labels
    )
    words = [str(field.annotation or ""), str(field.value) if has_default else ""]
    return f"`{' = '.join(filter(None, words))}`" if any(words) else ""


def _module_page(modules: list[griffe.Module]) -> Iterator[str]:
    seen = set()
    for module in modules:
        yield from (f"# {module.path}", _text(module))
        for member in sorted(public(module), key=lambda one: not one.name.startswith("TreeOfThoughts")):
            if member.path not in seen:
                seen.add(member.path)
                yield from _described(member)


def _setting(name: str, about: About) -> list[object]:
    default = getattr(Declared, name)
    shown = f"`{json.dumps(default)}`" if isinstance(default, str) else str(default)
    flag = about.flag and ", ".join(f"`{one}`" for one in (about.flag.short, f"--{name.replace('_', '-')}") if one)
    meaning = about.meaning + (f" [More](../{about.page})" if about.page else "")
    return [f"`{name}`", "" if default is None or " " in shown else shown, meaning, flag or "", "✓" * about.compared]


def _settings_page() -> Iterator[str]:
    yield from ("# Settings", textwrap.dedent(f"    {Declared.__doc__}").strip())
    yield _table("Setting Default Meaning Flag Compared", [_setting(*pair) for pair in ABOUT.items()])


def _commands_page() -> Iterator[str]:
    """From the signatures, since what Typer makes of them differs between its releases."""
    yield "# Commands"
    shared = {setting for setting, about in ABOUT.items() if about.flag}
    for command in app.registered_commands:
        parameters = inspect.signature(command.callback).parameters
        searches = shared <= parameters.keys()
        own = {name: one.annotation.__metadata__[-1] for name, one in parameters.items()}
        yield from (f"## swarms-tot {command.name or command.callback.__name__}", inspect.getdoc(command.callback))
        rows = [[_flag(name, one), one.help] for name, one in own.items() if not (searches and name in shared)]
        yield _table("Flag Meaning", rows)
        if searches:
            yield "It also takes the flags of the [settings](settings.md)."


def _flag(name: str, declared: ParameterInfo) -> str:
    # Inside `Annotated`, an option's first spelling stands in the place of its default.
    spelled = [
        one.partition("/")[0] for one in (declared.default, *(declared.param_decls or ())) if isinstance(one, str)
    ]
    flags = spelled or [f"--{name.replace('_', '-')}"] * isinstance(declared, OptionInfo)
    return f"`{' '.join(filter(None, [', '.join(flags), declared.metavar]))}`"


def pages() -> dict[str, str]:
    """The text of each file."""
    package = load()
    parts = {"settings": _settings_page(), "commands": _commands_page()}
    index = [
        ["[Settings](settings.md)", "The arguments of `TreeOfThoughts`."],
        ["[Commands](commands.md)", "Each flag."],
    ]
    for page, names in PAGES.items():
        modules = [package[name] if name else package for name in names]
        parts[page] = _module_page(modules)
        index.append([f"[{page}]({page}.md)", ", ".join(f"`{module.path}`" for module in modules)])
    parts["README"] = iter(["# Reference", _table("Page Describes", index)])
    return {f"{page}.md": "\n\n".join(filter(None, [NOTICE, *texts])) + "\n" for page, texts in parts.items()}


if __name__ == "__main__":
    for name, text in pages().items():
        (FOLDER / name).write_text(text, "utf-8")
