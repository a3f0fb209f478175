"""Many searches under one limit on requests and one budget, in this process or on an executor."""

from swarms_tot.batch.dispatcher import CUT_SHORT, NOT_REACHED
from swarms_tot.batch.from_file import FileBatch, search_file
from swarms_tot.batch.many import DEFAULT_IN_FLIGHT, Batch, Entry, connected, search_many
from swarms_tot.batch.output import FINISHED
from swarms_tot.batch.reading import Fields, Row, rows_of, shapes
from swarms_tot.batch.resumable import Earlier, Resumable
from swarms_tot.batch.tasklist import TaskFile, TaskList

__all__ = [
    "CUT_SHORT",
    "DEFAULT_IN_FLIGHT",
    "FINISHED",
    "NOT_REACHED",
    "Batch",
    "Earlier",
    "Entry",
    "Fields",
    "FileBatch",
    "Resumable",
    "Row",
    "TaskFile",
    "TaskList",
    "connected",
    "rows_of",
    "search_file",
    "search_many",
    "shapes",
]
