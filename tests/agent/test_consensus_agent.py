"""Consensus through the agent, with litellm and swarms' own agents on a loopback server."""

import asyncio
import itertools
import json
from types import SimpleNamespace

import pytest
import swarms

from swarms_tot import Budget, TreeOfThoughts
from swarms_tot.errors import SettingsError, TransientError
from swarms_tot.models.local import LocalModel
from swarms_tot.testing import ScriptedModel
from tests.agent.world import MODEL, TASK
from tests.support.server import fail


def test_each_sample_is_sent_a_seed_of_its_own_and_no_temperature(world):
    kwargs = {**world.server.agent_kwargs, "llm_args": {"seed": 7}}
    assert world.tot(search_algorithm="consensus", agent_kwargs=kwargs).search(TASK).votes == {"42": 3}
    assert sorted(seen.body["seed"] for seen in world.server.requests) == [7, 8, 9]
    assert not any("temperature" in seen.body for seen in world.server.requests)


def test_so_is_the_embedded_model(monkeypatch):
    bodies = []

    def generate(body, schema, stop):
        bodies.append(body)
        return SimpleNamespace(text='{"reasoning": "", "answer": "4"}', usage=None, truncated=False)

    monkeypatch.setattr(LocalModel, "_runtime", lambda self: asyncio.sleep(0, SimpleNamespace(generate=generate)))
    agent = TreeOfThoughts(model_name="local/a/b", search_algorithm="consensus", agent_kwargs={"llm_args": {"seed": 7}})
    assert agent.search(TASK).votes == {"4": 3}
    assert len({body["seed"] for body in bodies}) == 3
    assert all(body.get("temperature") != 0 for body in bodies)


@pytest.mark.parametrize(
    ("own", "complaint"),
    [
        ({"temperature": 0}, "temperature 0"),
        ({"llm_args": {"temperature": 0}}, "temperature 0"),
        ({"llm_args": {"seed": 0}}, "seed"),
    ],
)
@pytest.mark.parametrize("role", ["generator", "generator_model", "model"])
def test_an_agent_that_would_repeat_itself_is_refused(world, role, own, complaint):
    with pytest.raises(SettingsError, match=complaint):
        TreeOfThoughts(search_algorithm="consensus", **{role: world.agent("Ann", **own)})


@pytest.mark.parametrize("lockstep", [True, False])
def test_an_agent_does_not_remember_its_last_sample(world, lockstep):
    marks = itertools.count()
    world.script["Ann"] = world.script["Bob"] = lambda seen: json.dumps(
        {"reasoning": f"MARK-{next(marks)}", "answer": "42"}
    )
    writers = [world.agent("Ann"), world.agent("Bob")]
    agent = world.tot(search_algorithm="consensus", generator=writers, lockstep=lockstep)
    for _ in range(2):
        result = agent.search(TASK)
        assert result.votes == {"42": 3}
        assert sorted(node.generated_by for node in result.root.children) == ["Ann", "Ann", "Bob"]
    assert TASK in world.heard_by("Ann") and "MARK-" not in world.heard_by("Ann") + world.heard_by("Bob")


def test_run_raises_when_the_provider_goes_down(world):
    world.server.handler = lambda seen: fail(500) if seen.number else None
    agent = world.tot(search_algorithm="consensus", agent_kwargs={**world.server.agent_kwargs, "retry_attempts": 1})
    with pytest.raises(TransientError):
        agent.run(TASK)


def test_from_a_file(tmp_path):
    path = tmp_path / "tot.toml"
    path.write_text('search_algorithm = {name = "consensus", margin = 2, same = "swarms_tot.checks:same_math"}')
    agent = TreeOfThoughts.from_config(path, model=ScriptedModel(propose=lambda steps: ["1/2", "0.5"]))
    assert agent.search(TASK).votes == {"1/2": 2}
    assert agent.max_calls() == 40


def test_in_orchestrators(world):
    world.script["ReasonThenAnswer"] = {"reasoning": "", "answer": "AGREED"}
    tree = world.tot(search_algorithm="consensus")
    swarms.SequentialWorkflow(agents=[world.agent("Before"), tree, world.agent("After")]).run(TASK)
    assert "AGREED" in world.heard_by("After")
    assert ["NOTE-OF-Before" in seen.prompt for seen in world.calls("ReasonThenAnswer")] == [True] * 3
    swarms.MajorityVoting(agents=[tree, world.agent("Peer")], consensus_agent_model_name=MODEL).run(TASK)
    assert "Tree: AGREED" in world.heard_by("Staff")


@pytest.mark.parametrize("total", [None, Budget(calls=20), Budget(calls=60)])
def test_in_a_batch(total):
    agent = TreeOfThoughts(model=ScriptedModel(propose=lambda steps: "abaaa"), search_algorithm="consensus")
    results = dict(agent.search_many([f"Task {n}" for n in range(4)], budget=total))
    assert [(result.votes, result.error) for result in results.values()] == [({"a": 4, "b": 1}, None)] * 4


def test_a_batchs_budget_that_cuts_a_vote_short_says_so():
    agent = TreeOfThoughts(model=ScriptedModel(propose=lambda steps: "ab"), search_algorithm="consensus")
    results = dict(agent.search_many(["One", "Two"], budget=Budget(calls=10))).values()
    assert all("budget ran out" in result.error for result in results)
    assert sum(result.llm_calls for result in results) <= 10
