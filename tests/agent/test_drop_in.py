"""Our class beside the built-in one, on one server."""

import dataclasses
import inspect
import itertools
import json
from typing import get_args

import pytest
import swarms
from swarms.utils.output_types import OutputType

from swarms_tot import ThoughtNode, TreeOfThoughts, TreeOfThoughtsResult
from swarms_tot.engine import Settings
from tests.agent.world import ANSWER, MODEL, TASK


def both(world, **settings):
    settings = {"model_name": MODEL, "agent_kwargs": world.server.agent_kwargs, **settings}
    return swarms.TreeOfThoughts(**settings), TreeOfThoughts(**settings)


def propose_new_steps(world):
    numbers = itertools.count()
    world.script["ProposeThoughts"] = lambda seen: {
        "thoughts": [{"content": f"Step {next(numbers)}", "is_final": False} for _ in range(3)]
    }


def test_the_signature_starts_with_the_built_in_one():
    theirs = list(inspect.signature(swarms.TreeOfThoughts).parameters.values())
    ours = list(inspect.signature(TreeOfThoughts).parameters.values())
    assert len(theirs) == 20
    for their, our in zip(theirs, ours[:20], strict=True):
        assert (their.name, their.kind) == (our.name, our.kind)
        assert their.default == our.default or their.name in ("description", "system_prompt")
    assert all(parameter.kind is parameter.KEYWORD_ONLY for parameter in ours[20:])


def test_every_setting_is_a_parameter_with_its_default():
    defaults = {name: parameter.default for name, parameter in inspect.signature(TreeOfThoughts).parameters.items()}
    assert list(defaults.items()) == [(name, field.default) for name, field in Settings.model_fields.items()]


def test_every_public_attribute_is_there(world):
    theirs, ours = both(world)
    for name in (name for name in dir(theirs) if not name.startswith("_")):
        their, our = getattr(theirs, name), getattr(ours, name)
        assert their == our or name in ("description", "system_prompt", "conversation", "run")
    assert ours.conversation.conversation_history == []


@pytest.mark.parametrize(
    ("settings", "calls"),
    [
        ({"max_expansions": 5}, 21),
        ({"search_algorithm": "dfs"}, 13),
        (
            {"generation_strategy": "sample", "evaluation_strategy": "vote", "n_evaluate_samples": 3}
            | {"max_expansions": 4, "value_threshold": 0},
            22,
        ),
    ],
)
def test_the_same_calls(world, settings, calls):
    propose_new_steps(world)
    made = []
    for agent in both(world, **settings):
        world.server.requests.clear()
        assert agent.run(TASK) == ANSWER
        result = agent.last_result
        assert result.llm_calls == len(world.server.requests) == calls
        made.append((sorted(seen.function for seen in world.server.requests), agent.usage, result.nodes_expanded))
    assert made[0] == made[1]
    assert agent.max_calls() > agent.max_calls(retries=False) >= calls


def test_the_same_result(world):
    world.script["ProposeThoughts"] = lambda seen: {
        "thoughts": [{"content": step, "is_final": False} for step in ("Sound", "WEAK")]
    }
    world.script["EvaluateThought"] = lambda seen: {"reasoning": "So.", "score": 0.1 if "WEAK" in seen.prompt else 0.9}
    theirs, ours = both(world, num_thoughts=2, max_depth=2)
    theirs.run(TASK), ours.run(TASK)

    def cut_to(shape, data):
        if isinstance(shape, dict):
            return {key: cut_to(part, data[key]) for key, part in shape.items()}
        return [cut_to(*pair) for pair in zip(shape, data, strict=True)] if isinstance(shape, list) else data

    expected = theirs.last_result.to_dict()
    assert cut_to(expected, ours.last_result.to_dict()) == expected
    for field in ("content", "depth", "is_final", "score", "evaluation", "pruned", "steps"):
        assert getattr(ours.last_result.best_node, field) == getattr(theirs.last_result.best_node, field)

    loaded = TreeOfThoughtsResult.from_dict(json.loads(json.dumps(expected)))
    assert cut_to(expected, loaded.to_dict()) == expected
    assert not loaded.verified


def test_the_same_fields():
    theirs = [field.name for field in dataclasses.fields(swarms.TreeOfThoughtsResult)]
    assert [field.name for field in dataclasses.fields(TreeOfThoughtsResult)][: len(theirs)] == theirs
    assert all(hasattr(ThoughtNode(), field.name) for field in dataclasses.fields(swarms.ThoughtNode))


@pytest.mark.parametrize("output_type", get_args(OutputType))
def test_every_output_type(world, output_type):
    theirs, ours = both(world, output_type=output_type, num_thoughts=1)
    output = ours.run(TASK)
    assert output == theirs.run(TASK)
    assert ANSWER in str(output)
    assert ours.conversation.conversation_history == theirs.conversation.conversation_history


@pytest.mark.parametrize(
    "setting",
    [
        {"search_algorithm": "sideways"},
        {"generation_strategy": "guess"},
        {"evaluation_strategy": "guess"},
        {"num_thoughts": 0},
        {"breadth": 0},
        {"max_depth": 0},
        {"n_evaluate_samples": 0},
        {"max_workers": 0},
        {"max_expansions": 0},
        {"value_threshold": 1.5},
    ],
)
@pytest.mark.parametrize("kind", [swarms.TreeOfThoughts, TreeOfThoughts])
def test_the_same_settings_are_refused(kind, setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        kind(**setting)


@pytest.mark.parametrize("task", ["", "  ", None, 24])
def test_the_same_tasks_are_refused(world, task):
    for agent in both(world):
        with pytest.raises(ValueError, match="task"):
            agent.run(task)
    assert not world.server.requests


def test_no_answer_at_all_is_a_runtime_error(world):
    for function in ("ProposeThoughts", "FinalAnswer"):
        world.script[function] = "I would rather not."
    for agent in both(world):
        with pytest.raises(RuntimeError):
            agent.run(TASK)
