"""The one reader of task files, for every command."""

from swarms_tot.batch.reading import shapes
from swarms_tot.batch.reading.formats import read_rows
from swarms_tot.batch.reading.rows import Fields, Row
from swarms_tot.batch.reading.tasks import rows_of
from swarms_tot.batch.reading.workbooks import Formatted

__all__ = ["Fields", "Formatted", "Row", "read_rows", "rows_of", "shapes"]
