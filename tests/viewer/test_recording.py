"""What a search keeps of each attempt, for the viewer to show."""

import json
from dataclasses import replace

from swarms_tot import CommandAgent, TreeOfThoughtsResult
from swarms_tot.roles.keys import data_of
from swarms_tot.testing import ScriptedModel
from tests.support.folders import put
from tests.support.searching import nodes, search
from tests.viewer import projects


def test_a_models_words_are_kept_bounded_and_survive_a_resume_a_cache_and_storing(tmp_path):
    def add(a: int):
        """Add one."""
        return a + 1

    def run(said, **stores):
        def respond(request):
            if request.messages[-1]["role"] != "tool" and request.tools:
                return projects.turn(said, "add", a=1)
            return None

        model = ScriptedModel(respond=respond)
        result = search(search_algorithm="refine", model=model, tools=[add], **stores)
        return TreeOfThoughtsResult.from_dict(json.loads(json.dumps(result.to_dict()))), model.requests

    for stores in {"checkpoint": tmp_path / "checkpoint"}, {"cache": tmp_path / "cache"}:
        (first, _), (again, requests) = run("First I add. " * 1000, **stores), run("Never asked.", **stores)
        said = first.best_node.tool_calls[0].said
        assert said.startswith("First I add.") and 4000 < len(said) < 4100
        assert (again.best_node.tool_calls[0].said, requests) == (said, [])
    (call,) = first.best_node.tool_calls
    assert data_of(call) == data_of(replace(call, said="")), "replies that were stored without the words still fit"


def test_a_patch_is_whole_and_is_left_out_for_a_secret_or_its_size(tmp_path, monkeypatch):
    monkeypatch.setenv("BANK_TOKEN", key := "tok-1234567890abcdef")
    before = {"a.cfg": f"{key}\nold\n".encode(), "b.cfg": key.encode() + b"\nline" * 9 + b"\n"}
    ways = [{"a.cfg": before["a.cfg"] + b"new\n"}, {"b.cfg": before["b.cfg"] + b"\xe9\n"}, {"c": b"x" * 600_000}]
    result = projects.rewritten(tmp_path / "project", before, *ways, {"long": b"a line\n" * 9000})
    assert [node.patch for node in nodes(result)] == [None, "", "", None, result.diff]
    assert len(result.diff) > 70_000 and key not in json.dumps(result.to_dict())


def test_an_agents_output_is_kept_beyond_its_summary(tmp_path):
    put(tmp_path, {"a.txt": b"a\n"})
    agent = CommandAgent("seq 1 9000; echo b > a.txt")
    node = search(search_algorithm="refine", generator=agent, workdir=tmp_path, check_answer=lambda *_: True).best_node
    assert "\n4500\n" not in node.content
    assert node.tool_calls[0].observation.split() == [str(number) for number in range(1, 9001)]
