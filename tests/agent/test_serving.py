"""What a service needs: settings from a file, a budget for one call, and events as JSON."""

import asyncio
import json
import sys

import pytest

from swarms_tot import Budget, TreeOfThoughts, Verdict
from swarms_tot.errors import SettingsError
from swarms_tot.models import FunctionCall
from swarms_tot.strategies import Consensus
from swarms_tot.testing import ScriptedModel

RULES = """
from dataclasses import dataclass
from swarms_tot import Verdict
from swarms_tot.strategies import DepthFirst

def steps(task, path):
    return ["a", "b"]

def verify(task, path):
    return Verdict.solved(answer="{0}") if len(path) == 2 else Verdict.valid()

@dataclass
class Mine(DepthFirst):
    depth: int = 1
"""
FILES = {
    "agent.toml": 'name = "Café"\ngenerator = "own_rules:steps"\nverifier = "own_rules.py:verify"\n'
    'evaluation-strategy = "none"\nsearch_algorithm = { name = "own_rules:Mine", depth = 2 }\n[budget]\ncalls = 9\n',
    "agent.yaml": "name: Café\ngenerator: own_rules:steps\nverifier: own_rules.py:verify\nevaluation_strategy: none\n"
    "temperature:\nsearch_algorithm: {name: 'own_rules:Mine', depth: 2}\nbudget:\n  calls: 9\n",
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_gives_an_agent_and_leaves_the_host_as_it_was(tmp_path, name, encoding):
    (tmp_path / "own_rules.py").write_text(RULES.format(tmp_path.name))  # Each folder has its own, of one name.
    (tmp_path / name).write_text(FILES[name], encoding, newline="\r\n")
    before = list(sys.path), sys.dont_write_bytecode
    agent = TreeOfThoughts.from_config(tmp_path / name)
    assert (agent.name, agent.budget, agent.search_algorithm.depth) == ("Café", Budget(calls=9), 2)
    assert agent.run("Go.") == tmp_path.name
    assert (sys.path, sys.dont_write_bytecode) == before
    assert not (tmp_path / "__pycache__").exists()


def test_a_mapping_may_hold_objects_and_is_left_alone():
    model = ScriptedModel()
    config = {
        "model": model,
        "search_algorithm": {"name": "consensus", "margin": 2},
        "check_answer": lambda task, answer: True,
        "budget": Budget(calls=7),
        "output_type": "dict",
    }
    copy = {**config, "search_algorithm": dict(config["search_algorithm"])}
    agent = TreeOfThoughts.from_config(config, description="Votes.")
    assert (agent.search_algorithm, agent.description, agent.output_type) == (Consensus(margin=2), "Votes.", "dict")
    assert (agent.search("Go.").verified, len(model.requests), config) == (True, 2, copy)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("max_dept: 3", "Did you mean max_depth"),
        ("- a list", "settings by their names"),
        ("agent_kwargs:\n  llm_api_key: sk-secret: oops", r"not valid YAML.*line 2"),
        ("name: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("search_algorithm: {name: consensus, margn: 2}", "takes only name, margin, same"),
        ("search_algorithm: {margin: 2}", "needs a name"),
        ("verifier: nowhere.py:verify", "there is no nowhere.py"),
        ("agent_kwargs: {llm_api_key: sk-secret, llm_api_key: sk-secret}", "duplicate key"),
        ("budget: 50", "budget is a table"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, text, complaint):
    (tmp_path / "agent.yml").write_text(text)
    with pytest.raises(SettingsError, match=complaint) as raised:
        TreeOfThoughts.from_config(tmp_path / "agent.yml")
    assert "sk-secret" not in str(raised.value)


def test_an_override_replaces_a_setting_whole_and_none_clears_it(tmp_path):
    (tmp_path / "agent.yaml").write_text("max_depth: 010\nmax_expansions: 5\nbudget: {calls: 5, seconds: 1e2}")
    stored = TreeOfThoughts.from_config(tmp_path / "agent.yaml")
    assert (stored.max_depth, stored.budget) == (10, Budget(calls=5, seconds=100))
    changed = TreeOfThoughts.from_config(tmp_path / "agent.yaml", max_expansions=None, budget=Budget(tokens=9))
    assert (changed.max_expansions, changed.budget) == (None, Budget(tokens=9))
    assert TreeOfThoughts.from_config(tmp_path / "agent.yaml", budget=None).budget is None


def test_a_budget_for_one_call_touches_no_other():
    agent = TreeOfThoughts(model=ScriptedModel(latency=0.001), budget=Budget(calls=10))

    async def serve():
        return await asyncio.gather(*(agent.asearch("Go.", budget=each) for each in (Budget(calls=3), None, Budget())))

    assert [result.llm_calls for result in asyncio.run(serve())] == [3, 10, 21]
    agent.run("Go.", budget=Budget(calls=2))
    assert (agent.last_result.llm_calls, agent.budget) == (2, Budget(calls=10))
    with pytest.raises(SettingsError, match="budget"):
        agent.search("Go.", budget=5)


def test_every_event_is_json_even_of_the_deepest_tree():
    def look():
        return "Nothing."

    def respond(request):
        return FunctionCall("look", "{}") if len(request.functions) > 1 and "look(" not in request.prompt else None

    events = []
    TreeOfThoughts(model=ScriptedModel(respond=respond), tools=[look], stages="auto", on_event=events.append).run("Go.")
    TreeOfThoughts(model=ScriptedModel(), search_algorithm="consensus", on_event=events.append).run("Go.")
    TreeOfThoughts(
        generator=lambda task, steps: ["on"],
        verifier=lambda task, steps: Verdict.valid(),
        evaluation_strategy="none",
        max_depth=300,
        on_event=events.append,
    ).run("Go.")
    sent = [json.loads(json.dumps(event.to_dict(), allow_nan=False)) for event in events]
    assert sent == [event.to_dict() for event in events]
    assert len({one["type"] for one in sent}) == 9
    assert sent[-1]["result"] == events[-1].result.to_dict()


def test_false_turns_the_cache_off_and_names_no_file():
    assert TreeOfThoughts.from_config({"cache": False}).cache is None


def test_a_setting_that_stands_twice_in_json_is_refused(tmp_path):
    (path := tmp_path / "search.json").write_text('{"budget": {"calls": 5}, "budget": {"usd": 1}}')
    with pytest.raises(SettingsError, match="budget is given twice"):
        TreeOfThoughts.from_config(path)
