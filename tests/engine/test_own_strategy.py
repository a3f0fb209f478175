"""A strategy of the user's own gets all that the built-in ones do."""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context

import pytest

from swarms_tot import Budget, TreeOfThoughts, Verdict
from swarms_tot.batch import search_many
from swarms_tot.engine import Settings, max_calls
from swarms_tot.errors import CallbackError, CheckpointError, SettingsError
from swarms_tot.strategies import STRATEGIES, Expand, Ranking, Rate, Strategy, act, finish, survivors
from swarms_tot.testing import ScriptedModel
from tests.support.searching import ALGORITHMS, Lock, nodes, search, timeless


@dataclass
class Greedy(Strategy):
    width: int = 1

    def search(self, tree, context):
        level = [tree.root]
        while level:
            children = yield from act([Expand(node) for node in level], context)
            best = (yield from survivors(children, tree, context))[: self.width]
            yield from finish([node for node in best if node.is_final], context)
            level = [node for node in best if not node.is_final]


def made_of(rounds):
    return type("Mine", (Strategy,), {"search": lambda self, tree, context: rounds(tree)})()


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_under_another_name_a_strategy_does_the_same(algorithm):
    renamed = type("Renamed", (STRATEGIES[algorithm],), {})()
    settings = {"breadth": 20, "num_thoughts": 4, "max_depth": 6, "verifier": lambda task, steps: Verdict.valid()}
    ours, theirs = (search(model=ScriptedModel(), search_algorithm=each, **settings) for each in (algorithm, renamed))
    assert {**timeless(ours), "method": "Renamed"} == timeless(theirs)
    assert (ours.llm_calls > 200) == (algorithm in ("bfs", "dfs"))
    assert max_calls(Settings(search_algorithm=algorithm)) == max_calls(Settings(search_algorithm=renamed))


def test_it_has_checks_budgets_checkpoints_events_and_the_viewer(tmp_path):
    lock, events = Lock(), []
    settings = {"verifier": lock.verify, "checkpoint": tmp_path / "ckpt", "on_event": events.append}
    model = lock.model()
    assert search(model=model, search_algorithm=Greedy(), budget=Budget(calls=5), **settings).stop_reason == "budget"
    result = search(model=model, search_algorithm=Greedy(), **settings)
    assert (result.answer, result.verified, len(model.requests), events[0].algorithm) == ("bca", True, 10, "Greedy")
    assert "bca" in result.to_html()
    with pytest.raises(CheckpointError, match="differs in search_algorithm"):
        search(model=model, search_algorithm=Greedy(width=2), **settings)


def test_it_has_merged_states():
    result = search(
        model=ScriptedModel(), search_algorithm=Greedy(), verifier=lambda task, steps: Verdict.valid(state=1)
    )
    assert [node.status for node in result.root.children] == ["expanded", "merged", "merged"]


def test_it_travels_to_a_batchs_workers():
    settings = Settings(model=ScriptedModel(), search_algorithm=Greedy(width=2))
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        assert [result.llm_calls for _, result in search_many(settings, ["a", "b"], executor=pool)] == [21, 21]


def test_it_orders_its_solutions():
    class Perverse(Greedy):
        def order(self, solutions, context):
            return super().order(solutions, context)[::-1]

    model = Lock().model(rate=lambda steps: {"a": 0.7, "b": 0.9, "c": 0.6}[steps[0]])
    assert search(model=model, search_algorithm=Perverse(3), max_depth=1).steps == ["c"]


def test_two_asks_of_one_node_in_a_round_are_two_samples():
    def rounds(tree):
        yield [Expand(tree.root), Expand(tree.root)]

    result = search(model=ScriptedModel(), search_algorithm=made_of(rounds))
    assert (len(nodes(result)), result.root.asks) == (7, 2)


@pytest.mark.parametrize(
    ("rounds", "complaint"),
    [
        (lambda tree: (Expand(tree.root) for _ in "1"), "lists of actions"),
        (lambda tree: ([tree.root] for _ in "1"), "lists of actions"),
        (lambda tree: ([Rate(tree.root)] for _ in "1"), "lists of actions"),
        (lambda tree: ([Expand([tree.root])] for _ in "1"), "lists of actions"),
        (lambda tree: ([Expand(tree.root, writer=1)] for _ in "1"), "writer 1"),
        (lambda tree: ([1 / 0] for _ in "1"), "search_algorithm raised ZeroDivisionError"),
        (lambda tree: ([Rate([])] for _ in iter(int, 1)), "nothing to do"),
    ],
)
def test_its_mistakes_are_named(rounds, complaint):
    with pytest.raises(CallbackError, match=complaint):
        search(model=ScriptedModel(), search_algorithm=made_of(rounds))


