"""A task with the rest of its row, and what the user has said of the fields."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from swarms_tot.batch.reading import shapes
from swarms_tot.batch.reading.templates import fields_named, root_of
from swarms_tot.errors import SettingsError
from swarms_tot.text import brief, one_line


class Fields(NamedTuple):
    """What the user has said of the fields, in any case. Where nothing is said, the usual names are looked for."""

    task: tuple[str, ...] = ()
    id: str | None = None
    expected: str | None = None
    """Empty to say that no field holds an answer."""
    template: str | None = None
    are_marked: bool = False
    """Whether the expected answers will be used."""
    are_read_by_code: bool = False
    """Whether a function of the user's takes the row, which accounts for fields that are not sent."""

    @classmethod
    def of(
        cls, task: str | Sequence[str] | None, label: str | None, expected: str | None, template: str | None
    ) -> "Fields":
        if task and template is not None:
            raise SettingsError("Give a template or the fields of the task, and not both.")
        if template is not None and not fields_named(template):
            raise SettingsError(f'The template {brief(template)} names no field. Write one as "Solve {{question}}".')
        return cls(tuple(filter(None, [task] if isinstance(task, str) else task or ())), label, expected, template)

    @property
    def named(self) -> tuple[str, ...]:
        """The fields that the task is to be made from."""
        return self.task or fields_named(self.template or "")

    def names_the_task(self, name: str) -> bool:
        if self.named:
            return any(root_of(path, (name,)) for path in self.named)
        return shapes.is_a_task_name(name)


class RowFields(NamedTuple):
    """The fields of one row, as it spells them."""

    sent: tuple[str, ...] = ()
    """Those that make the task."""
    id: str | None = None
    expected: tuple[str, ...] = ()
    """More than one if it is not clear which."""
    hidden: tuple[str, ...] = ()
    """From the user's checks, whose feedback a model reads."""


class TableHeader(NamedTuple):
    line: int
    names: list[str]
    delimiter: str = "\0"
    """No line holds a NUL, so that stands for none."""


class Row(NamedTuple):
    """One task of a file."""

    line: int
    id: str
    """Empty where the file gives none."""
    task: str
    fields: Mapping[str, Any] = {}
    """The whole row."""
    roles: RowFields = RowFields()
    unit: str = "line"
    """What `line` counts: lines, the items of a list, or the rows of a sheet."""
    header: TableHeader | None = None
    cells: Sequence[Any] = ()
    """As they stand in a table, under that header."""

    @property
    def place(self) -> str:
        return f"{self.unit.title()} {self.line}"

    @property
    def others(self) -> dict[str, Any]:
        """What a result does not hold already."""
        whole = [name for name in self.roles.sent if str(self.fields[name]).strip() == self.task]
        return {name: value for name, value in self.fields.items() if name not in (*whole, self.roles.id)}

    @property
    def without_answers(self) -> dict[str, Any]:
        """What may steer a search."""
        return {name: value for name, value in self.fields.items() if name not in self.roles.hidden}


class Uncomputed(str):
    """A workbook's formula that has no stored value."""

    cell = ""


def listed(names: Collection[str]) -> str:
    return one_line(", ".join(filter(None, names)), 300) or "none"
