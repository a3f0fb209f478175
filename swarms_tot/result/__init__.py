"""What a search returns. It sits above the tree and the viewer, since it also draws itself."""

from swarms_tot.result.result import FORMAT_VERSION, TreeOfThoughtsResult, agreement_of

__all__ = ["FORMAT_VERSION", "TreeOfThoughtsResult", "agreement_of"]