def test_it_cannot_pass_the_depth_or_claim_a_solution_that_it_lacks():
    def rounds(tree):
        born = [tree.root]
        while born:
            born = yield [Expand(born[0])]
        return "solved"

    result = search(model=ScriptedModel(), search_algorithm=made_of(rounds))
    assert (len(result.steps), result.solved, result.stop_reason) == (3, False, "exhausted")


def test_several_writers_of_steps_take_turns():
    models = [ScriptedModel(), ScriptedModel()]
    result = search(model=ScriptedModel(), generator_model=models, search_algorithm=Greedy())
    assert [node.generated_by for node in result.best_node.lineage()] == ["scripted", "scripted (2)", "scripted"]
    assert [len(model.requests) for model in models] == [2, 1]


def test_one_that_never_stops_is_stopped():
    endless = made_of(lambda tree: ([Expand(tree.root)] for _ in iter(int, 1)))
    assert search(model=ScriptedModel(), search_algorithm=endless).llm_calls == 200
    assert search(model=ScriptedModel(), search_algorithm=endless, max_expansions=3).stop_reason == "budget"


@pytest.mark.parametrize(
    ("wrong", "complaint"),
    [({"search_algorithm": Greedy}, r"Greedy\(\)"), ({"search_algorithm": Greedy(), "lockstep": False}, "Greedy")],
)
def test_a_wrong_use_is_refused(wrong, complaint):
    with pytest.raises(SettingsError, match=complaint):
        Settings(**wrong)


def test_a_checkpoint_ignores_the_order_of_a_set_among_the_options(tmp_path):
    @dataclass
    class Once(Strategy):
        depths: set

        def search(self, tree, context):
            yield [Expand(tree.root)]

    def calls(*depths):
        model = ScriptedModel()
        TreeOfThoughts(model=model, search_algorithm=Once(set(depths))).search("Go.", checkpoint=tmp_path / "saved")
        return len(model.requests)

    assert calls(0, 8) and not calls(8, 0)  # These two collide, so the set keeps their order.
    with pytest.raises(CheckpointError, match="search_algorithm"):
        calls(0, 1)


def test_no_path_goes_on_from_a_step_that_the_verifier_rejected():
    def rounds(tree):
        born = [tree.root]
        while born:
            born = yield [Expand(node) for node in born]

    def verify(task, steps):
        return Verdict.solved() if steps[1:] else Verdict.invalid()

    assert not search(model=ScriptedModel(), search_algorithm=made_of(rounds), verifier=verify).solved


def test_its_ranking_cannot_verify_what_code_did_not_solve():
    class Hopeful(Greedy):
        def rank(self, tree, context):
            return Ranking([tree.nodes[1]], tree.nodes[1])

    result = search(model=ScriptedModel(), search_algorithm=Hopeful(), verifier=lambda task, steps: Verdict.valid())
    assert (result.solved, result.verified, result.best_node.id) == (False, False, 1)


@pytest.mark.parametrize(("rank", "complaint"), [(lambda: 1 / 0, "ZeroDivisionError"), (list, "must return a Ranking")])
def test_a_broken_ranking_is_named_and_the_tree_is_kept(rank, complaint):
    broken, events = type("Broken", (Greedy,), {"rank": lambda *_: rank()})(), []
    with pytest.raises(CallbackError, match=complaint) as caught:
        search(model=ScriptedModel(), search_algorithm=broken, on_event=events.append)
    assert (len(nodes(caught.value.result)), events[-1].type) == (10, "search_finished")


def test_a_checkpoint_keeps_both_ratings_of_a_node_that_is_rated_twice(tmp_path):
    seen = []

    def rounds(tree):
        node, *_ = yield [Expand(tree.root)]
        for _ in range(2):
            yield [Rate([node])]
            seen.append(node.score)

    scores = iter([0.2, 0.9])
    for _ in range(2):
        model = ScriptedModel(rate=lambda steps: next(scores))
        search(model=model, search_algorithm=made_of(rounds), checkpoint=tmp_path / "saved")
    assert (seen, model.requests) == ([0.2, 0.9, 0.2, 0.9], [])
