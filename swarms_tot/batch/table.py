"""A batch's output as a table: the input's rows, each with its answer. It is drawn from the results beside it."""

import csv
import hashlib
import io
import itertools
import json
import re
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any, BinaryIO

from swarms_tot.batch.output import Output, is_output
from swarms_tot.batch.reading import Formatted, Row
from swarms_tot.batch.tasklist import TaskList
from swarms_tot.errors import FormatError, SettingsError, needs_extra
from swarms_tot.files import atomic_write, keep_a_copy
from swarms_tot.text import unused_name

ENDINGS = (".csv", ".tsv", ".xlsx")
MAX_SHEET_ROWS = 1_048_575
MAX_CELL_CHARS = 32_767
"""Both are Excel's limits."""

_FORMULA = re.compile(r"[\t\r]|\s*[-=+@\uff1d\uff0b\uff0d\uff20](?!$)")
_NUMBER = re.compile(r"\s*[-+][$€£]?[0-9.,]+(?:[eE][-+]?[0-9]+)?%?\s*")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_CUT = " [cut to fit this cell]"


class Table:
    """The results stay in JSON Lines, which can be appended to and resumed whatever happens to the table."""

    def __init__(self, path: Path, tasks: TaskList, schema: Any) -> None:
        self._path, self._tasks, self._ending = path.resolve(), tasks, path.suffix.lower()
        self.results, self.checksum = Path(f"{self._path}.jsonl"), self._path.with_name(f".{self._path.name}.sha256")
        self.edited_copy: Path | None = None
        """Where the table was kept, if someone had changed it since it was last written."""
        fields = schema.model_fields if schema and not schema.__pydantic_root_model__ else {}
        self._fields = [field.serialization_alias or name for name, field in fields.items()]
        if self._ending == ".xlsx":
            with needs_extra("tables"):
                import openpyxl  # noqa: F401 - its lack is found before anything is paid for
            if tasks.count > MAX_SHEET_ROWS:
                raise SettingsError(f"A sheet holds up to {MAX_SHEET_ROWS:,} rows. Write a .csv, or split the tasks.")

    def claim(self) -> None:
        """A file that no batch wrote is not written over. One that holds JSON Lines of results becomes the results."""
        if self.results.exists():
            return
        if not self._is_edited():
            self.checksum.unlink(missing_ok=True)  # Any table is then the only copy of its answers, and is kept.
            return
        if not is_output(self._path):
            raise FormatError(f"{self._path} is not a batch's output, and was left as it is. Give another path.")
        self._path.replace(self.results)

    def write(self, output: Output) -> None:
        with atomic_write(self._path) as file:
            (self._write_sheet if self._ending == ".xlsx" else self._write_text)(file, self._rows(output))
            if self._is_edited():
                self.edited_copy = keep_a_copy(self._path)
        self.checksum.write_bytes(self._digest())

    def _is_edited(self) -> bool:
        if not (self._path.exists() and self._path.stat().st_size):
            return False
        return not self.checksum.exists() or self.checksum.read_bytes() != self._digest()

    def _digest(self) -> bytes:
        with self._path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest().encode()

    def _rows(self, output: Output) -> Iterator[list[Any]]:
        columns: dict[Any, str] = {}
        is_a_table = bool(next(self._tasks.rows()).header)
        for row in self._tasks.rows():
            columns |= {key: name for key, (name, cell) in _cells(row).items() if name or cell not in (None, "")}
        keys = list(range(max(columns) + 1)) if is_a_table else list(columns)
        names = [columns.get(key, "") for key in keys]
        for name in (*(self._fields or ["answer"]), "needs_review", "cost_usd"):
            names.append(unused_name(name, names, "_"))
        yield names
        for row in self._tasks.rows():
            cells, (outcome, _) = _cells(row), output.find(row.id, row.task)
            result = {} if outcome == "missing" else output.latest(row.id)
            parsed = parsed if isinstance(parsed := result.get("parsed"), dict) else {}
            answers = [_flat(parsed.get(name)) for name in self._fields] or [result.get("answer")]
            is_cut = self._ending == ".xlsx" and any(len(str(answer)) > MAX_CELL_CHARS for answer in answers)
            is_sure = outcome in ("solved", "verified") and parsed.keys() >= set(self._fields) and not is_cut
            own = (_flat(cells[key][1]) if key in cells else None for key in keys)
            yield [*own, *answers, not is_sure, result.get("cost_usd")]

    def _write_text(self, file: BinaryIO, rows: Iterator[list[Any]]) -> None:
        """Excel takes UTF-8 only after a byte order mark. Whose Excel saves semicolons needs them back."""
        header = next(self._tasks.rows()).header
        delimiter = "\t" if self._ending == ".tsv" else ";" if header and header.delimiter == ";" else ","
        text = io.TextIOWrapper(file, "utf-8-sig", errors="replace", newline="")
        csv.writer(text, delimiter=delimiter).writerows([_as_text(cell, delimiter) for cell in row] for row in rows)
        text.detach()

    def _write_sheet(self, file: BinaryIO, rows: Iterator[list[Any]]) -> None:
        from openpyxl import Workbook
        from openpyxl.cell import WriteOnlyCell
        from openpyxl.utils import get_column_letter

        def cell_of(value: Any) -> Any:
            if isinstance(value, Formatted):
                cell = WriteOnlyCell(sheet, value.value)
                cell.number_format = value.number_format
                return cell
            if not isinstance(value, str):  # Excel keeps 15 digits of a number.
                return str(value) if isinstance(value, int) and abs(value) >= 10**15 else value
            text = _NOT_IN_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
            text = text if len(text) <= MAX_CELL_CHARS else text[: MAX_CELL_CHARS - len(_CUT)] + _CUT
            if not text.startswith(("=", "#")):
                return text or None
            cell = WriteOnlyCell(sheet, text)
            cell.data_type, cell.quotePrefix = "s", True  # Or it would be a formula or an error.
            return cell

        book = Workbook(write_only=True)
        sheet = book.create_sheet("Results")
        sheet.freeze_panes = "A2"
        top = list(itertools.islice(rows, 100))
        for place, column in enumerate(zip(*top, strict=True), 1):  # In a narrow column, Excel shows a date as ####.
            sheet.column_dimensions[get_column_letter(place)].width = min(60, 10 + max(len(str(one)) for one in column))
        for row in itertools.chain(top, rows):
            sheet.append(list(map(cell_of, row)))
        book.save(file)


def _cells(row: Row) -> dict[Any, tuple[str, Any]]:
    """Each with its column's name. A table's go by their place, since its names may be blank or repeated."""
    if row.header:
        return dict(enumerate((name or "", cell) for name, cell in itertools.zip_longest(row.header.names, row.cells)))
    return {name: (name, value) for name, value in (row.fields or {"task": row.task}).items()}


def _flat(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else value


def _as_text(value: Any, delimiter: str) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return format(Decimal(f"{value:.15g}"), "f").replace(".", "," if delimiter == ";" else ".")
    text = "" if value is None else str(value)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
