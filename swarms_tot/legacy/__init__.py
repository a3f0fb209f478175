"""Finds replies in checkpoints and caches of earlier formats. Nothing else knows how those were keyed or stored."""

from swarms_tot.legacy.replies import in_cache, in_checkpoint
from swarms_tot.legacy.settings import RETIRED, fingerprints, ran_bfs

__all__ = ["RETIRED", "fingerprints", "in_cache", "in_checkpoint", "ran_bfs"]
