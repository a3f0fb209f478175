"""What a writer of whole answers is told of its search, and of its own last reply."""

import re

from swarms_tot import Verdict
from swarms_tot.models import FunctionCall
from swarms_tot.roles.generators import MAX_HISTORY, MAX_SHORT_CHARS
from swarms_tot.testing import ScriptedModel, paths_in
from tests.engine.test_refine import refine
from tests.support.searching import asked


def answering(*replies):
    left = iter(replies)
    return ScriptedModel(respond=lambda request: next(left, None))


def look(at: int = 0):
    """Look."""
    return "Blue."


def test_with_an_objective_every_request_has_the_record_and_the_latest_short_answers():
    values = [50, 7, *range(100, 140)]
    plans = [f"{value} plan" + "." * MAX_SHORT_CHARS * (value == 135) for value in values]
    model = answering(*({"answer": plan} for plan in plans))
    refine(model=model, minimize=lambda task, answer: int(answer.split()[0]), calls=len(values), breadth=1)
    later = model.requests[2:]
    assert {bool(paths_in(request)) for request in later} == {True, False}
    for request in later:
        assert "to be beaten: 7." in request.prompt and "- Value 7: 7 plan" in request.prompt
        assert "a better value" in request.prompt and "what is wrong" not in request.prompt
    listed = re.findall(r"^- Value (\d+)", later[-1].prompt, re.MULTILINE)
    assert len(listed) == MAX_HISTORY + 1 and listed[-1] == "138" and "135" not in listed


def test_a_rubric_has_a_line_for_each_criterion():
    marks = {"true": {"reasoning": "Omits\n212.", "score": 0.4}, "short": {"reasoning": "Fine.", "score": 1}}
    model = ScriptedModel(respond=lambda request: {"marks": marks} if request.role == "evaluator" else None)
    refine(model=model, rubric={"true": 1, "short": 1}, calls=6)
    assert "\n- true (0.40): Omits 212.\n- short (1.00): Fine.\n" in asked(model, "generator")[1].prompt


def test_an_answer_that_comes_back_unchanged_is_not_asked_for_in_the_same_words():
    for judge in {"check_answer": lambda *_: Verdict.invalid("No.")}, {"maximize": lambda *_: 1}:
        refine(model=(model := ScriptedModel(answer=lambda path: "Same.")), calls=3, **judge)
        assert "different one" in model.requests[2].prompt and "different one" not in model.requests[1].prompt


def test_a_call_to_no_tool_is_told_which_there_are():
    refine(model=(model := answering(FunctionCall("run_tests", {}))), tools=[look], check_answer=lambda *_: True)
    assert "does not exist. There are: WriteAnswer, look." in model.requests[1].prompt


def test_the_end_of_the_tools_is_announced():
    model = ScriptedModel(respond=lambda request: FunctionCall("look", {}) if request.functions[1:] else None)
    refine(model=model, tools=[look], max_tool_rounds=2, check_answer=lambda *_: True)
    told = [("last round" in request.prompt, "No more tools" in request.prompt) for request in model.requests]
    assert told == [(False, False), (True, False), (True, True)]


def test_a_reply_that_cannot_be_used_is_answered_once():
    refine(model=(model := answering("Plain text.")), check_answer=lambda *_: True)
    assert model.requests[1].prompt.count("WriteAnswer") == 1
