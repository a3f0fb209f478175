"""How a search ends decides its answer, and whether it is solved and verified."""

import sys
from typing import Annotated

import pytest
from pydantic import AfterValidator, BaseModel, Field

from swarms_tot import Budget, Rating, Thought, Verdict
from swarms_tot.engine import Search, Settings
from swarms_tot.errors import AuthenticationError, CallbackError, InvalidReplyError, TransientError
from swarms_tot.tasks import game24
from swarms_tot.testing import ScriptedModel, paths_in
from swarms_tot.threads import run_sync
from tests.support.searching import ALGORITHMS, PERSISTENT, Lock, asked, find, nodes, search

every_algorithm = pytest.mark.parametrize("algorithm", ALGORITHMS)


@every_algorithm
def test_a_verifiers_answer_is_never_rewritten(algorithm):
    lock = Lock()
    model = lock.model(answer=lambda steps: "rewritten")
    result = search(model=model, verifier=lock.verify, search_algorithm=algorithm)
    assert (result.answer, result.solved, result.verified, result.stop_reason) == ("bca", True, True, "solved")
    assert result.solutions == [result.best_node] == [find(result, "b", "c", "a")]
    assert not asked(model, "answer")


@every_algorithm
def test_a_failed_answer_check_sends_the_search_on(algorithm):
    checked = []

    def check(task, answer):
        checked.append(answer)
        return len(checked) == 2 or Verdict.invalid("not this one")

    result = search(model=ScriptedModel(answer="/".join), check_answer=check, search_algorithm=algorithm)
    assert (result.answer, result.solved, result.verified) == (checked[1], True, True)
    failed = find(result, *checked[0].split("/"))
    assert (failed.status, failed.reason, failed.pruned) == ("rejected", "not this one", True)


@every_algorithm
def test_a_rating_alone_solves_but_does_not_verify(algorithm):
    model = Lock().model()
    result = search(model=model, search_algorithm=algorithm)
    assert (result.answer, result.solved, result.verified) == ("bca", True, False)
    assert len(asked(model, "answer")) == 1


@every_algorithm
@pytest.mark.parametrize("checker", [{"verifier": game24.verify}, {"check_answer": game24.check_answer}])
def test_a_wrong_answer_rated_high_is_not_solved(algorithm, checker):
    wrong = "(12 / 2) × (5 − 3) = 24"
    model = ScriptedModel(propose=lambda steps: [Thought(wrong, is_final=True)], answer=lambda steps: wrong)
    result = search(game24.task("2 3 5 12"), model=model, search_algorithm=algorithm, **checker)
    assert (result.solved, result.verified, result.stop_reason, result.solutions) == (False, False, "exhausted", [])
    assert find(result, wrong).status == "rejected"
    assert result.best_node is None


@every_algorithm
def test_a_valid_step_at_the_greatest_depth_is_a_dead_end(algorithm):
    model = ScriptedModel(propose=lambda steps: ["on"], rate=lambda steps: 1.0, answer=lambda steps: "a guess")
    result = search(model=model, verifier=lambda task, steps: Verdict.valid(), search_algorithm=algorithm)
    assert (result.answer, result.solved, result.stop_reason) == ("a guess", False, "exhausted")
    assert find(result, "on", "on", "on").status == "pruned"


def test_a_claim_to_be_final_does_not_stop_a_path_that_the_verifier_finds_unfinished():
    lock = Lock()
    model = lock.model(propose=lambda steps: [Thought(step, is_final=True) for step in "abc"])
    assert search(model=model, verifier=lock.verify).answer == "bca"


def test_with_both_checkers_the_verifiers_answer_must_pass_too():
    lock = Lock()
    result = search(model=lock.model(), verifier=lock.verify, check_answer=lambda task, answer: False)
    assert not result.verified
    assert find(result, "b", "c", "a").status == "rejected"


@every_algorithm
def test_rules_alone_call_no_model(algorithm):
    lock, model = Lock(), ScriptedModel()
    rules = {"generator": lambda task, steps: ["a", "b", "c"], "evaluator": lambda task, steps: lock.rate(steps)}
    result = search(model=model, search_algorithm=algorithm, **rules)
    assert (result.steps, result.answer, result.llm_calls, model.requests) == (list("bca"), "a", 0, [])


@every_algorithm
@pytest.mark.parametrize("fault", ["I like it.", TransientError("503")])
def test_a_failed_rating_leaves_the_node_unscored_and_alive(algorithm, fault):
    def respond(request):
        if request.role == "evaluator" and paths_in(request) == [("b",)]:
            if isinstance(fault, Exception):
                raise fault
            return fault
        return None

    result = search(model=Lock().model(respond=respond), search_algorithm=algorithm)
    assert (result.answer, result.solved) == ("bca", True)
    assert (find(result, "b").score, find(result, "b").status) == (None, "expanded")
    assert result.faults in ({"invalid_reply": 4}, {"server_error": 6})


