"""Prompt caches: what is marked, which functions are offered, and what comes of it on the bill."""

from dataclasses import replace

import pytest

from benchmarks import bill
from swarms_tot import Budget
from swarms_tot.models.functions import function_for
from swarms_tot.models.resolve import resolve
from swarms_tot.roles.schemas import EvaluateThought, FinalAnswer, ProposeThoughts
from tests.providers.helpers import TURNS, adapted, agent_at, exchange, model_at, request
from tests.support.server import Server, fail

RESULTS = tuple(map(function_for, (ProposeThoughts, EvaluateThought, FinalAnswer)))
LONG = "A long story. " * 500
PREMIUM = ["claude-sonnet-5", "openrouter/anthropic/claude-sonnet-5", "gpt-5.6-sol"]


def asking(task, schema=FinalAnswer, rest="", results=RESULTS):
    turns = [TURNS[0], {"role": "user", "content": f"Task:\n{task}\n\n{schema.__name__}{rest}"}]
    return request(schema, turns, shared=len(f"Task:\n{task}"), results=results)


def marks_in(seen):
    return sum(str(seen.body).count(mark) for mark in bill.MARKS)


@pytest.mark.parametrize("name", [*PREMIUM, "claude-sonnet-4-5", "gpt-5.4"])
def test_all_roles_share_the_start_of_a_long_task(name):
    judge, writer = (exchange(name, asked=asking(LONG, schema))[0] for schema in (EvaluateThought, FinalAnswer))
    assert judge.body["tools"] == writer.body["tools"] and len(judge.functions) == 3
    assert (judge.function, writer.function) == ("EvaluateThought", "FinalAnswer")
    assert "claude" not in name or "tool_choice" not in judge.body
    if name != "gpt-5.4":
        assert judge.turns[-1]["content"][0] == writer.turns[-1]["content"][0]
    assert marks_in(judge) == (name != "gpt-5.4")


@pytest.mark.parametrize("name", PREMIUM)
@pytest.mark.parametrize(
    ("asked", "kwargs"),
    [(asking("Short."), {}), (asking(LONG, results=()), {}), (asking(LONG), {"prompt_caching": False})],
    ids=["short", "sent once", "turned off"],
)
def test_what_cannot_gain_pays_no_premium_and_offers_one_function(name, asked, kwargs):
    seen, _ = exchange(name, asked=asked, **kwargs)
    assert (marks_in(seen), list(seen.functions)) == (0, ["FinalAnswer"])
    assert seen.body.get("prompt_cache_options") == ({"mode": "explicit"} if "gpt" in name else None)
    assert resolve(name, kwargs).models[0].cached_prefix(asked) is None


def test_requests_have_one_prefix_only_if_they_can_read_each_others():
    prefix = resolve("claude-sonnet-5", {}).models[0].cached_prefix
    assert prefix(asking(LONG)) == prefix(asking(LONG, EvaluateThought, "More."))
    others = [asking(f"Another. {LONG}"), replace(asking(LONG), tools=RESULTS[:1]), asking(LONG, results=RESULTS[:2])]
    assert len({prefix(one) for one in (asking(LONG), *others)}) == 4
    assert resolve("ollama/qwen3", {}).models[0].cached_prefix(asking(LONG)) is None


@pytest.mark.parametrize("model", bill.PRICES)
@pytest.mark.parametrize("case", ["files", "votes", "search"])
def test_the_bill_is_near_a_hand_written_clients_and_is_reported(case, model):
    result, ours, theirs = bill.compare(case, model)
    assert ours <= bill.MOST_RATIO * theirs and result.cost_usd == pytest.approx(ours, rel=0.02)


@pytest.mark.parametrize("method", ["bfs", "mcts", "refine", "consensus", "best_of"])
def test_each_method_offers_one_list_of_functions(method):
    def differing(seen):
        return {"reasoning": "", "answer": str(seen.number)} if seen.function == "WriteAnswer" else None

    with Server(differing) as server:
        agent_at(server, search_algorithm=method, budget=Budget(calls=8)).search(LONG)
    assert len({tuple(seen.functions) for seen in server.requests}) == 1


def test_a_claude_that_has_no_cache_is_asked_without():
    said = "You invoked an unsupported model or your request did not allow prompt caching."
    with Server(lambda seen: fail(403, said) if marks_in(seen) else None) as server:
        assert adapted(model_at(server, "claude-3-haiku"), asking(LONG)).calls
