import asyncio
import heapq
import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarms_tot import Budget, Thought, Verdict
from swarms_tot.testing import ScriptedModel, paths_in
from swarms_tot.tree.growth import MAX_DEPTH
from tests.support.searching import ALGORITHMS, PERSISTENT, Lock, asked, find, nodes, search


@pytest.mark.parametrize(
    ("calls", "settings"),
    [
        (21, {"max_expansions": 5}),
        (13, {"search_algorithm": "dfs"}),
        (
            22,
            {
                "generation_strategy": "sample",
                "evaluation_strategy": "vote",
                "n_evaluate_samples": 3,
                "max_expansions": 4,
            },
        ),
        (11, {"evaluation_strategy": "batch"}),
    ],
)
def test_calls_of_the_classic_searches(calls, settings):
    model = ScriptedModel(respond=lambda r: {"reasoning": "", "best_candidate": 1} if "Choose" in r.prompt else None)
    result = search(model=model, **settings)
    assert (result.llm_calls, len(model.requests), result.stop_reason) == (calls, calls, "solved")


def test_a_beam_does_not_settle_for_a_final_step_while_an_open_one_looks_better():
    model = ScriptedModel(
        propose=lambda steps: [Thought("sure", True)] if steps else [Thought("quick", True), "slow"],
        rate=lambda steps: 0.6 if steps == ("quick",) else 0.9,
    )
    assert search(model=model).steps == ["slow", "sure"]


def test_depth_first_backtracks():
    lock = Lock()
    model = lock.model(rate=lambda steps: 0.95 if steps == ("a",) else lock.rate(steps))
    result = search(model=model, search_algorithm="dfs")
    assert result.steps == list("bca")
    assert [node.status for node in find(result, "a").children] == ["pruned"] * 3


@pytest.mark.parametrize("algorithm", PERSISTENT)
def test_a_node_is_asked_again_and_told_what_failed(algorithm):
    model = ScriptedModel(propose=lambda steps: ["left", "right", "up"])
    result = search(
        model=model,
        verifier=lambda task, steps: Verdict.solved() if steps[-1] == "up" else Verdict.invalid("a wall"),
        num_thoughts=2,
        search_algorithm=algorithm,
    )
    assert (result.answer, result.llm_calls) == ("up", 2)
    assert "- left (a wall)\n- right (a wall)" in model.requests[1].prompt


def test_best_first_rates_lazily_and_not_where_finding_out_is_as_cheap():
    lock = Lock("aaa")
    model = lock.model(rate=lambda steps: 1.0)
    result = search(model=model, verifier=lock.verify, search_algorithm="best_first", breadth=1)
    assert [paths_in(request) for request in asked(model, "evaluator")] == [[("a",)]]
    assert (result.answer, result.llm_calls) == ("aaa", 4)


@pytest.mark.parametrize("algorithm", PERSISTENT)
def test_noisy_ratings_guide_a_deep_search_where_a_blind_one_fails(algorithm):
    def solved(**settings):
        locks = [Lock("cbcbcacb", noise=0.2, seed=seed) for seed in range(5)]
        settings |= {"search_algorithm": algorithm, "max_depth": 8}
        return sum(search(model=lock.model(), verifier=lock.verify, **settings).verified for lock in locks)

    assert solved() == 5
    assert solved(evaluation_strategy="none") == 0


@pytest.mark.parametrize("algorithm", PERSISTENT)
@pytest.mark.parametrize(("evaluation", "function"), [("vote", "VoteForThought"), ("batch", "EvaluateThoughts")])
def test_siblings_are_scored_together(algorithm, evaluation, function):
    model = Lock().model()
    result = search(model=model, evaluation_strategy=evaluation, search_algorithm=algorithm, breadth=1)
    assert result.answer == "bca"
    names = [request.functions[0].name for request in asked(model, "evaluator")]
    assert (names[:3], set(names[3:])) == ([function] * 3, {"EvaluateThought"})  # The solution's second look.


def test_mcts_without_ratings_plays_a_path_out_before_it_tries_another():
    lock = Lock("ccccc")
    model = lock.model()
    search(
        model=model, verifier=lock.verify, evaluation_strategy="none", search_algorithm="mcts", breadth=1, max_depth=5
    )
    depths = [len(paths_in(request)[0]) for request in asked(model, "generator")]
    assert depths[:6] == [0, 1, 2, 3, 4, 1]


@pytest.mark.parametrize("algorithm", PERSISTENT)
def test_with_no_limit_given_a_search_still_ends(algorithm):
    result = search(
        model=ScriptedModel(), verifier=lambda task, steps: Verdict.valid(), max_depth=50, search_algorithm=algorithm
    )
    assert (result.llm_calls, result.stop_reason) == (200, "budget")


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_max_expansions_holds(algorithm):
    model = ScriptedModel()
    result = search(model=model, max_depth=9, max_expansions=4, search_algorithm=algorithm)
    assert (result.nodes_expanded, len(asked(model, "generator")), result.stop_reason) == (4, 4, "budget")


