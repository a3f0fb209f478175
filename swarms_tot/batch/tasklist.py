"""The tasks of a batch under ids that stay the same from run to run."""

import hashlib
import pickle
import sqlite3
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from typing import NamedTuple

from swarms_tot.batch.reading import Fields, Row, read_rows
from swarms_tot.batch.scratch import COPIES, copies_before, scratch_database
from swarms_tot.errors import FormatError, SettingsError
from swarms_tot.files import open_bytes, shown
from swarms_tot.roles.task import MAX_TASK_CHARS
from swarms_tot.text import cut_in_the_middle, one_line, storable


class TaskList:
    """All rows are read and checked here, before anything is paid for."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self._db = scratch_database("tasks (id TEXT UNIQUE, line INTEGER, row BLOB)", COPIES)
        self.count = 0
        for row in rows:
            task = storable(row.task)
            label = storable(row.id) or self._id_for(task)
            if len(task) > MAX_TASK_CHARS:
                raise FormatError(
                    f"{row.place} has a task of {len(task):,} characters, and the limit is {MAX_TASK_CHARS:,}. "
                    "Shorten it."
                )
            row = row._replace(id=label, task=task)
            try:
                self._db.execute("INSERT INTO tasks VALUES (?, ?, ?)", (label, row.line, pickle.dumps(row)))
            except sqlite3.IntegrityError:
                (first,) = self._db.execute("SELECT line FROM tasks WHERE id = ?", [label]).fetchone()
                raise FormatError(
                    f"{row.unit.title()}s {first} and {row.line} both have the id {one_line(label, 60)!r}. "
                    "Give each task its own, or name another field with --id-field."
                ) from None
            self.count += 1

    def rows(self) -> Iterator[Row]:
        """In the file's order, each with its id."""
        return (pickle.loads(row) for (row,) in self._db.execute("SELECT row FROM tasks ORDER BY rowid"))

    def preview(self) -> str:
        """The first task as a model will see it, and the fields that it will not."""
        row = next(self.rows())
        unsent = [name for name in row.fields if name not in (*row.roles.sent, row.roles.id)]
        text = textwrap.indent(cut_in_the_middle(row.task, 1200), "  | ", lambda line: True)
        return f"The first task:\n{text}" + f"\nNot sent: {one_line(', '.join(unsent), 300)}." * bool(unsent)

    def close(self) -> None:
        self._db.close()

    def _id_for(self, task: str) -> str:
        """From the text and not the line, so that rows can be added, moved and removed. Copies are numbered."""
        digest = hashlib.sha256(task.encode()).hexdigest()[:16]
        earlier = copies_before(self._db, digest)
        return f"{digest}-{earlier + 1}" if earlier else digest


class TaskFile(NamedTuple):
    """A file of tasks, and what the user has said of it."""

    name: str
    form: str | None = None
    encoding: str | None = None
    fields: Fields = Fields()

    def read(self, limit: int | None = None) -> TaskList:
        """All of its tasks, or the first so many."""
        name = shown(self.name)
        with open_bytes(self.name) as file, closing(read_rows(file, name, *self[1:])) as rows:
            tasks = TaskList(islice(rows, limit))
        if not tasks.count:
            tasks.close()
            raise SettingsError(f"{name} holds no task.")
        return tasks
