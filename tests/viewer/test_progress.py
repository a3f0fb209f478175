"""The chart's points, against what the models were really asked."""

from swarms_tot import Verdict
from swarms_tot.viewer.nodes import flatten
from swarms_tot.viewer.progress import progress
from tests.support.searching import search
from tests.viewer import searches
from tests.viewer.trees import chain


def chart(result):
    data = result.to_dict()
    return progress(data, flatten(data))


def test_writing_and_rating_are_both_counted():
    points = [[1, 2.33, 0.5], [2, 4.67, 0.7], [3, 7, 1.0]]  # The second look is spread over all three.
    assert chart(searches.refined_essay()) == {
        "goal": "score",
        "points": points,
        "unit": "call",
        "calls": 7,
        "exact": False,
    }


def test_the_users_own_draft_took_no_call():
    drawn = chart(searches.optimised(start="A tour of 2000"))
    assert (drawn["goal"], drawn["points"][:2], drawn["exact"]) == ("minimize", [[1, 0, 2000], [2, 1, 940]], True)


def test_rounds_of_tool_calls_count_and_a_pass_is_worth_one(tmp_path):
    drawn = chart(searches.edited(tmp_path / "project"))
    assert [(calls, round(value, 2)) for _, calls, value in drawn["points"]] == [(2, 0.57), (7, 1)] and drawn["exact"]


def test_one_call_gives_several_steps_and_other_calls_make_it_an_estimate():
    drawn = chart(searches.synthesized())
    assert [calls for _, calls, _ in drawn["points"]] == [2, 3, 4, 6, 7, 9, 10]
    assert (drawn["calls"], drawn["exact"]) == (11, False)


def test_with_no_model_it_counts_nodes_and_with_no_values_there_is_no_chart():
    assert (chart(chain(3))["unit"], chart(chain(3))["calls"]) == ("node", 3)
    assert chart(search(generator=lambda task, steps: ["a"], verifier=lambda task, steps: Verdict.solved())) is None
