"""How many model calls some settings can make."""

from dataclasses import replace

from swarms_tot.calls.retry import most_requests
from swarms_tot.engine.settings import Settings
from swarms_tot.roles.confirming import MAX_RATINGS
from swarms_tot.strategies import Context
from swarms_tot.workdir.workspace import is_command


def max_calls(settings: Settings, *, retries: bool = True) -> int:
    """The most requests that one search can send; with `retries=False`, the most if none fails."""

    def for_each_call(role: str) -> int:
        routes = [route for name, route in settings.routes().items() if name.startswith(role)]
        # An ask that one writer fails goes to the next.
        return sum(len(one.models) * most_requests(one.retries) for one in routes) if retries else len(routes[:1])

    most = sum(calls * for_each_call(role) for role, calls in calls_by_role(settings, settings.context).items())
    limit = settings.limits.calls
    return most if limit is None else min(most, limit)


def calls_by_role(settings: Settings, context: Context) -> dict[str, int]:
    """The most that each role makes, if none fails."""
    strategy = settings.strategy
    asks = strategy.most_asks(context)
    with_tools = 1 + settings.tool_rounds if settings.tools else 1
    samples = context.rate_calls
    if settings.n_evaluate_samples == "auto":  # Each node is confirmed on its own.
        samples, context = MAX_RATINGS, replace(context, rates_together=False)
    drafts = settings.escalate + strategy.revises
    restated = settings.answer_schema is not None and settings.verifier is not None
    finals = asks * (1 if strategy.whole_answers else settings.num_thoughts) + drafts
    looks = finals * MAX_RATINGS if context.confirms and settings.n_evaluate_samples != "auto" else 0
    judged = sum(is_command(one) for one in (settings.verifier, settings.check_answer) if settings.workdir)
    checked = asks * settings.num_thoughts + 1 if settings.check_answer else 0
    return {
        "planner": 1,
        "generator": asks * context.ask_calls * (with_tools + judged),
        "evaluator": (strategy.most_ratings(context) + drafts) * samples + looks,
        "answer": settings.escalate * with_tools + (0 if strategy.whole_answers else 1 + restated + checked),
    }
