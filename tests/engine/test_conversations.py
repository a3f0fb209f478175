"""An attempt is a conversation, whose turns are only ever appended."""

import asyncio
import json
from itertools import pairwise

import hypothesis
import pytest
from hypothesis import strategies as st

from swarms_tot import Budget, Verdict, tools
from swarms_tot.errors import ContextWindowError, ModelError, OutputCapError, SettingsError
from swarms_tot.models import FunctionCall, Reply
from swarms_tot.strategies import Lanes, OneCall, Sample, Strategy, act
from swarms_tot.testing import ScriptedModel, paths_in
from swarms_tot.tree import Usage
from tests.support.searching import asked, search


def look(at: int = 0) -> str:
    """Look at a thing."""
    return f"thing {at} is brass"


def replying(*replies):
    """In turn within a conversation, and then with a valid answer."""

    def respond(request):
        place = sum(turn["role"] == "assistant" for turn in request.messages)
        return replies[place] if place < len(replies) else None

    return ScriptedModel(respond=respond)


def attempt(model, **settings):
    settings = {"tools": [look], "max_tool_rounds": 20, "check_answer": lambda *_: True} | settings
    return search(model=model, search_algorithm=OneCall(), **settings)


CALLS = st.sampled_from(
    [
        FunctionCall("look", {"at": 1}, "a"),
        FunctionCall("look", {"at": 2}, "b"),
        FunctionCall("look", {"at": 2}),
        FunctionCall("look", "{broken", "c"),
        FunctionCall("nothing", {}, "d"),
        FunctionCall("WriteAnswer", {"answer": "Too soon."}, "e"),
    ]
)
REPLIES = st.one_of(
    st.builds(Reply, st.sampled_from(["", "A plan."]), st.lists(CALLS, max_size=4).map(tuple), thinking=st.just([1])),
    st.sampled_from([Reply('{"name": "look", "arguments": {"at": 3}}'), Reply("Half a", truncated=True)]),
)


@hypothesis.given(st.lists(REPLIES, max_size=3), st.integers(1, 4))
def test_each_request_begins_with_the_last_and_every_call_is_answered(tmp_path_factory, replies, rounds):
    settings = {"max_tool_rounds": rounds, "checkpoint": tmp_path_factory.mktemp("talk") / "ckpt"}
    result = attempt(model := replying(*replies), **settings)
    for before, after in pairwise(model.requests):
        assert after.messages[: len(before.messages)] == before.messages and after.tools == before.tools
    turns = model.requests[-1].messages
    for place, turn in enumerate(turns):
        ids = [call["id"] for call in turn.get("tool_calls", ())]
        assert [each.get("tool_call_id") for each in turns[place + 1 :][: len(ids)]] == ids
        assert all(ids) and len(set(ids)) == len(ids)
    assert attempt(unasked := replying(), **settings).answer == result.answer and not unasked.requests


def test_thinking_comes_back_beside_its_call_even_after_resuming(tmp_path):
    thinking = {"blocks": [{"signature": "abc"}]}
    first = Reply("I will look.", (FunctionCall("look", {"at": 7}, "call_1"),), thinking=thinking)
    attempt(replying(first), checkpoint=tmp_path / "ckpt", budget=Budget(calls=2))
    attempt(model := replying(first), checkpoint=tmp_path / "ckpt")
    (request,) = model.requests
    call = {"id": "call_1", "type": "function", "function": {"name": "look", "arguments": '{"at": 7}'}}
    assert request.messages[-2:] == [
        {"role": "assistant", "content": "I will look.", "tool_calls": [call], "thinking": thinking},
        {"role": "tool", "tool_call_id": "call_1", "content": "thing 7 is brass"},
    ]
    assert "Open the lock." in request.prompt and "thing 7 is brass" in request.prompt


def test_calls_that_were_not_run_are_told_why():
    calls = (FunctionCall("run_tests", {}), *(FunctionCall("look", {"at": at}) for at in range(10)))
    result = attempt(model := replying(Reply("My plan:\n1. Mind the refunds.", calls)))
    said = [turn["content"] for turn in model.requests[1].messages if turn["role"] == "tool"]
    assert "no such tool" in said[0] and [text.startswith("Not run") for text in said[8:]] == [False, True, True]
    assert len(result.best_node.tool_calls) == 8 and paths_in(model.requests[1]) == []


