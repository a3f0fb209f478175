"""Functions that an orchestrator puts in `tools_list_dictionary`."""

import json

import pytest
from swarms.structs.auction_swarm import BID_TOOL
from swarms.structs.groupchat import RESPOND_TOOL

from swarms_tot import Budget, TreeOfThoughts, Verdict
from swarms_tot.errors import ModelError, SettingsError
from tests.agent.world import TASK


def tool(name, **properties):
    parameters = {"type": "object", "properties": properties, "required": list(properties)}
    return {"type": "function", "function": {"name": name, "description": f"To {name}.", "parameters": parameters}}


GRADE = tool("grade", mark={"type": "integer", "maximum": 5})


def calls_of(agent, *tools):
    agent.tools_list_dictionary = list(tools)
    return [(each["function"]["name"], json.loads(each["function"]["arguments"])) for each in agent.run(TASK)]


def by_rules(verdict):
    return TreeOfThoughts(
        generator=lambda task, steps: ["Rule"], verifier=lambda task, steps: verdict, evaluation_strategy="none"
    )


def test_the_answer_call_fills_in_the_function_and_is_checked_by_its_schema(world):
    marks = iter([9, 4])
    world.script["grade"] = lambda seen: {"mark": next(marks)}
    assert calls_of(world.tot(output_type="json"), GRADE) == [("grade", {"mark": 4})]
    first, second = world.calls("grade")
    assert first.functions["grade"] == GRADE["function"]["parameters"]
    assert "The answer is 42." in first.prompt
    assert "9 is greater than the maximum of 5" in second.prompt
    assert len(world.server.requests) == 4


def test_the_model_chooses_among_several(world):
    world.script["CallFunctions"] = {"skip": {"why": "Dull."}}
    assert calls_of(world.tot(), GRADE, tool("skip", why={"type": "string"})) == [("skip", {"why": "Dull."})]
    assert list(world.calls("CallFunctions")[0].functions["CallFunctions"]["properties"]) == ["grade", "skip"]


def test_each_of_several_keeps_its_own_references(world):
    tools = [tool(name, value={"$ref": "#/definitions/Value"}) for name in ("count", "spell")]
    for each, kind in zip(tools, ({"type": "integer"}, {"type": "string", "pattern": r"^\p{L}+$"}), strict=True):
        each["function"]["parameters"]["definitions"] = {"Value": kind}
    words = iter(["R2", "Zoë"])
    world.script["CallFunctions"] = lambda seen: {"spell": {"value": next(words)}}
    assert calls_of(world.tot(), *tools) == [("spell", {"value": "Zoë"})]
    offered = world.calls("CallFunctions")[0].functions["CallFunctions"]["properties"]
    assert [field["properties"]["value"]["type"] for field in offered.values()] == ["integer", "string"]


def test_a_verified_answer_is_put_into_the_function(world):
    agent = world.tot(verifier=lambda task, steps: Verdict.solved("ONE-MARK"))
    assert calls_of(agent, GRADE) == [("grade", {"mark": 1})]
    assert "ONE-MARK" in world.calls("grade")[0].prompt


@pytest.mark.parametrize("calls", [1, 2, 3])
@pytest.mark.parametrize("function", [GRADE, BID_TOOL, RESPOND_TOOL])
def test_the_call_is_made_within_the_budget(world, function, calls):
    [(name, _)] = calls_of(world.tot(budget=Budget(calls=calls)), function)
    assert name == function["function"]["name"]
    assert len(world.server.requests) == (1 if name == "bid" else calls)


def test_no_call_is_made_up_when_the_budget_allows_none(world):
    with pytest.raises(ModelError, match="no valid call to grade"):
        calls_of(world.tot(budget=Budget(calls=0)), GRADE)
    assert not world.server.requests


def test_a_bid_after_a_group_chat_is_one_call_to_the_answering_model(world):
    agent = world.tot(answer_model="gpt-4o-mini", stages="auto", escalate=True, check_answer=lambda task, answer: False)
    assert calls_of(agent, RESPOND_TOOL, BID_TOOL) == [("bid", {"confidence": 0.9, "estimated_cost": 0.9})]
    assert [seen.body["model"] for seen in world.server.requests] == ["gpt-4o-mini"]


def test_an_agent_of_rules_calls_no_model(world):
    solves = by_rules(Verdict.solved("DONE"))
    assert calls_of(solves, RESPOND_TOOL) == [("respond", {"score": 1, "message": "DONE"})]
    assert calls_of(solves, BID_TOOL) == [("bid", {"confidence": 0.5, "estimated_cost": 1})]
    assert calls_of(by_rules(Verdict.invalid()), RESPOND_TOOL) == [("respond", {"score": 0, "message": ""})]
    assert calls_of(by_rules(Verdict.solved('{"mark": 2}')), GRADE) == [("grade", {"mark": 2})]
    assert not world.server.requests


@pytest.mark.parametrize("wrong", ["grade", tool("grade", mark={"type": "whole"})])
def test_what_is_no_function_is_refused(world, wrong):
    with pytest.raises(SettingsError, match="tools_list_dictionary"):
        calls_of(world.tot(), wrong)
    assert not world.server.requests
