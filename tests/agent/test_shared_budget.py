"""One allowance for many agents: never passed, and each gets an answer."""

import asyncio
import copy
import math
import pickle
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import pytest
import swarms
from hypothesis import given, settings
from hypothesis import strategies as st

from swarms_tot import Budget, SharedBudget, TreeOfThoughts
from swarms_tot.errors import NoAnswerError, SettingsError
from swarms_tot.models import FunctionCall
from swarms_tot.testing import ScriptedModel

PRICE = (2.0, 10.0)


def scripted(**more):
    return ScriptedModel(answer=lambda steps: "The answer.", price=PRICE, **more)


def graph(agents):
    flow = swarms.GraphWorkflow()
    flow.add_nodes(agents)
    flow.add_edge("A", "C")
    flow.add_edge("B", "C")
    return flow


FLOWS = {
    "sequential": lambda agents: swarms.SequentialWorkflow(agents=agents).run("Go."),
    "concurrent": lambda agents: swarms.ConcurrentWorkflow(agents=agents).run("Go."),
    "graph": lambda agents: graph(agents).run("Go."),
    "round robin": lambda agents: swarms.RoundRobinSwarm(agents=agents, max_loops=2).run("Go."),
    "mixture": lambda agents: swarms.MixtureOfAgents(agents=agents[:2], aggregator_agent=agents[2]).run("Go."),
    "copied": lambda agents: swarms.AgentRearrange(agents=agents, flow="A -> B, C").concurrent_run(["Go.", "On."]),
    "arun": lambda agents: asyncio.run(together(agent.arun("Go.") for agent in agents)),
}


async def together(runs):
    return await asyncio.wait_for(asyncio.gather(*runs), 60)


@pytest.mark.parametrize("flow", FLOWS)
def test_three_agents_on_twenty_calls(flow, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shared, model, ends = SharedBudget(calls=20), scripted(), []
    note = lambda event: ends.extend([event.result.answer] if hasattr(event, "result") else [])  # noqa: E731
    agents = [TreeOfThoughts(name, model=model, budget=shared, on_event=note) for name in "ABC"]
    FLOWS[flow](agents)
    assert set(ends) == {"The answer."} and all(agent.last_result for agent in agents)
    assert 12 <= len(model.requests) == shared.spent.calls <= 20
    assert shared.spent.tokens == sum(agent.usage["total_tokens"] for agent in agents)
    assert shared.spent.cost_usd == pytest.approx(sum(agent.cost_usd for agent in agents))
    usage = agents[0].usage
    assert agents[0].cost_usd == pytest.approx((2 * usage["input_tokens"] + 10 * usage["output_tokens"]) / 1e6)


@pytest.mark.parametrize("limit", [{"calls": 20}, {"tokens": 20_000}, {"usd": 0.06}])
@pytest.mark.parametrize("method", ["bfs", "mcts", "refine", "consensus", "best_of", "auto"])
@pytest.mark.parametrize("threads", [1, 3])
def test_given_to_each_call(limit, method, threads):
    shared, agent = SharedBudget(**limit), TreeOfThoughts(model=scripted(latency=0.001), search_algorithm=method)
    with ThreadPoolExecutor(threads) as pool:
        assert list(pool.map(lambda task: agent.run(task, budget=shared), "abc")) == ["The answer."] * 3


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.integers(0, 60), st.integers(0, 40_000), st.floats(0, 0.2), st.booleans())
def test_no_crowd_passes_the_total(calls, tokens, usd, lockstep):
    shared, model = SharedBudget(calls, tokens, usd), scripted(latency=0.001)
    agent = TreeOfThoughts(model=model, budget=shared, search_algorithm="best_first", lockstep=lockstep)
    work = [lambda: list(agent.search_many(list("abc")))] * 2 + [lambda: agent.search("Go.")] * 6
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda one: one(), work, timeout=60))
    spent = shared.spent
    assert len(model.requests) <= spent.calls <= calls and spent.tokens <= tokens and spent.cost_usd <= usd
    assert spent.tokens == agent.usage["total_tokens"]


def test_an_ample_budget_neither_delays_nor_cuts_a_search():
    all_here = asyncio.Barrier(30)

    async def meet(request):
        if request.role == "answer":
            await all_here.wait()

    agent = TreeOfThoughts(model=scripted(respond=meet), budget=SharedBudget(calls=1000, usd=50))
    results = asyncio.run(together(agent.asearch("Go.") for _ in range(30)))
    assert {result.llm_calls for result in results} == {TreeOfThoughts(model=scripted()).search("Go.").llm_calls}


def test_those_who_come_late_wait_for_what_is_given_back():
    agent = TreeOfThoughts(model=scripted(latency=0.001), budget=SharedBudget(tokens=60_000))
    assert asyncio.run(together(agent.arun("Go.") for _ in range(20))) == ["The answer."] * 20