@pytest.mark.parametrize("algorithm", ["bfs", "dfs"])
@pytest.mark.parametrize("rating", [0.4, Rating(0.9, dead_end=True)])
def test_beam_and_depth_first_prune(algorithm, rating):
    result = search(model=ScriptedModel(rate=lambda steps: rating), search_algorithm=algorithm)
    assert [node.status for node in nodes(result)] == ["expanded", "pruned", "pruned", "pruned"]
    assert not result.solved


@pytest.mark.parametrize("algorithm", PERSISTENT)
def test_a_models_dead_end_only_defers_but_codes_removes(algorithm):
    lock = Lock()

    def rate(steps):
        return Rating(0, dead_end=True) if tuple(steps) == ("b",) else 0.9

    settings = {"verifier": lock.verify, "search_algorithm": algorithm}
    assert search(model=lock.model(rate=rate), **settings).verified
    by_code = search(model=lock.model(), evaluator=lambda task, steps: rate(steps), **settings)
    assert not by_code.solved
    assert find(by_code, "b").status == "pruned"


@every_algorithm
@pytest.mark.parametrize("error", [AuthenticationError, TransientError, InvalidReplyError])
def test_a_search_whose_every_call_fails_gives_no_answer(algorithm, error):
    def respond(request):
        raise error("no")

    model = ScriptedModel(respond=respond)
    with pytest.raises(error) as raised:
        search(model=model, search_algorithm=algorithm)
    result = raised.value.result
    assert (result.answer, result.stop_reason, result.llm_calls) == ("", "error", len(model.requests))
    assert len(model.requests) <= 18


@every_algorithm
def test_an_evaluator_that_is_down_stops_the_search(algorithm):
    def respond(request):
        if request.role != "generator":
            raise TransientError("503")

    model = ScriptedModel(respond=respond)
    with pytest.raises(TransientError):
        search(model=model, search_algorithm=algorithm)
    assert len(model.requests) < 40
    with pytest.raises(TransientError):
        search(model=model, generator=lambda task, steps: ["a"], budget=Budget(calls=3), search_algorithm=algorithm)


@every_algorithm
def test_a_branch_that_could_not_be_asked_is_not_taken_for_exhausted(algorithm):
    lock = Lock()
    model = lock.model(respond=lambda r: "Hm." if r.role == "generator" and paths_in(r) == [("b",)] else None)
    with pytest.raises(InvalidReplyError):
        search(model=model, verifier=lock.verify, search_algorithm=algorithm)


@pytest.mark.parametrize("escalate", [False, True])
@pytest.mark.parametrize("algorithm", [*ALGORITHMS, "refine", "best_of"])
def test_a_judge_that_cannot_tell_solves_nothing(algorithm, escalate):
    model = ScriptedModel(rate=lambda steps: 0.5)
    result = search(model=model, search_algorithm=algorithm, max_depth=1, escalate=escalate)
    assert (result.solved, result.solutions, result.stop_reason == "solved") == (False, [], False)
    assert result.answer and all(node.status != "solved" for node in nodes(result))


@pytest.mark.parametrize("algorithm", ["bfs", "dfs"])
def test_nor_does_it_cost_the_built_in_algorithms_a_call(algorithm):
    results = [search(model=ScriptedModel(rate=lambda _, s=s: s), search_algorithm=algorithm) for s in (0.5, 0.9)]
    assert results[0].llm_calls == results[1].llm_calls
    assert search(model=ScriptedModel(rate=lambda _: 0.5), search_algorithm=algorithm, value_threshold=0.4).solved


def test_a_check_that_exits_is_an_error_like_any_other():
    with pytest.raises(CallbackError, match="SystemExit"):
        search(model=ScriptedModel(), check_answer=lambda task, answer: sys.exit(1))


def test_the_schemas_validators_run_once():
    class Price(BaseModel):
        cents: Annotated[int, AfterValidator(lambda dollars: dollars * 100), Field(serialization_alias="c")]

    assert search(model=ScriptedModel(answer=lambda steps: {"cents": 2}), answer_schema=Price).parsed.cents == 200


def test_a_budget_spent_on_failures_gives_no_answer():
    with pytest.raises(InvalidReplyError):
        search(model=ScriptedModel(respond=lambda request: "Hello."), budget=Budget(calls=2))


