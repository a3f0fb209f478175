"""Strategies compose, and each action says whether it makes a step or a whole answer."""

import itertools

import pytest

from swarms_tot import Budget, TreeOfThoughts, Verdict
from swarms_tot.config import Source, as_yaml
from swarms_tot.engine import Settings, max_calls
from swarms_tot.errors import CheckpointError, SettingsError
from swarms_tot.strategies import (
    Attempt,
    BestFirst,
    BreadthFirst,
    Chain,
    CheckAndRetry,
    Consensus,
    DepthFirst,
    Expand,
    Finish,
    OneCall,
    Rate,
    Refine,
    Strategy,
)
from swarms_tot.testing import ScriptedModel, paths_in
from tests.support.searching import Lock, asked, nodes, search

PARTS = [OneCall(), CheckAndRetry(), Refine(), Consensus(), DepthFirst(), BestFirst()]


def test_a_first_answer_that_passes_ends_the_chain():
    result = search(model=ScriptedModel(), search_algorithm=Chain(OneCall(), Refine()), check_answer=lambda *_: True)
    assert (result.verified, result.llm_calls, result.route) == (True, 1, "direct")


def test_the_next_strategy_goes_on_from_what_failed():
    def check(task, answer):
        return "revised" in answer or Verdict.invalid("Too rough.")

    result = search(model=(model := ScriptedModel()), search_algorithm=Chain(OneCall(), Refine()), check_answer=check)
    assert (result.verified, result.llm_calls, result.best_node.depth) == (True, 2, 2)
    assert paths_in(model.requests[1]) == [("Draft 1",)] and "Too rough." in model.requests[1].prompt


@pytest.mark.parametrize(("score", "calls"), [(0.9, 2), (0.1, None)])
def test_with_no_check_a_rating_decides_as_it_does_for_escalate(score, calls):
    lock = Lock()
    model = lock.model(rate=lambda steps: score if steps == ("?",) else lock.rate(steps), respond=guessing)
    chained = search(model=model, search_algorithm=Chain(OneCall(), BreadthFirst()))
    escalated = search(model=model, escalate=True)
    assert (chained.answer, chained.llm_calls) == (escalated.answer, calls or escalated.llm_calls)
    assert chained.answer == ("?" if calls else lock.code)


def guessing(request):
    return {"answer": "?"} if request.role != "evaluator" and not paths_in(request) else None


@pytest.mark.parametrize(
    "parts", list(itertools.product(PARTS, repeat=2)), ids=lambda two: "+".join(p.name for p in two)
)
def test_no_pair_solves_what_the_check_refuses_or_passes_its_bound(parts):
    settings = {"search_algorithm": Chain(*parts), "budget": Budget(calls=30), "max_depth": 1}
    result = search(model=ScriptedModel(), check_answer=lambda *_: False, **settings)
    assert not result.solved and result.llm_calls <= max_calls(Settings(**settings, check_answer=bool), retries=False)
    assert search(model=ScriptedModel(), check_answer=lambda *_: True, **settings).verified


def test_a_strategy_that_would_never_end_leaves_a_share_for_the_next():
    model = ScriptedModel(propose=lambda steps: [f"way {number}" for number in range(99)], answer=lambda steps: "key")
    settings = {"check_answer": lambda task, answer: answer == "key", "budget": Budget(calls=20), "max_depth": 1}
    result = search(model=model, search_algorithm=Chain(Refine(), BestFirst()), **settings)
    assert result.verified and not result.best_node.whole


@pytest.mark.parametrize("steps", [DepthFirst(), BestFirst()])
def test_a_search_in_steps_starts_afresh_after_any_number_of_answers(steps):
    model = Lock().model(respond=lambda request: None if paths_in(request) else {"answer": str(request.sample)})
    result = search(model=model, search_algorithm=Chain(Consensus(), steps), budget=Budget(calls=300))
    assert (result.solved, result.answer) == (True, Lock().code)


def test_samples_are_counted_by_the_next_vote():
    result = search(model=ScriptedModel(), search_algorithm=Chain(Consensus(margin=2), Consensus(margin=3)))
    assert (result.llm_calls, result.solved) == (2, True)


def test_one_strategy_may_make_both_steps_and_whole_answers():
    class Both(Strategy):
        def search(self, tree, context):
            *steps, answer = yield [Expand(tree.root), Attempt(tree.root)]
            yield [Rate(steps), Rate([answer])]
            yield [Finish(answer)]

    result = search(model=(model := ScriptedModel()), search_algorithm=Both(), num_thoughts=1)
    assert [node.whole for node in nodes(result)[1:]] == [False, True]
    assert [request.functions[0].name for request in asked(model, "evaluator")] == ["EvaluateThought", "ReviewAnswer"]
    assert (result.answer, asked(model, "answer")) == ("Draft 1", [])


def test_a_checkpoint_belongs_to_one_chain(tmp_path):
    for margin in (2, 2):
        search(model=ScriptedModel(), search_algorithm=Chain(OneCall(), Consensus(margin)), checkpoint=tmp_path / "c")
    with pytest.raises(CheckpointError, match="search_algorithm"):
        search(model=ScriptedModel(), search_algorithm=Chain(OneCall(), Consensus(3)), checkpoint=tmp_path / "c")


def test_a_part_must_be_a_strategy():
    with pytest.raises(SettingsError, match="Chain takes strategies"):
        Chain(OneCall, Refine())


def test_a_strategy_with_no_budget_of_its_own_is_left_enough():
    model = Lock().model(respond=lambda request: None if paths_in(request) else {"answer": str(request.sample)})
    result = search(model=model, search_algorithm=Chain(Consensus(), BreadthFirst()))
    assert (result.solved, result.answer) == (True, Lock().code)


@pytest.mark.parametrize("score", [0.1, 1.0])
def test_one_call_after_a_failure_is_no_solution_until_it_is_rated(score):
    answers = itertools.count()
    model = ScriptedModel(
        rate=lambda steps: score,
        respond=lambda request: (request.role != "evaluator" and {"answer": str(next(answers))}) or None,
    )
    result = search(model=model, search_algorithm=Chain(Consensus(), OneCall()))
    assert result.answer and result.solved is (score == 1)


def test_all_parts_share_one_list_of_functions_for_the_prompt_cache():
    model = ScriptedModel(rate=lambda steps: 0.1)
    search(model=model, search_algorithm=Chain(Refine(), Consensus(), BreadthFirst()))
    assert len({request.functions[0].name for request in model.requests}) >= 3
    assert all(request.functions[0] in request.results for request in model.requests)


def test_a_chain_goes_to_a_file_of_settings_and_back(tmp_path):
    text, left_out = as_yaml(Source({"search_algorithm": Chain(Consensus(margin=2), OneCall())}, tmp_path), tmp_path)
    (tmp_path / "a.yaml").write_text(text)
    agent = TreeOfThoughts.from_config(tmp_path / "a.yaml", model=ScriptedModel())
    assert (left_out, agent.search("Go.").llm_calls) == ([], 2)
    named = {"search_algorithm": {"name": "chain", "parts": ["one_call", "refine"]}}
    assert TreeOfThoughts.from_config(named, model=ScriptedModel(), check_answer=lambda *_: True).search("Go.").verified