def on_graph(edges, goal, **settings):
    """A search by rules alone, in which each step names the next place."""

    def here(steps):
        return int(steps[-1]) if steps else 0

    return search(
        generator=lambda task, steps: (str(end) for start, end in edges if start == here(steps)),
        verifier=lambda task, steps: Verdict.solved() if here(steps) == goal else Verdict.valid(state=here(steps)),
        step_cost=lambda task, steps: edges[here(steps[:-1]), here(steps)],
        **{"evaluation_strategy": "none", "max_depth": 12, **settings},
    )


def distances_to(goal, edges):
    found, queue = {}, [(0, goal)]
    while queue:
        cost, place = heapq.heappop(queue)
        if place not in found:
            found[place] = cost
            for (start, end), length in edges.items():
                if end == place:
                    heapq.heappush(queue, (cost + length, start))
    return found


graphs = st.dictionaries(st.tuples(st.integers(0, 7), st.integers(0, 7)), st.integers(0, 9), min_size=12, max_size=40)


@given(graphs, st.lists(st.floats(0, 1), min_size=8, max_size=8), st.integers(1, 4))
def test_astar_finds_a_cheapest_path_under_any_heuristic_that_never_overestimates(edges, shares, breadth):
    left = distances_to(7, edges)

    def heuristic(task, steps):  # Each place has a share of its own, so this is seldom consistent.
        return left.get(steps.state, 99) * shares[steps.state]

    result = on_graph(edges, 7, search_algorithm="astar", heuristic=heuristic, breadth=breadth, num_thoughts=2)
    assert (result.best_node.path_cost if result.solved else None) == left.get(0)


@given(graphs, st.sampled_from(ALGORITHMS))
def test_every_algorithm_reaches_a_reachable_goal_despite_cycles(edges, algorithm):
    result = on_graph(edges, 7, search_algorithm=algorithm, num_thoughts=8, breadth=50)
    assert result.verified == (0 in distances_to(7, edges))
    assert result.stop_reason == ("solved" if result.verified else "exhausted")


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_state_met_again_nearer_the_root_is_reopened(algorithm):
    # By way of 1 and 2, place 3 lies too deep to go on to the goal.
    edges = {(0, 1): 1, (1, 2): 1, (2, 3): 1, (0, 4): 9, (4, 3): 9, (3, 5): 1, (5, 6): 1}
    result = on_graph(edges, 6, search_algorithm=algorithm, max_depth=4)
    assert result.steps == ["4", "3", "5", "6"]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_equal_states_are_merged_before_a_call_is_spent_on_them(algorithm):
    model = ScriptedModel(propose=lambda steps: [step for step in "ab" if step not in steps])
    settings = {"model": model, "search_algorithm": algorithm, "max_depth": 5}
    result = search(verifier=lambda task, steps: Verdict.valid(state=dict.fromkeys(steps, 1)), **settings)
    (merged,) = (node for node in nodes(result) if node.status == "merged")
    assert sorted(nodes(result)[merged.merged_into].steps) == sorted(merged.steps) == ["a", "b"]
    assert [tuple(merged.steps)] not in [paths_in(request) for request in model.requests]
    stateless = search(verifier=lambda task, steps: Verdict.valid(), **settings)
    assert all(node.status != "merged" for node in nodes(stateless))


def test_states_that_only_look_alike_are_kept_apart():
    states = {"a": 1, "b": "1", "c": True, "d": [1]}
    result = search(
        generator=lambda task, steps: [] if steps else list(states),
        verifier=lambda task, steps: Verdict.valid(state=states[steps[-1]]),
        evaluation_strategy="none",
        num_thoughts=4,
    )
    assert "merged" not in {node.status for node in nodes(result)}


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_solutions_are_never_merged(algorithm):
    result = search(
        model=ScriptedModel(),
        verifier=lambda task, steps: Verdict.solved(state="done"),
        num_solutions=3,
        search_algorithm=algorithm,
    )
    assert len({node.content for node in result.solutions}) == 3


