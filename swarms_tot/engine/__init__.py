"""Turns settings and a task into a result: a session plays the strategy, and a scheduler runs its jobs."""

from swarms_tot.engine.bounds import max_calls
from swarms_tot.engine.identity import chosen
from swarms_tot.engine.meter import Meter
from swarms_tot.engine.row import asking_for_row
from swarms_tot.engine.search import Search
from swarms_tot.engine.settings import Settings
from swarms_tot.engine.sharing import SharedByPath
from swarms_tot.engine.store import JournalStore, MemoryStore, Store, digest
from swarms_tot.engine.task import MAX_TASK_CHARS, Image

__all__ = [
    "MAX_TASK_CHARS",
    "Image",
    "JournalStore",
    "MemoryStore",
    "Meter",
    "Search",
    "Settings",
    "SharedByPath",
    "Store",
    "asking_for_row",
    "chosen",
    "digest",
    "max_calls",
]
