"""Strategies choose what to do next. They do no I/O and know nothing of models.

Pass one as `search_algorithm`, or write your own: docs/extending.md shows how.
"""

from swarms_tot.strategies.actions import Action, Attempt, Compute, Expand, Finish, Rate, Rounds, Sample
from swarms_tot.strategies.astar import AStar
from swarms_tot.strategies.base import Ranking, Strategy
from swarms_tot.strategies.baselines import CheckAndRetry, OneCall
from swarms_tot.strategies.best_first import BestFirst
from swarms_tot.strategies.best_of import BestOf
from swarms_tot.strategies.breadth_first import BreadthFirst
from swarms_tot.strategies.chain import Chain
from swarms_tot.strategies.common import act, finish, survivors
from swarms_tot.strategies.consensus import Consensus
from swarms_tot.strategies.context import Context, Writer
from swarms_tot.strategies.depth_first import DepthFirst
from swarms_tot.strategies.lanes import Lanes
from swarms_tot.strategies.mcts import MCTS
from swarms_tot.strategies.refine import Refine
from swarms_tot.tree.growth import Tree

STRATEGIES: dict[str, type[Strategy]] = {
    kind.name: kind for kind in (BreadthFirst, DepthFirst, BestFirst, AStar, MCTS, Refine, Consensus, BestOf)
}
"""Those that `search_algorithm` can name. It is for the package's own use, and no place to register one."""
AUTO = "auto"
ALGORITHMS = (AUTO, *STRATEGIES)

__all__ = [
    "MCTS",
    "AStar",
    "Action",
    "Attempt",
    "BestFirst",
    "BestOf",
    "BreadthFirst",
    "Chain",
    "CheckAndRetry",
    "Compute",
    "Consensus",
    "Context",
    "DepthFirst",
    "Expand",
    "Finish",
    "Lanes",
    "OneCall",
    "Ranking",
    "Rate",
    "Refine",
    "Rounds",
    "Sample",
    "Strategy",
    "Tree",
    "Writer",
    "act",
    "finish",
    "survivors",
]
