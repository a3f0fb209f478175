"""A task with the rest of its row, and which field is which."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from swarms_tot.errors import FormatError
from swarms_tot.text import brief, one_line

TASK_NAMES = ("question", "problem", "prompt", "input")
"""Where there is no `task`."""
EXPECTED_NAMES = ("answer", "target", "label", "best answer", "expected answer", "gold answer", "ground truth")
"""Where there is no `expected`. Failing these too, it is `solution`."""

_GIVES_IT_AWAY = re.compile(r"(^|[ _-])(answer|solution)s?( \d+|[ _-]?(key|index|idx|letter|text))?$")


class Fields(NamedTuple):
    """What the user has said of the fields, in any case. For None, the usual names are looked for."""

    task: str | None = None
    id: str | None = None
    expected: str | None = None
    """Empty to say that no field holds an answer."""

    def names_the_task(self, name: str) -> bool:
        return folded(name) in ((folded(self.task),) if self.task else ("task", *TASK_NAMES))


class Roles(NamedTuple):
    """The fields of one row, as it spells them."""

    task: str | None = None
    id: str | None = None
    expected: tuple[str, ...] = ()
    """More than one if it is not clear which."""
    hidden: tuple[str, ...] = ()
    """Those, and any other that would give the answer away, such as a worked solution."""


class Row(NamedTuple):
    """One task of a file."""

    line: int
    id: str
    """Empty where the file gives none."""
    task: str
    fields: Mapping[str, Any] = {}
    """The whole row."""
    roles: Roles = Roles()
    unit: str = "line"
    """What `line` counts: lines, the items of a list, or the rows of a sheet."""

    @property
    def others(self) -> dict[str, Any]:
        """What a result does not hold already."""
        return {name: value for name, value in self.fields.items() if name not in (self.roles.task, self.roles.id)}

    @property
    def without_answers(self) -> dict[str, Any]:
        """What may steer a search."""
        return {name: value for name, value in self.fields.items() if name not in self.roles.hidden}


def rows_of(records: Iterable[tuple[int, Any]], fields: Fields, unit: str = "item") -> Iterator[Row]:
    """From numbered mappings or bare strings. The first mapping settles which field is the task."""
    for number, record in records:
        where = f"{unit} {number}"
        if isinstance(record, str):
            yield Row(number, "", record.strip(), unit=unit)
            continue
        if not isinstance(record, Mapping):
            raise FormatError(f'{where} is {brief(record)}. Give a string, or an object such as {{"task": "..."}}.')
        names = tuple(map(str, record))
        record = dict(zip(names, record.values(), strict=True))
        fields = fields._replace(task=fields.task or task_field(names, where))
        roles = _roles(names, fields)
        task, label = record.get(roles.task), record.get(roles.id)
        for role, name, found in zip(
            fields._fields, fields, (isinstance(task, str), roles.id, roles.expected), strict=True
        ):
            if name and not found:
                kind = " that is a string" if role == "task" else ""
                raise FormatError(
                    f'{where} has no "{one_line(name, 40)}"{kind}; its fields are {listed(names)}. '
                    f"Add it, or name another with --{role}-field."
                )
        if isinstance(label, bool | dict | list):
            raise FormatError(f'{where} has an "id" that is neither a string nor a number. Change it.')
        yield Row(number, "" if label is None else str(label).strip(), str(task).strip(), record, roles, unit)


def task_field(names: Collection[str], where: str) -> str:
    found = _among(names, ["task"]) or _among(names, TASK_NAMES)
    if len(set(map(folded, found))) != 1:
        trouble = f"could have its task in {' or '.join(found)}" if found else 'has no "task"'
        raise FormatError(f"{where} {trouble}; its fields are {listed(names)}. Name one with --task-field.")
    return found[0].strip()


def folded(name: str) -> str:
    return name.strip().casefold()


def listed(names: Collection[str]) -> str:
    return one_line(", ".join(filter(None, names)), 300) or "none"


@lru_cache(64)
def _roles(names: tuple[str, ...], fields: Fields) -> Roles:
    task, label = (next(reversed(_among(names, [name])), None) for name in (fields.task or "", fields.id or "id"))
    if fields.expected == "":
        return Roles(task, label)
    rest = [name for name in names if name != task]
    tiers = [[fields.expected]] if fields.expected else [["expected"], EXPECTED_NAMES, ["solution"]]
    expected = next(filter(None, (_among(rest, tier) for tier in tiers)), [])
    hidden = [name for name in rest if name in expected or _GIVES_IT_AWAY.search(folded(name))]
    return Roles(task, label, tuple(expected), tuple(hidden))


def _among(names: Iterable[str], wanted: Iterable[str]) -> list[str]:
    keys = {folded(name).replace("_", " ") for name in wanted}
    return [name for name in names if folded(name).replace("_", " ") in keys]
