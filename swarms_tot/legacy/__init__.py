"""Finds replies in checkpoints and caches of earlier formats. Nothing else knows how those were keyed or stored."""

from swarms_tot.legacy.replies import in_cache, in_checkpoint

__all__ = ["in_cache", "in_checkpoint"]
