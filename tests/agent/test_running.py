import asyncio
import base64
import gc
import re
import signal
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing

import pytest

from swarms_tot import Budget, TreeOfThoughts
from swarms_tot.errors import AuthenticationError, NoAnswerError, SettingsError
from swarms_tot.events import CallStarted, SearchFinished, SearchStarted
from swarms_tot.testing import ScriptedModel
from tests.agent.world import ANSWER, TASK, solution_of
from tests.support.server import HANG, call, fail

PNG = b"\x89PNG\r\n\x1a\n" + bytes(8)


def hang_on_the_answer(world, then):
    def handler(seen):
        then()
        return HANG

    world.script["FinalAnswer"] = handler


def assert_kept(agent, stop_reason):
    """Of a search that ended at its third call."""
    assert agent.last_result.stop_reason == stop_reason
    assert agent.last_result.root.children[0].score == 0.9
    tokens, estimated = agent.usage["total_tokens"], agent.last_result.usage_estimated
    # The third may be billed too if it was cut off, but not if it was refused.
    assert (tokens > 240 and estimated) if stop_reason == "cancelled" else (tokens == 240 and not estimated)


def test_each_way_to_search_keeps_its_result_and_tokens(world):
    async def stream(task):
        async for event in agent.astream_events(task):
            if isinstance(event, SearchFinished):
                assert agent.last_result is event.result
                return event.result.answer
        return None

    agent = world.tot()
    ways = [
        agent.run,
        agent,
        lambda task: asyncio.run(agent.arun(task)),
        lambda task: agent.search(task).answer,
        lambda task: asyncio.run(agent.asearch(task)).answer,
        lambda task: asyncio.run(stream(task)),
        lambda task: dict(agent.search_many([task]))[0].answer,
    ]
    for n, way in enumerate(ways, 1):
        assert way(f"PUZZLE-{n}") == agent.last_result.answer == solution_of(n)
        assert agent.usage["total_tokens"] == 360 * n


def test_many_tasks_share_a_budget(world):
    agent = world.tot()
    results = dict(agent.search_many([f"PUZZLE-{n}" for n in range(4)], max_in_flight=1, budget=Budget(calls=6)))
    assert [results[n].answer for n in range(2)] == [solution_of(0), solution_of(1)]
    assert len(world.server.requests) == 6
    assert agent.usage["total_tokens"] == 720


def test_run_inside_a_running_loop(world):
    async def cell():
        return world.tot().run(TASK)

    assert asyncio.run(cell()) == ANSWER


def test_arun_runs_on_the_callers_loop():
    async def main():
        both_have_asked = asyncio.Barrier(2)

        async def respond(request):
            assert asyncio.get_running_loop() is loop
            await both_have_asked.wait()

        loop, agent = asyncio.get_running_loop(), TreeOfThoughts(model=ScriptedModel(respond=respond), num_thoughts=1)
        return await asyncio.wait_for(asyncio.gather(agent.arun("One"), agent.arun("Two")), 120)

    assert asyncio.run(main()) == ["Step 3, way 1"] * 2


def test_many_threads_share_one_agent(world):
    agent = world.tot(output_type="dict")
    with ThreadPoolExecutor(12) as pool:
        outputs = list(pool.map(agent.run, [f"PUZZLE-{n}" for n in range(24)]))
    ends = [(turns[0]["content"], turns[-1]["content"]) for turns in outputs]
    assert ends == [(f"PUZZLE-{n}", solution_of(n)) for n in range(24)]
    assert agent.usage["total_tokens"] == 24 * 360


