import asyncio
import copy
import json
import pickle
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarms_tot import Thought, TreeOfThoughtsResult, Verdict, events
from swarms_tot.engine import Search, Settings
from swarms_tot.errors import AuthenticationError, FormatError
from swarms_tot.testing import ScriptedModel
from swarms_tot.tree.growth import MAX_DEPTH
from tests.support.searching import ALGORITHMS, Lock, nodes, search

SAMPLE = json.loads((Path(__file__).parents[1] / "samples/result-v1.json").read_text("utf-8"))

json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.tuples(inner) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)


@given(st.sampled_from(ALGORITHMS), st.lists(st.text(), max_size=3), json_values)
def test_a_result_round_trips_as_strict_json(algorithm, steps, state):
    result = search(
        generator=lambda task, path: [Thought(step, reason=step) for step in steps],
        evaluator=lambda task, path: 1 / len(path),
        verifier=lambda task, path: Verdict.solved() if len(path) == 2 else Verdict.valid(state=state),
        search_algorithm=algorithm,
    )
    stored = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert stored == result.to_dict() == TreeOfThoughtsResult.from_dict(stored).to_dict()


def test_the_deepest_result_can_be_stored_copied_and_sent():
    result = search(generator=lambda task, steps: ["on"], evaluator=lambda task, steps: 1, max_depth=MAX_DEPTH)
    stored = json.loads(json.dumps(result.to_dict(), indent=1))
    for twin in (TreeOfThoughtsResult.from_dict(stored), copy.deepcopy(result), pickle.loads(pickle.dumps(result))):
        assert twin.steps == ["on"] * MAX_DEPTH
        assert twin.solutions == [twin.best_node]


def holds(new, old):
    """Whether all that is in `old` is in `new` too."""
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def test_a_result_of_version_1_opens_whole():
    result = TreeOfThoughtsResult.from_dict(SAMPLE)
    assert holds(result.to_dict(), SAMPLE)
    assert {node.status for node in nodes(result)} == {"open", "expanded", "pruned", "rejected", "merged", "solved"}


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        ([], "not a list"),
        ({}, "task"),
        ({**SAMPLE, "format_version": 2}, "Upgrade"),
        ({**SAMPLE, "best_node": 999}, "node 999"),
        ({**SAMPLE, "tree": {**SAMPLE["tree"], "score": 7}}, "score"),
        ({**SAMPLE, "tree": {**SAMPLE["tree"], "children": [SAMPLE["tree"]]}}, "twice"),
    ],
)
def test_what_is_no_result_is_refused(data, complaint):
    with pytest.raises(FormatError, match=complaint):
        TreeOfThoughtsResult.from_dict(data)


@given(st.sampled_from(sorted(SAMPLE)), st.sampled_from(sorted(SAMPLE["tree"])), json_values, st.booleans())
def test_any_damage_gives_a_result_or_a_format_error(key, node_key, value, in_tree):
    data = {**SAMPLE, "tree": {**SAMPLE["tree"], node_key: value}} if in_tree else {**SAMPLE, key: value}
    try:
        result = TreeOfThoughtsResult.from_dict(data)
    except FormatError:
        return
    assert result.to_dict()["format_version"] == 1


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_events_alone_rebuild_the_tree_and_the_bill(algorithm):
    seen = []

    async def on_event(event):
        await asyncio.sleep(0)
        seen.append(event)

    result = search(model=Lock().model(), on_event=on_event, search_algorithm=algorithm)
    assert (seen[0].type, seen[-1].result) == ("search_started", result)
    latest = {event.id: (event.status, event.score) for event in seen if isinstance(event, events.NodeEvent)}
    assert latest == {node.id: (node.status, node.score) for node in nodes(result)}
    calls = [event for event in seen if isinstance(event, events.CallFinished)]
    assert sum(call.usage.total_tokens for call in calls) == result.usage["total_tokens"]
    assert len(calls) == calls[-1].total.calls == result.llm_calls


def test_a_stream_ends_with_the_result_and_then_raises():
    def respond(request):
        raise AuthenticationError("401")

    seen = []

    async def main():
        async for event in Search(Settings(model=ScriptedModel(respond=respond)), "Go.").events():
            seen.append(event)

    with pytest.raises(AuthenticationError):
        asyncio.run(main())
    assert seen[-1].result.error == "AuthenticationError: 401"


def test_closing_a_stream_cancels_the_search():
    async def main():
        running = Search(Settings(model=ScriptedModel(latency=60)), "Go.")
        stream = running.events()
        await anext(stream)
        await stream.aclose()
        return running.result

    assert asyncio.run(main()).stop_reason == "cancelled"
