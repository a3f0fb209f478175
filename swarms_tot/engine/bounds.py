"""How many model calls some settings can make."""

from swarms_tot.engine.calls.retry import most_requests
from swarms_tot.engine.settings import Settings
from swarms_tot.roles.toolbox import MAX_TOOL_ROUNDS
from swarms_tot.tree.growth import MAX_ASKS, MAX_CHILDREN, MAX_NODES


def max_calls(settings: Settings, *, retries: bool = True) -> int:
    """The most requests that one search can send; with `retries=False`, the most if none fails."""
    routes = settings.routes()
    most = 0
    for role, calls in _calls_by_role(settings).items():
        if route := routes.get(role):
            most += calls * (len(route.models) * most_requests(route.retries) if retries else 1)
    limit = settings.limits.calls
    return most if limit is None else min(most, limit)


def _calls_by_role(settings: Settings) -> dict[str, int]:
    asks = _most_asks(settings)
    steps = asks * settings.num_thoughts
    calls_per_ask = settings.num_thoughts if settings.generation_strategy == "sample" else 1
    if settings.evaluation_strategy == "value" or settings.good_enough is not None:
        ratings = steps
    elif settings.evaluation_strategy == "vote" and settings.search_algorithm == "bfs":
        ratings = min(settings.most_depth, asks)
    else:
        ratings = asks
    restated = settings.answer_schema is not None and settings.verifier is not None
    return {
        "planner": 1,
        "generator": asks * calls_per_ask * (1 + MAX_TOOL_ROUNDS if settings.tools else 1),
        "evaluator": (ratings + settings.escalate) * settings.n_evaluate_samples,
        "answer": 1 + settings.escalate + restated + (steps + 1 if settings.check_answer else 0),
    }


def _most_asks(settings: Settings) -> int:
    asks_per_node, children = 1, settings.num_thoughts
    if settings.search_algorithm not in ("bfs", "dfs"):
        asks_per_node = MAX_ASKS + (0 if settings.model_generates else MAX_CHILDREN)
        children *= asks_per_node
    most = settings.max_expansions or MAX_NODES * asks_per_node
    widest = settings.breadth if settings.search_algorithm == "bfs" else MAX_NODES
    return min(most, sum(min(children**depth, widest) for depth in range(settings.most_depth)) * asks_per_node)