def test_a_conversation_that_fills_the_window_begins_anew_from_its_edits(tmp_path):
    def respond(request):
        if len(request.messages) > 6:
            raise ContextWindowError("Too long.")
        number = len(written)
        written.append(number)
        return FunctionCall("write_file", {"path": f"{number}.txt", "content": "x\n"}) if number < 5 else None

    written, model = [], ScriptedModel(respond=respond)
    result = attempt(model, workdir=tmp_path, tools=tools.file_tools())
    assert result.solved and len(result.changed_files) == 5
    assert "+++ b/2.txt" in model.requests[-1].prompt


def test_earlier_chat_keeps_its_roles_and_files():
    pdf = {"type": "file", "file": {"filename": "a.pdf", "file_data": "data:application/pdf;base64,JVBERg=="}}
    chat = [
        {"role": "system", "content": "Be terse."},
        {"role": "user", "content": [{"type": "text", "text": "Read this."}, pdf]},
        {"role": "assistant", "content": "Done."},
    ]
    search("Go on.", model=(model := ScriptedModel()), messages=[*chat, {"role": "Editor", "content": "Shorter."}])
    for request in model.requests:
        assert request.messages[1:-1] == [*chat, {"role": "user", "content": "[Editor] Shorter."}]
        assert "Be terse." in request.prompt and "Be terse." not in request.messages[-1]["content"]
    with pytest.raises(SettingsError, match="input_audio"):
        search(model=model, messages=[{"role": "user", "content": [{"type": "input_audio"}]}])


def test_a_long_task_is_sent_once_before_the_rest_follow():
    class Caching(ScriptedModel):
        def cached_prefix(self, request):
            return "the task"

    async def respond(request):
        await asyncio.sleep(0)
        seen.append(len(model.requests))

    seen, model = [], Caching(respond=respond)
    search(model=model, search_algorithm="consensus")
    assert seen == [1, 3, 3]


def test_all_roles_list_the_same_results_unless_there_is_one_call():
    search(model=(model := ScriptedModel()), evaluation_strategy="vote", tools=[look])
    (results,) = {json.dumps([[one.name, one.parameters] for one in request.results]) for request in model.requests}
    assert all(f'"{request.functions[0].name}"' in results for request in model.requests)
    assert not any(request.tools for request in asked(model, "evaluator"))
    search(model=(model := ScriptedModel()), search_algorithm=OneCall())
    assert [request.results for request in model.requests] == [()]


def test_replies_without_end_stop_the_search_early():
    with pytest.raises(ModelError, match="Set max_tokens") as caught:
        search(model=(model := ScriptedModel(respond=lambda request: "x" * 5_000_000)), search_algorithm="refine")
    assert len(model.requests) == 2 and "briefer" not in str(caught.value)


def test_thinking_that_fills_the_users_own_cap_is_reported_at_once():
    model = ScriptedModel(respond=lambda request: Reply(usage=Usage(10, 500), truncated=True))
    model.max_tokens = 500
    with pytest.raises(OutputCapError, match="Raise max_tokens"):
        search(model=model, search_algorithm="refine")
    assert len(model.requests) == 1


def test_a_call_that_is_cancelled_in_flight_is_counted_as_it_may_be_billed():
    class Racing(Strategy):
        needs_lockstep, whole_answers = False, True

        def search(self, tree, context):
            yield from Lanes(context, lambda samples: act(samples, context)).advance([Sample(), Sample()])
            return "solved"

    async def respond(request):
        if request.sample:
            await asyncio.Event().wait()

    result = search(model=ScriptedModel(respond=respond, price=(1, 1)), search_algorithm=Racing(), lockstep=False)
    assert result.usage_estimated and result.cost_usd == pytest.approx(2 * result.root.cost_usd) != 0


@pytest.mark.parametrize("algorithm", ["refine", "best_first"])
def test_feedback_that_prints_the_time_costs_no_reply_on_resuming(algorithm, tmp_path):
    clock = iter(range(1000))

    def check(task, answer):
        return Verdict.invalid(f"Failed at {next(clock)}.", score=0.5)

    settings = {"search_algorithm": algorithm, "check_answer": check, "checkpoint": tmp_path / "ckpt", "max_depth": 1}
    search(model=ScriptedModel(), budget=Budget(calls=9), **settings)
    resumed = search(model=(model := ScriptedModel()), budget=Budget(calls=12), **settings)
    assert len(model.requests) <= 3 and "Failed at 0." in [node.reason for node in resumed.root.walk()]
    assert search(model=ScriptedModel(), **settings | {"check_answer": lambda *_: True}).verified
