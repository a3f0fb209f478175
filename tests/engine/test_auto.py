"""`"auto"`: one call where one will do, and more only where it pays."""

import pytest
from pydantic import BaseModel

from swarms_tot import Budget, TreeOfThoughtsResult
from swarms_tot.engine import Search, Settings, max_calls
from swarms_tot.testing import ScriptedModel
from swarms_tot.threads import run_sync
from tests.support.searching import Lock, search

LETTER = "Dear Sam,\nthank you for the flowers."


def saying(*answers, name="scripted", **script):
    model = ScriptedModel(propose=lambda path: answers, **script)
    model.name = name
    return model


def auto(**settings):
    result = search(search_algorithm="auto", **settings)
    assert result.llm_calls <= max_calls(Settings(search_algorithm="auto", **settings), retries=False)
    assert TreeOfThoughtsResult.from_dict(result.to_dict()).method == result.method
    return result


def ending(result):
    return result.answer, result.method, result.llm_calls, result.solved


@pytest.mark.parametrize("more", [{}, {"escalate": True}, {"lockstep": False}])
def test_with_a_check_it_is_one_call_and_then_refine(more):
    checked = {"check_answer": lambda task, answer: answer == "right", **more}
    assert ending(auto(model=saying("right"), **checked)) == ("right", "one_call", 1, True)
    model = ScriptedModel(answer=lambda path: "right" if path else "wrong")
    assert ending(auto(model=model, **checked)) == ("right", "refine", 2, True)


@pytest.mark.parametrize("lockstep", [True, False])
def test_a_short_answer_gets_a_few_votes(lockstep):
    assert ending(auto(model=saying("42"), lockstep=lockstep)) == ("42", "consensus", 3, True)
    assert ending(auto(model=saying("41", *["42"] * 9), lockstep=lockstep)) == ("42", "consensus", 5, True)
    assert ending(auto(model=saying("1", "2"), lockstep=lockstep)) == ("1", "consensus", 11, False)
    assert ending(auto(model=saying("It is full at 13:54.", *["13:54"] * 9))) == ("13:54", "consensus", 4, True)


@pytest.mark.parametrize("first", ["114 minutes", "$114", "114%"])
def test_a_first_answer_with_a_unit_is_no_rival_of_the_bare_number(first):
    result = auto(model=saying(first, *["114"] * 9))
    assert (result.votes, result.llm_calls) == ({"114": 3}, 4)


def test_no_votes_are_wasted_where_there_is_no_one_answer():
    assert ending(auto(model=saying("很抱歉您的订单延迟送达。我们已经为您办理了退款。")))[1:] == ("one_call", 1, False)
    slogans = saying("Fresh every morning", "Baked with love", "Bread you remember")
    assert ending(auto(model=slogans)) == ("Fresh every morning", "consensus", 3, False)

    class Mail(BaseModel):
        body: str

    model = ScriptedModel(respond=lambda request: {"reasoning": "", "body": f"{LETTER} No. {request.sample}"})
    assert ending(auto(model=model, answer_schema=Mail))[2:] == (3, False)


@pytest.mark.parametrize("refusal", ["I don\u2019t know.", "I'm sorry, but I can't help with that.", "I cannot answer"])
def test_a_refusal_is_never_solved_and_sends_the_task_to_a_dearer_model(refusal):
    result = auto(model=saying(refusal))
    assert (*ending(result), "could not answer" in result.reason) == (refusal, "one_call", 1, False, True)
    voted = search(model=saying(refusal, "I do not have access to that."), search_algorithm="consensus")
    assert ending(voted) == (refusal, "consensus", 3, False)
    for answer, calls in ("7", 4), (LETTER, 2):
        writers = [saying(refusal, name="cheap", price=(1, 1)), saying(answer, name="dear", price=(9, 9))]
        assert ending(auto(generator_model=writers))[::2] == (answer, calls)


def test_an_answer_that_only_looks_like_a_refusal_is_solved():
    assert all(auto(model=saying(one)).solved for one in ("I can't swim", "Unknown", "Cannot be determined"))
    checked = {"search_algorithm": "consensus", "check_answer": lambda task, answer: True}
    assert search(model=saying("I don't know"), **checked).solved


def test_prose_is_one_call_that_nothing_vouches_for_unless_there_is_a_rubric():
    result = auto(model=saying(LETTER))
    assert (*ending(result), result.votes) == (LETTER, "one_call", 1, False, None)
    assert result.reason == "Nothing checked the one answer."
    assert ending(auto(model=saying(LETTER), rubric={"warm": 1})) == (LETTER, "one_call", 3, True)
    weak = ScriptedModel(rate=lambda path: 1.0 if "revised" in path[0] else 0.3)
    assert ending(auto(model=weak, rubric={"warm": 1})) == ("Draft 1, revised 1", "refine", 5, True)


def test_a_schema_is_voted_on_by_field():
    class Total(BaseModel):
        total: int

    result = auto(model=ScriptedModel(answer=lambda path: {"total": 3}), answer_schema=Total)
    assert (result.method, result.llm_calls, result.field_agreement) == ("consensus", 3, {"total": 1})


def test_where_samples_cannot_differ_or_be_paid_for_one_answer_stands():
    assert ending(auto(model=saying("42"), temperature=0)) == ("42", "one_call", 1, False)
    assert ending(auto(model=saying("42"), budget=Budget(calls=1))) == ("42", "one_call", 1, False)


def test_steps_objectives_and_drafts_get_their_own_methods():
    lock = Lock()
    result = auto(model=lock.model(), verifier=lock.verify)
    assert (result.answer, result.method, result.verified) == ("bca", "best_first", True)
    assert auto(model=ScriptedModel(), maximize=lambda task, answer: len(answer), max_expansions=3).method == "refine"
    settings = Settings(model=ScriptedModel(), search_algorithm="auto")
    assert run_sync(Search(settings, "Go.", start="Mine.").run()).method == "refine"


@pytest.mark.parametrize(
    ("said", "settings", "answer", "calls"),
    [
        (["42"], {}, "42", (3, 0)),
        ([LETTER], {}, LETTER, (1, 0)),
        (["42", "41"], {}, "7", (3, 3)),
        (["42"], {"check_answer": lambda task, answer: True}, "42", (1, 0)),
    ],
)
def test_a_dearer_model_is_asked_only_on_disagreement(said, settings, answer, calls):
    cheap, dear = saying(*said, name="cheap", price=(1, 1)), saying("7", name="dear", price=(9, 9))
    result = auto(generator_model=[dear, cheap], **settings)
    assert (result.answer, (len(cheap.requests), len(dear.requests))) == (answer, calls)


def test_or_on_failure():
    cheap, dear = saying("no", name="cheap", price=(1, 1)), saying("yes", name="dear", price=(9, 9))
    result = auto(generator_model=[dear, cheap], check_answer=lambda task, answer: answer == "yes")
    assert (result.verified, result.root.children[0].generated_by) == (True, "cheap")
    assert result.llm_calls == 2
