import asyncio
import json
import threading

import pytest

from swarms_tot import errors
from swarms_tot.models.resolve import resolve
from swarms_tot.models.runner import is_agent
from swarms_tot.tree import Usage
from tests.providers.helpers import TURNS, agent_at, assert_clean, called, complete, conversation, maze, request
from tests.support.server import KEY, Seen, Server, fail, say


def maze_in_words(task):
    return maze(Seen("", {}, {"messages": [{"content": task}]}, 0, 0))


class Runs:
    def run(self, task):
        return f"Sure! {json.dumps(maze_in_words(task))}"


async def awaited(task):
    return maze_in_words(task)


@pytest.mark.parametrize("llm", [Runs(), maze_in_words, awaited])
def test_every_call_goes_to_the_users_own_model(llm):
    with Server() as server:
        result = agent_at(server, {"llm": llm}).search("Go.")
    assert_clean(result)
    assert result.usage_estimated and not server.requests


def test_its_exception_is_the_cause_and_is_not_retried():
    def broken(task):
        raise KeyError("oops")

    with Server() as server, pytest.raises(errors.CallbackError, match="broken raised KeyError") as caught:
        agent_at(server, {"llm": broken}).search("Go.")
    assert isinstance(caught.value.__cause__, KeyError) and caught.value.result.llm_calls == 1


def test_images_are_passed_on_or_refused_but_never_dropped():
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    asked = request(messages=[TURNS[0], {"role": "user", "content": [image, {"type": "text", "text": "What?"}]}])
    assert "AAAA" in complete(resolve(lambda task, imgs=None: imgs[0], {}).models[0], asked).text
    with pytest.raises(errors.ModelError, match="imgs"):
        complete(resolve(lambda task: "", {}).models[0], asked)


def test_a_conversation_arrives_as_text_with_the_task_and_every_result():
    said = complete(resolve(lambda task: task, {}).models[0], conversation(called("a"), called("b"))).text
    places = [said.index(part) for part in ("Be brief.", "[assistant] Hello.", "6 x 7", "In a.", '"b"', "In b.")]
    assert places == sorted(places)


@pytest.fixture
def swarms_agent(monkeypatch):
    import litellm
    from swarms import Agent

    for name in ("ssl_verify", "drop_params", "num_retries", "set_verbose"):  # An Agent changes them.
        monkeypatch.setattr(litellm, name, getattr(litellm, name))
    return lambda server: Agent(
        agent_name="Scout", model_name="gpt-4o", print_on=False, retry_attempts=0, **server.agent_kwargs
    )


def test_a_swarms_agent_gives_its_answer_its_usage_and_its_price(swarms_agent):
    with Server(lambda seen: say(json.dumps(maze(seen)))) as server, Server(maze) as rest:
        scout = swarms_agent(server)
        scout.add_memory("The key is under the mat.")
        memory = scout.short_memory
        assert is_agent(scout) and not is_agent(Runs()) and not is_agent(type(scout))
        result = agent_at(rest, evaluator=scout).search("Go.")
    assert_clean(result)
    assert Usage.from_dict(result.usage_by_role["evaluator"]) == Usage(400, 80) == Usage.from_dict(scout.usage)
    assert result.usage_by_role["evaluator"]["cost_usd"] == pytest.approx(0.0018)
    assert scout.short_memory is memory
    assert all("under the mat" in "".join(seen.texts) for seen in server.requests)
    assert all("".join(seen.texts).count("Steps so far") == 1 for seen in server.requests)


def test_a_swarms_agent_that_fails_is_an_error_without_its_key(swarms_agent):
    with (
        Server(lambda seen: fail(401, f"Bad key {KEY}")) as server,
        pytest.raises(errors.TreeOfThoughtsError) as caught,
    ):
        agent_at(server, generator=swarms_agent(server)).search("Go.")
    assert KEY not in f"{caught.value} {caught.value.__cause__} {caught.value.__context__}"


def test_an_agent_runs_once_at_a_time_and_skips_calls_that_were_cancelled():
    class Slow:
        agent_name = "slow"

        def __init__(self):
            self.runs, self.entered, self.release = 0, threading.Event(), threading.Event()

        def run(self, task):
            self.runs += 1
            self.entered.set()
            return str(self.release.wait(30))

    async def scenario():
        def start():
            return asyncio.create_task(resolve(slow, {}).models[0].complete(request()))

        first = start()
        await asyncio.to_thread(slow.entered.wait)
        waiting = [start() for _ in range(3)]
        await asyncio.sleep(0.05)
        assert slow.runs == 1
        for task in waiting:
            task.cancel()
        await asyncio.wait(waiting)
        slow.release.set()
        await asyncio.gather(first, start())

    slow = Slow()
    asyncio.run(scenario())
    assert slow.runs == 2
