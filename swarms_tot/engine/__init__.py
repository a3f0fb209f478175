"""Turns settings and a task into a result: a driver plays the strategy, and the roles do its actions."""

from swarms_tot.calls.meter import Meter
from swarms_tot.engine.bounds import max_calls
from swarms_tot.engine.identity import chosen
from swarms_tot.engine.row import asking_for_row
from swarms_tot.engine.search import Search
from swarms_tot.engine.settings import Settings
from swarms_tot.roles.task import MAX_TASK_CHARS, Image
from swarms_tot.storage.sharing import SharedByPath
from swarms_tot.storage.store import JournalStore, MemoryStore, Store, digest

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