def test_a_failed_answer_call_is_an_error_that_names_the_model_and_keeps_the_solution():
    def respond(request):
        return "Hello." if request.role == "answer" else None

    with pytest.raises(InvalidReplyError, match="scripted gave no usable reply") as raised:
        search(model=Lock().model(respond=respond))
    assert (raised.value.result.solved, raised.value.result.steps) == (True, list("bca"))


@pytest.mark.parametrize("slot", ["generator", "evaluator", "verifier", "step_cost", "on_event"])
def test_a_function_that_raises_keeps_its_traceback_and_the_tree(slot):
    fine = {"generator": ["a"], "evaluator": 0.9, "verifier": Verdict.valid(), "step_cost": 1, "on_event": None}

    def breaks(first, steps=()):
        if len(steps) == 2 or getattr(first, "depth", 0) == 2:
            raise KeyError("lost")
        return fine[slot]

    with pytest.raises(CallbackError, match=f"{slot} raised KeyError") as raised:
        search(model=ScriptedModel(), **{slot: breaks})
    assert isinstance(raised.value.__cause__, KeyError)
    assert raised.value.result.root.children
    assert raised.value.result.stop_reason == "error"


@pytest.mark.parametrize(
    ("slot", "value"),
    [
        ("verifier", True),
        ("verifier", Verdict.valid(state={1, 2})),
        ("check_answer", "wrong"),
        ("check_answer", None),
        ("evaluator", 7),
        ("evaluator", float("nan")),
        ("generator", "one step"),
        ("generator", [3]),
        ("step_cost", -1),
    ],
)
def test_a_function_that_returns_the_wrong_thing_is_named(slot, value):
    with pytest.raises(CallbackError, match=slot):
        search(model=ScriptedModel(), **{slot: lambda task, steps: value})


@every_algorithm
def test_several_solutions_come_best_first_and_all_inform_the_answer(algorithm):
    model = ScriptedModel(propose=lambda steps: ["a", "b", "c"], rate=lambda s: {"a": 0.6, "b": 0.9, "c": 0.7}[s[-1]])
    result = search(model=model, num_solutions=3, max_depth=1, search_algorithm=algorithm)
    assert [node.content for node in result.solutions] == ["b", "c", "a"]
    assert paths_in(asked(model, "answer")[0]) == [("b",), ("c",), ("a",)]


@every_algorithm
@pytest.mark.parametrize("checked", [False, True])
@pytest.mark.parametrize(("bar", "stop"), [(0.9, "solved"), (0.99, "exhausted")])
def test_good_enough_goes_on_and_keeps_the_best(algorithm, checked, bar, stop):
    def rate(steps):
        return {("a",): 0.9, ("b",): 0.7, ("b", "b"): 0.95}.get(tuple(steps), 0.6)

    def verify(task, steps):
        return Verdict.solved() if len(steps) == 2 else Verdict.valid()

    model = ScriptedModel(propose=lambda steps: ["a", "b"], rate=rate)
    result = search(
        model=model, max_depth=2, good_enough=bar, verifier=verify if checked else None, search_algorithm=algorithm
    )
    assert (result.steps, result.solved, result.stop_reason) == (["b", "b"], True, stop)


class Code(BaseModel):
    letters: str
    length: int


def test_the_answer_call_fills_in_the_schema():
    model = Lock().model(answer=lambda steps: {"letters": "".join(steps), "length": 3})
    result = search(model=model, answer_schema=Code)
    assert result.parsed == Code(letters="bca", length=3) == Code.model_validate_json(result.answer)
    assert result.to_dict()["parsed"] == {"letters": "bca", "length": 3}
    assert len(asked(model, "answer")) == 1


@pytest.mark.parametrize(("answer", "calls"), [('{"letters": "x", "length": 1}', 0), ("It is x.", 1)])
def test_a_verified_answer_is_parsed_by_one_more_call_only_if_need_be(answer, calls):
    model = ScriptedModel(answer=lambda steps: {"letters": "x", "length": 1})
    result = search(model=model, verifier=lambda task, steps: Verdict.solved(answer), answer_schema=Code)
    assert (result.answer, result.parsed) == (answer, Code(letters="x", length=1))
    assert len(asked(model, "answer")) == calls


@pytest.mark.parametrize("thoughts", [1, 3])
def test_ctrl_c_inside_a_function_keeps_the_tree(thoughts):
    def review(task, steps, score):
        raise KeyboardInterrupt

    cut = Search(Settings(model=ScriptedModel(rate=lambda steps: 0.5), review=review, num_thoughts=thoughts), "Go.")
    with pytest.raises(KeyboardInterrupt):
        run_sync(cut.run())
    assert (cut.result.stop_reason, len(cut.result.root.children)) == ("cancelled", thoughts)
