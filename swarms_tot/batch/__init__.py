"""Many searches under one limit on requests and one budget, in this process or on an executor."""

from swarms_tot.batch.job import Entry
from swarms_tot.batch.many import DEFAULT_IN_FLIGHT, NOT_REACHED, Batch, Finished, connected, search_many
from swarms_tot.batch.output import FINISHED, Output
from swarms_tot.batch.reading import read_rows
from swarms_tot.batch.resumable import Earlier, Resumable
from swarms_tot.batch.tasklist import TaskList

__all__ = [
    "DEFAULT_IN_FLIGHT",
    "FINISHED",
    "NOT_REACHED",
    "Batch",
    "Earlier",
    "Entry",
    "Finished",
    "Output",
    "Resumable",
    "TaskList",
    "connected",
    "read_rows",
    "search_many",
]