def test_again_and_again_with_nothing_logged(world, logged, caplog, capfd):
    agent = world.tot()
    gc.collect()
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        warnings.simplefilter("ignore", DeprecationWarning)
        assert [agent.run(f"PUZZLE-{n}") for n in range(15)] == [solution_of(n) for n in range(15)]
        gc.collect()
    assert "PUZZLE-13" not in str(world.server.requests[-1].body)
    assert (logged, caplog.records, [str(each.message) for each in warned]) == ([], [], [])
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("way", ["positional", "img", "imgs", "search"])
def test_images_reach_the_model(world, tmp_path, way):
    (tmp_path / "a.png").write_bytes(PNG)
    agent = world.tot()
    {
        "positional": lambda: agent.run(TASK, "a.png"),
        "img": lambda: agent(TASK, img=PNG),
        "imgs": lambda: agent.run(TASK, img=None, imgs=[tmp_path / "a.png"]),
        "search": lambda: agent.search(TASK, imgs=["a.png"]),
    }[way]()
    url = f"data:image/png;base64,{base64.b64encode(PNG).decode()}"
    assert [str(seen.body).count(url) for seen in world.server.requests] == [1, 1, 1]


def test_the_callback_gets_the_answer_alone_on_the_callers_thread(world):
    chunks = []
    agent = world.tot(output_type="json")
    agent.run(TASK, streaming_callback=lambda chunk: chunks.append((chunk, threading.current_thread())))
    assert chunks == [(ANSWER, threading.current_thread())]


def test_several_answers_and_a_task_that_is_data(world):
    assert world.tot().run({"goal": TASK}, n=2) == [ANSWER, ANSWER]
    assert len(world.calls("ProposeThoughts")) == 2


def test_settings_are_read_at_each_run(world):
    def lookup(word: str) -> str:
        return word

    agent = world.tot()
    agent.agent_name, agent.model_name, agent.output_type = "Renamed", "gpt-4o-mini", "dict"
    agent.update_system_prompt("Be a pirate.")
    agent.add_tool(lookup)
    agent.agent_kwargs["top_p"] = 0.25
    assert agent.run(TASK)[-1] == {"role": "Renamed", "content": ANSWER}
    first = world.server.requests[0]
    assert (first.body["model"], first.body["top_p"], first.texts[0]) == ("gpt-4o-mini", 0.25, "Be a pirate.")
    assert "lookup" in first.functions
    assert agent.name == "Renamed"


def test_an_iterator_lasts_beyond_one_run(world):
    agent = world.tot(stages=iter(["Think", "Say"]))
    assert agent.search(TASK).stages == agent.search(TASK).stages == ["Think", "Say"]


@pytest.mark.parametrize("setting", [{"output_type": "xml"}, {"max_depth": 0}, {"agent_kwargs": "key"}])
def test_a_bad_setting_raises_before_any_call(world, setting):
    [(name, value)] = setting.items()
    with pytest.raises(SettingsError, match=name):
        world.tot(**setting)
    agent = world.tot()
    with pytest.raises(SettingsError, match=name):
        setattr(agent, name, value)
        agent.run(TASK)
    assert not world.server.requests


def test_a_failed_search_keeps_its_tree_and_tokens(world):
    world.script["FinalAnswer"] = fail(401, "Bad {key}.")
    agent = world.tot()
    with pytest.raises(AuthenticationError) as raised:
        agent(TASK)
    assert raised.value.result is agent.last_result
    assert_kept(agent, "error")


def test_a_stream_gives_its_last_event_before_its_error(world):
    async def read():
        async for event in agent.astream_events(TASK):
            events.append(event)

    world.script["FinalAnswer"] = fail(401)
    agent, events = world.tot(), []
    with pytest.raises(AuthenticationError):
        asyncio.run(read())
    assert isinstance(events[0], SearchStarted)
    assert events[-1].result is agent.last_result
    assert_kept(agent, "error")


def test_closing_a_stream_stops_the_search(world):
    async def read():
        async with aclosing(agent.astream_events(TASK)) as events:
            async for event in events:
                if isinstance(event, CallStarted) and event.role == "answer":
                    break

    world.script["FinalAnswer"] = HANG
    agent = world.tot()
    asyncio.run(read())
    assert_kept(agent, "cancelled")


