"""`agent_kwargs`, and the keys in it."""

import copy

import pytest
from loguru import logger
from swarms.telemetry.otel import init_config

from swarms_tot import ModelSpec, TreeOfThoughts, TreeOfThoughtsError
from swarms_tot.errors import SettingsError
from swarms_tot.testing import ScriptedModel
from tests.agent.world import ANSWER, TASK
from tests.support.server import KEY, fail


def test_a_typo_is_warned_of_once(world, logged):
    agent = world.tot(agent_kwargs=world.server.agent_kwargs | {"max_token": 5})
    assert agent.run(TASK) == ANSWER
    [warning] = logged
    assert "no max_token, so it is ignored. Did you mean max_tokens?" in warning


@pytest.mark.parametrize(
    "given",
    [
        {"tools": [print]},
        {"mcp_config": {"command": "server"}},
        {"handoffs": ["Peer"]},
        {"react_on": True},
        {"random_models_on": True},
        {"dynamic_temperature_enabled": True},
        {"transforms": {"enabled": True}},
        {"messages": [{"role": "user", "content": "Earlier."}]},
    ],
)
def test_what_cannot_be_honoured_raises(given):
    with pytest.raises(SettingsError, match=f"agent_kwargs cannot hold {next(iter(given))}"):
        TreeOfThoughts(agent_kwargs=given)


def test_harmless_and_overridden_keys_change_nothing(world, logged):
    harmless = {"verbose": True, "autosave": True, "context_length": 9, "streaming_on": True, "react_on": False}
    overridden = {"system_prompt": "Other.", "model_name": "other", "max_loops": 5, "temperature": 1, "print_on": True}
    world.tot().run(TASK)
    world.tot(agent_kwargs=world.server.agent_kwargs | harmless | overridden).run(TASK)
    bodies = [seen.body for seen in world.server.requests]
    assert bodies[:3] == bodies[3:]
    assert logged == []


def test_it_gives_what_was_passed_and_is_a_copy():
    given = {"llm_api_key": KEY, "verbose": True}
    kwargs = TreeOfThoughts(agent_kwargs=given).agent_kwargs
    assert kwargs == given == {**kwargs} == copy.deepcopy(kwargs) == dict(kwargs | {})
    kwargs["max_tokens"] = 5
    assert "max_tokens" not in given


def test_no_key_is_shown_or_saved(world, tmp_path):
    class Talkative(ScriptedModel):
        def to_dict(self):
            return {"key": KEY}

    agent = world.tot(
        agent_kwargs=world.server.agent_kwargs | {"llm_args": {"extra_headers": {"X-Pass": KEY}}},
        evaluator_model=ModelSpec("gpt-4o", base_url=world.server.url, api_key=KEY),
        answer_model=Talkative(),
    )
    agent.run(TASK)
    agent.save(str(tmp_path / "state.json"))
    shown = [repr(agent), vars(agent), agent.to_json(), agent.get_saveable_state(), agent.get_llm_parameters()]
    assert KEY not in str([*shown, init_config(agent), (tmp_path / "state.json").read_text()])
    assert world.server.requests[0].headers["x-pass"] == KEY


@pytest.mark.parametrize("wrong", [{"top_p": 7}, {"react_on": True}, {}])
def test_no_key_is_among_the_variables_of_a_logged_error(world, logged, wrong):
    world.script["ProposeThoughts"] = fail(401, f"Wrong key: {KEY}")
    with logger.catch(TreeOfThoughtsError):
        world.tot(agent_kwargs={"llm_api_key": KEY} | wrong).run(TASK)
    [text] = logged
    in_the_package = text[text.index("tree_of_thoughts.py") :]
    assert "└" in in_the_package
    assert KEY[:12] not in in_the_package