def test_repeats_among_siblings_and_along_a_path():
    model = ScriptedModel(propose=lambda steps: ["Go on", "go  ON", " "])
    assert [node.content for node in search(model=model).root.children] == ["Go on"]
    assert len(search(model=model, check_answer=lambda task, answer: True).root.children) == 2
    assert len(nodes(search(model=model, prune_repeats=True))) == 2


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_an_endless_generator_is_read_lazily(algorithm):
    result = search(
        generator=lambda task, steps: map(str, itertools.count()),
        verifier=lambda task, steps: Verdict.solved() if steps == ("1", "2") else Verdict.valid(),
        evaluation_strategy="none",
        max_depth=2,
        search_algorithm=algorithm,
        max_expansions=1000,
        budget=Budget(calls=0),
    )
    assert result.verified


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_greatest_depth(algorithm):
    result = search(
        generator=lambda task, steps: ["on"],
        verifier=lambda task, steps: Verdict.solved() if len(steps) == MAX_DEPTH else Verdict.valid(),
        evaluator=lambda task, steps: 0.9,
        max_depth=MAX_DEPTH,
        search_algorithm=algorithm,
    )
    assert len(result.steps) == MAX_DEPTH


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_repeats_that_are_pruned_leave_room_for_a_generators_other_steps(algorithm):
    result = search(
        generator=lambda task, steps: list("abcd"),
        verifier=lambda task, steps: Verdict.solved() if "".join(steps) == "abcd" else Verdict.valid(),
        evaluation_strategy="none",
        prune_repeats=True,
        max_depth=4,
        search_algorithm=algorithm,
    )
    assert result.verified


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_failed_direct_answer_may_still_be_the_first_step(algorithm):
    lock = Lock()
    model = lock.model(answer=lambda steps: "b")
    assert search(model=model, verifier=lock.verify, escalate=True, search_algorithm=algorithm).verified


@pytest.mark.parametrize("breadth", [1, 2])
def test_astar_cut_short_does_not_claim_the_cheapest_path(breadth):
    edges = {(0, 7): 100, (0, 1): 1, (1, 2): 1, (2, 7): 1}
    result = on_graph(edges, 7, search_algorithm="astar", max_expansions=2, breadth=breadth)
    assert (result.solved, result.best_node.path_cost, result.stop_reason) == (True, 100, "budget")


@pytest.mark.parametrize("algorithm", PERSISTENT)
@pytest.mark.parametrize("check", [None, lambda task, answer: answer == "ac"])
def test_final_steps_that_are_paid_for_are_tried_after_the_last_expansion(algorithm, check):
    model = Lock("ac").model()
    result = search(
        model=model, check_answer=check, max_depth=2, max_expansions=2, search_algorithm=algorithm, breadth=1
    )
    assert (result.answer, result.solved) == ("ac", True)


def test_a_node_that_fell_out_of_the_beam_does_not_stand_for_its_state():
    assert on_graph({(0, 1): 1, (0, 2): 1, (1, 2): 1, (2, 7): 1}, 7, breadth=1).steps == ["1", "2", "7"]


def test_dollars_are_no_limit_to_a_free_model():
    settings = {"verifier": lambda task, steps: Verdict.valid(), "max_depth": 50, "search_algorithm": "best_first"}
    assert search(model=ScriptedModel(), budget=Budget(usd=1), **settings).llm_calls == 200


@pytest.mark.filterwarnings("ignore:coroutine")
def test_a_quick_function_may_run_a_loop_of_its_own():
    def verify(task, steps):
        return asyncio.run(asyncio.sleep(0, Verdict.solved())) if len(steps) == 250 else Verdict.valid()

    assert search(
        generator=lambda task, steps: ["on"], verifier=verify, evaluation_strategy="none", max_depth=250
    ).verified


def test_best_first_follows_code_that_scores_on_a_small_scale():
    lock = Lock("cbcbcacb")
    settings = {"verifier": lock.verify, "search_algorithm": "best_first", "max_depth": 8, "breadth": 1}
    result = search(model=lock.model(), evaluator=lambda task, steps: lock.rate(steps) / 50, **settings)
    assert (result.verified, result.llm_calls) == (True, 8)


def test_best_first_without_ratings_tries_a_hard_step_again_before_it_goes_back():
    def verify(task, steps):
        if not steps[-1].endswith("way 5" if len(steps) == 4 else "way 2"):
            return Verdict.invalid()
        return Verdict.solved() if len(steps) == 5 else Verdict.valid()

    settings = {"evaluation_strategy": "none", "num_thoughts": 1, "breadth": 1, "max_depth": 5}
    result = search(model=ScriptedModel(), verifier=verify, search_algorithm="best_first", **settings)
    assert (result.verified, result.llm_calls) == (True, 2 + 2 + 2 + 5 + 2)


def test_best_first_takes_a_calibrated_score_as_the_chance_of_its_whole_path():
    def chance(task, steps):
        return {("a",): 0.9, ("b",): 0.3}.get(tuple(steps), 0.2 if steps[0] == "a" else 0.01)

    chance.calibrated = True
    model = Lock().model()
    settings = {"search_algorithm": "best_first", "breadth": 1, "max_expansions": 5, "max_depth": 9}
    search(model=model, evaluator=chance, verifier=lambda task, steps: Verdict.valid(), **settings)
    # Asking again is worth half: 0.5 at the root and 0.45 at "a", which comes before 0.3 and any 0.2.
    assert [paths_in(request)[0] for request in asked(model, "generator")] == [(), ("a",), (), ("a",), ("b",)]
