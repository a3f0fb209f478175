"""The one reader of task files, for every command."""

from swarms_tot.batch.reading.files import read_rows
from swarms_tot.batch.reading.rows import Fields, Roles, Row, rows_of

__all__ = ["Fields", "Roles", "Row", "read_rows", "rows_of"]
