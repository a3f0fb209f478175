import pickle

import pytest

from swarms_tot import Budget, Example
from swarms_tot.engine import Settings
from swarms_tot.errors import SettingsError
from swarms_tot.roles.task import MAX_TASK_CHARS
from swarms_tot.tasks import game24
from swarms_tot.testing import ScriptedModel
from tests.support.searching import search


@pytest.mark.parametrize(
    "wrong",
    [
        {"search_algorithm": "beam"},
        {"generation_strategy": "guess"},
        {"evaluation_strategy": "none"},
        {"num_thoughts": 0},
        {"num_thoughts": True},
        {"breadth": 1.5},
        {"max_depth": 301},
        {"max_depth": "3"},
        {"max_workers": 0},
        {"max_expansions": 0},
        {"value_threshold": float("nan")},
        {"temperature": -1},
        {"model_name": " "},
        {"verifier": "module:function"},
        {"heuristic": len},
        {"budget": 60},
        {"stages": []},
        {"stages": "plan"},
        {"rubric": {"style": 0}},
        {"rubric": {"style": 1}, "evaluation_strategy": "vote"},
        {"examples": ["one"]},
        {"tools": [lambda: 1]},
        {"tools": [game24.task, game24.task]},
        {"good_enough": 2},
        {"good_enough": 0.9, "evaluation_strategy": "none", "verifier": print},
        {"answer_schema": dict},
        {"cache": "."},
        {"tracer_provider": "otlp"},
        {"model": 3},
        {"max_dept": 3},
    ],
    ids="+".join,
)
def test_a_bad_setting_is_named_at_once(wrong):
    with pytest.raises(SettingsError, match=next(iter(wrong))):
        Settings(**wrong)


@pytest.mark.parametrize(
    ("wrong", "named"),
    [
        ({"task": ""}, "task"),
        ({"task": " \n"}, "task"),
        ({"task": None}, "task"),
        ({"task": "x" * (MAX_TASK_CHARS + 1)}, "limit"),
        ({"messages": ["hello"]}, "messages"),
        ({"imgs": ["no-such.png"]}, "cannot read no-such.png"),
        ({"imgs": [__file__]}, "not a PNG"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_task_is_named_before_any_call(wrong, named):
    model = ScriptedModel()
    with pytest.raises(SettingsError, match=named):
        search(model=model, **wrong)
    assert not model.requests


@pytest.mark.parametrize("wrong", [{"steps": "one"}, {"steps": []}, {"steps": ["one"], "score": 5}])
def test_a_bad_example(wrong):
    with pytest.raises(SettingsError, match="example"):
        Example("Count.", **wrong)


def test_settings_travel_to_workers_and_show_no_key():
    settings = Settings(budget=Budget(calls=9), agent_kwargs={"llm_api_key": "sk-very-secret"}, **game24.settings())
    assert pickle.loads(pickle.dumps(settings)) == settings
    assert search(model=pickle.loads(pickle.dumps(ScriptedModel()))).solved
    assert "sk-very-secret" not in repr(settings)


def test_the_checkpoint_and_the_cache_are_two_files(tmp_path):
    with pytest.raises(SettingsError, match="two different files"):
        search(model=ScriptedModel(), checkpoint=tmp_path / "one", cache=tmp_path / "one")