@pytest.mark.parametrize("greed", ["runs", "batch"])
def test_an_agent_that_never_stops_leaves_the_others_an_answer(greed):
    shared = SharedBudget(calls=20)
    greedy, *others = [TreeOfThoughts(model=scripted(), budget=shared) for _ in range(3)]
    if greed == "batch":
        assert any(result.error for _, result in greedy.search_many(list("abcdef")))
    else:
        with pytest.raises(NoAnswerError):
            greedy.run("Go.", n=21)
    assert [agent.run("Go.") for agent in others] == ["The answer."] * 2


def test_a_budget_of_its_own_holds_beside_the_shared_one():
    shared = SharedBudget(calls=10)
    assert TreeOfThoughts(model=scripted(), budget=Budget(calls=2)).search("Go.", budget=shared).llm_calls == 2
    agent = TreeOfThoughts.from_config({"model": scripted()}, budget=shared)
    result = agent.search("Go.", budget=Budget(calls=99))
    assert (result.llm_calls, shared.spent.calls, agent.max_calls()) == (4, 6, 10) and "calls" in result.reason


def test_a_resumed_search_pays_only_for_what_is_new(tmp_path):
    agent, shared = TreeOfThoughts(model=scripted()), SharedBudget(calls=8)
    agent.search("Go.", checkpoint=tmp_path / "kept", budget=Budget(calls=9))
    result = agent.search("Go.", checkpoint=tmp_path / "kept", budget=shared)
    assert 0 < result.llm_calls - 9 == shared.spent.calls <= 4


@pytest.mark.parametrize("is_batch", [False, True])
def test_a_search_within_a_search_does_not_wait_for_it(is_batch):
    def ask(task):
        return dict(inner.search_many([task], budget=shared))[0] if is_batch else inner.search(task, budget=shared)

    shared, answers = SharedBudget(calls=1), []
    inner = TreeOfThoughts(model=scripted())
    outer = TreeOfThoughts(
        model=scripted(),
        search_algorithm="refine",
        check_answer=lambda task, answer: not answers.append(ask(task).answer),
    )
    (thread := threading.Thread(target=outer.search, args=["Go."], kwargs={"budget": shared}, daemon=True)).start()
    thread.join(60)
    assert answers == [""]


def test_a_batch_shares_it_among_processes_and_gives_back_the_rest():
    shared = SharedBudget(calls=30)
    agent = TreeOfThoughts(model=ScriptedModel(), max_depth=1, budget=shared)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        results = [result for _, result in agent.search_many(list("ab"), executor=pool)]
    assert sum(result.llm_calls for result in results) == shared.spent.calls == 10
    rest = TreeOfThoughts(model=scripted())
    agent.budget = None
    assert sum(result.llm_calls for _, result in rest.search_many(list("abcd"), budget=shared)) == 20


def test_it_is_never_duplicated_and_dollars_need_a_price():
    shared = SharedBudget(usd=1)
    assert copy.deepcopy([shared])[0] is copy.copy(shared) is shared
    with pytest.raises(SettingsError, match="cannot be pickled"):
        pickle.dumps(shared)
    agent = TreeOfThoughts(model=ScriptedModel(price=None))
    with pytest.raises(SettingsError, match="price"):
        agent.run("Go.", budget=shared)
    agent.run("Go.")
    assert agent.cost_usd is None


@pytest.mark.parametrize("method", ["auto", "refine", "consensus", "best_of"])
@pytest.mark.parametrize("limit", [{"calls": 20}, {"tokens": 12_000}])
def test_tools_do_not_use_up_an_agents_answer(method, limit):
    def look(word: str) -> str:
        """Look a word up."""
        return word * 500

    def keep_looking(request):
        return FunctionCall("look", {"word": f"word {len(request.messages)}"}) if request.functions[1:] else None

    shared, model = SharedBudget(**limit), scripted(respond=keep_looking)
    agents = [TreeOfThoughts(model=model, tools=[look], search_algorithm=method, budget=shared) for _ in range(3)]
    assert [agent.run("Go.") for agent in agents] == ["The answer."] * 3
    assert len(model.requests) <= 20 and shared.spent.tokens <= limit.get("tokens", math.inf)


def test_another_process_gets_no_copy_to_spend(monkeypatch):
    agent = TreeOfThoughts(model=(model := scripted()), budget=SharedBudget(calls=20))
    with pytest.raises(SettingsError, match="SharedBudget cannot be pickled"):
        pickle.dumps(agent)
    monkeypatch.setattr("os.getpid", lambda: -1)
    with pytest.raises(SettingsError, match="forked"):
        agent.run("Go.")
    assert model.requests == []


def test_a_cancelled_search_gives_back_what_it_did_not_spend():
    async def cancel(request):
        running.cancel()
        await asyncio.Event().wait()

    async def main():
        nonlocal running
        running = asyncio.create_task(agent.arun("Go.", budget=shared))
        await asyncio.wait([running])

    running, shared, agent = None, SharedBudget(calls=5), TreeOfThoughts(model=scripted(respond=cancel))
    asyncio.run(main())
    assert shared.spent.calls == 1 and shared.spent.cost_usd == agent.cost_usd > 0
    assert sum(one.llm_calls for _, one in TreeOfThoughts(model=scripted()).search_many(["a"], budget=shared)) == 4