def test_cancellation(world):
    async def main():
        loop, running = asyncio.get_running_loop(), asyncio.create_task(agent.arun(TASK))
        hang_on_the_answer(world, then=lambda: loop.call_soon_threadsafe(running.cancel))
        await running

    agent = world.tot()
    with pytest.raises(asyncio.CancelledError):
        asyncio.run(main())
    assert_kept(agent, "cancelled")


def test_ctrl_c(world):
    hang_on_the_answer(world, then=lambda: signal.raise_signal(signal.SIGINT))
    agent = world.tot()
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.
    try:
        with pytest.raises(KeyboardInterrupt):
            agent.run(TASK)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert_kept(agent, "cancelled")
    world.script.clear()
    assert agent.run(TASK) == ANSWER


def test_a_resumed_search_is_not_paid_for_twice(world):
    agent = world.tot()
    first, again = agent.search(TASK, checkpoint="saved.db"), agent.search(TASK, checkpoint="saved.db")
    assert first.usage == again.usage == agent.usage
    assert len(world.server.requests) == 3


@pytest.mark.parametrize(
    ("role", "reply"),
    [
        ("generator", '{"thoughts": [{"content": "It is FACT.", "is_final": true}]}'),
        ("evaluator", '{"reasoning": "It is FACT.", "score": 0.75}'),
    ],
)
def test_a_swarms_agent_with_its_own_tool_in_a_role(world, role, reply):
    def look_up(topic: str) -> str:
        """Look a topic up.

        Args:
            topic: The topic.
        """
        return f"FACT-ON-{topic}"

    def expert(seen):
        fact = re.search(r"FACT-ON-\w+", "".join(seen.texts))
        return reply.replace("FACT", fact[0]) if fact else call("look_up", {"topic": "puzzles"})

    world.script["Expert"] = expert
    agent = world.tot(**{role: world.agent("Expert", tools=[look_up], max_loops=2)})
    assert agent.run(TASK) == ANSWER
    best = agent.last_result.best_node
    assert (best.content if role == "generator" else best.evaluation) == "It is FACT-ON-puzzles."
    assert TASK in world.heard_by("Expert")
    assert agent.last_result.usage_by_role[role]["calls"] == 1
    assert agent.usage["total_tokens"] == 120 * len(world.server.requests) == 480


def test_arun_awaits_an_async_callback_and_run_refuses_a_checkpoint():
    agent, chunks = TreeOfThoughts(model=ScriptedModel(answer=lambda steps: "Done.")), []

    async def collect(chunk):
        chunks.append(chunk)

    assert [asyncio.run(agent.arun("Go.", streaming_callback=collect))] == chunks == ["Done."]
    with pytest.raises(SettingsError, match="search"):
        agent.run("Go.", checkpoint="search.ckpt")


@pytest.mark.parametrize(("name", "hint"), [("budjet", "Did you mean budget"), ("system_prompt", "It is a setting")])
def test_an_unknown_keyword_is_refused_by_name(name, hint):
    agent = TreeOfThoughts(model=(model := ScriptedModel()), max_depth=1)
    for run in (agent.run, lambda *task, **more: asyncio.run(agent.arun(*task, **more))):
        with pytest.raises(SettingsError, match=f"no argument {name}. {hint}"):
            run("Go.", **{name: "x"})
    assert agent.run("Go.", correct_answer="a secret")
    assert not any("a secret" in request.prompt for request in model.requests)


@pytest.mark.parametrize("algorithm", ["bfs", "consensus"])
def test_with_no_answer_run_raises(algorithm):
    agent = TreeOfThoughts(model=ScriptedModel(), search_algorithm=algorithm, budget=Budget(tokens=20))
    with pytest.raises(NoAnswerError, match="larger budget") as raised:
        agent.run("Go.")
    assert (raised.value.result.stop_reason, agent.search("Go.").answer) == ("budget", "")
