"""Turns settings and a task into a result: a driver plays the strategy, and the roles do its actions."""

from swarms_tot.engine.bounds import max_calls
from swarms_tot.engine.identity import not_at_default
from swarms_tot.engine.row import asking_for_row
from swarms_tot.engine.search import Search
from swarms_tot.engine.settings import Settings

__all__ = ["Search", "Settings", "asking_for_row", "max_calls", "not_at_default"]
