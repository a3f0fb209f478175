"""What `refine` chooses, and how it ends."""

import itertools
import math
import random
from collections import Counter

import hypothesis
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarms_tot import Budget, Rating, Verdict
from swarms_tot.engine import Search, Settings
from swarms_tot.errors import CallbackError, CallFailedError, SettingsError
from swarms_tot.testing import ScriptedModel, paths_in
from swarms_tot.threads import run_sync
from tests.support.searching import asked, nodes

both_modes = pytest.mark.parametrize("lockstep", [True, False])


def refine(*, calls=None, start=None, checkpoint=None, listeners=(), **settings):
    settings = Settings(search_algorithm="refine", budget=calls and Budget(calls=calls), **settings)
    return run_sync(Search(settings, "Reach the top.", start=start, checkpoint=checkpoint, listeners=listeners).run())


def number(task, answer):
    return float(answer.split()[0])


def writer(draft=lambda: 0, revise=lambda level: level + 1):
    """Its answers are a level and a serial number, so no two are alike."""
    serial = itertools.count()

    async def write(task, steps):
        return [f"{revise(number(task, steps[-1])) if steps else draft()} #{next(serial)}"]

    return write


def in_turn(*answers):
    turns = itertools.cycle(answers)

    async def write(task, steps):
        return [next(turns)]

    return write


def reaches(top, credit=True):
    def check(task, answer):
        level = number(task, answer)
        return level >= top or Verdict.invalid(f"{level} is low", score=max(level, 0) / top if credit else None)

    return check


def named(name, **options):
    model = ScriptedModel(**options)
    model.name = name
    return model


@both_modes
@pytest.mark.parametrize("scores", [(0.2, 0.6), (None, None), (0.5, 0.5), (0.6, 0.1), (0.3,), ()])
def test_one_or_two_repairs_cost_what_the_plain_loop_does(scores, lockstep):
    def check(task, answer):
        level = answer.count("revised")
        return level == len(scores) or Verdict.invalid("Not yet.", score=scores[level])

    result = refine(model=ScriptedModel(), check_answer=check, breadth=8, lockstep=lockstep)
    assert (result.verified, result.stop_reason, result.llm_calls) == (True, "solved", len(scores) + 1)


def test_it_stays_with_a_line_that_gains():
    result = refine(generator=writer(), check_answer=reaches(20), breadth=8)
    assert (result.verified, result.nodes_expanded, len(result.root.children)) == (True, 21, 1)


def test_it_starts_afresh_where_revisions_never_gain():
    generator = writer(random.Random(0).random, lambda level: level / 2)
    assert len(refine(generator=generator, check_answer=reaches(2), calls=40).root.children) >= 27


@pytest.mark.parametrize("judged", [{"check_answer": reaches(2)}, {"maximize": number, "good_enough": 2}])
def test_jitter_is_not_taken_for_a_gain(judged):
    dice = random.Random(0)
    generator = writer(dice.random, lambda level: level + dice.uniform(-0.005, 0.01))
    assert len(refine(generator=generator, calls=40, **judged).root.children) >= 27


def test_it_leaves_a_plateau_for_a_worse_draft_that_can_be_finished():
    drafts = itertools.chain([6.5, 5.5, 3], itertools.repeat(0.5))
    generator = writer(drafts.__next__, lambda level: min(level + 1, 7.5) if level % 1 else level + 1)
    result = refine(generator=generator, check_answer=reaches(10), calls=32)
    assert result.verified and result.steps[0].startswith("3 ")


def test_it_goes_on_through_a_dip_in_the_score():
    def check(task, answer):
        return number(task, answer) == 8 or Verdict.invalid(score=0 if answer[0] == "5" else number(task, answer) / 8)

    assert refine(generator=writer(), check_answer=check, calls=20).verified


def test_with_only_pass_or_fail_it_both_goes_deep_and_starts_afresh():
    result = refine(generator=writer(), check_answer=reaches(99, credit=False), calls=32)
    assert len(result.root.children) >= 12 and max(node.depth for node in nodes(result)) >= 7


@both_modes
def test_it_asks_for_several_only_once_repairs_stall(lockstep):
    flying, seen = set(), []

    def listen(event):
        if event.type == "call_started":
            flying.add(event.id)
            seen.append(len(flying))
        elif event.type == "call_finished":
            flying.discard(event.id)

    model = ScriptedModel(latency=0.002)
    refine(model=model, check_answer=lambda *_: False, breadth=3, calls=16, lockstep=lockstep, listeners=[listen])
    assert seen[:4] == [1, 1, 1, 1] and max(seen) == 3


def test_a_code_generator_is_given_the_versions_and_the_feedback():
    seen = []

    def generator(task, steps):
        seen.append((tuple(steps), steps.feedback))
        yield str(len(steps))
        raise AssertionError("Only the first item is read.")

    def verifier(task, steps):
        return Verdict.solved("two") if steps[-1] == "2" else Verdict.invalid(f"not\n{steps[-1]}")

    assert refine(generator=generator, verifier=verifier, max_depth=1).answer == "two"
    assert seen == [((), None), (("0",), "not\n0"), (("0", "1"), "not\n1")]


def test_unsolved_gives_the_answer_with_the_most_credit():
    result = refine(generator=in_turn("1", "7", "3"), check_answer=reaches(10), calls=3)
    assert (result.answer, result.solved, result.verified, result.stop_reason) == ("7", False, False, "budget")


@both_modes
def test_several_solutions_are_distinct(lockstep):
    generator = in_turn("5", "5", "1", "6", "7")
    result = refine(generator=generator, check_answer=reaches(5), num_solutions=2, lockstep=lockstep)
    assert ([node.answer for node in result.solutions], result.nodes_expanded) == (["5", "6"], 4)


@both_modes
@pytest.mark.parametrize(("goal", "best"), [("maximize", "114"), ("minimize", "106")])
def test_an_objective_spends_the_whole_budget_and_gives_the_best(goal, best, lockstep):
    result = refine(generator=in_turn("110", "106", "114", "108"), calls=100, lockstep=lockstep, **{goal: number})
    assert (result.answer, result.best_node.objective, result.nodes_expanded) == (best, int(best), 100)
    assert (result.solved, result.verified, result.stop_reason) == (True, False, "budget")
    assert [node for node in nodes(result) if node.status == "solved"] == [result.best_node]


@pytest.mark.parametrize("scale", [lambda x: x * 1e-200, lambda x: x * 1e200, lambda x: x - 1e6, math.exp])
def test_the_scale_of_an_objective_changes_no_choice(scale):
    def parents(objective):
        dice = random.Random(1)
        generator = writer(lambda: dice.randint(0, 5), lambda level: level + dice.randint(-3, 1))
        return [node.parent.id for node in nodes(refine(generator=generator, maximize=objective, calls=40))[1:]]

    assert parents(lambda task, answer: scale(number(task, answer))) == parents(number)


@pytest.mark.parametrize(("bar", "ending"), [(108, (True, "solved", 3)), (50, (False, "budget", 9))])
def test_good_enough_is_on_the_scale_of_the_objective(bar, ending):
    result = refine(generator=in_turn("114", "110", "108"), minimize=number, good_enough=bar, calls=9)
    assert (result.answer, result.solved, result.stop_reason, result.nodes_expanded) == ("108", *ending)


def test_a_checker_filters_what_the_objective_sees():
    settings = {"check_answer": lambda task, answer: answer.isdigit(), "minimize": number, "calls": 8}
    result = refine(generator=in_turn("9", "none", "-5", "4"), **settings)
    assert (result.answer, result.verified, result.nodes_expanded) == ("4", True, 8)
    assert not refine(generator=in_turn("none"), **settings).solved


@pytest.mark.parametrize("value", [math.nan, math.inf, None, "3", True, (1, 2, 3), (math.nan, "why"), 10**400])
def test_an_objective_must_be_a_finite_number(value):
    with pytest.raises(CallbackError, match="minimize must return a finite number"):
        refine(generator=writer(), minimize=lambda task, answer: value)


def test_the_model_is_told_the_value_and_its_feedback():
    model = ScriptedModel()
    refine(model=model, minimize=lambda task, answer: (106.5, "Job 3\n  is late."), calls=2)
    assert all(text in model.requests[1].prompt for text in ("106.5", "Job 3\n  is late.", "Lower is better"))


def test_thousands_of_asks_go_past_the_greatest_depth():
    result = refine(generator=writer(), maximize=number, calls=2000)
    assert (result.best_node.objective, result.best_node.depth) == (1999, 300)


def rated(*scores):
    """Each revision has the next score, and all else has the lowest."""
    ladder = dict(enumerate(scores))
    return ScriptedModel(rate=lambda path: Rating(ladder.get(path[0].count("revised"), min(scores)), "Cut the end."))


@both_modes
def test_ratings_end_at_good_enough(lockstep):
    model = rated(0.4, 0.7, 0.9, 1)
    result = refine(model=model, rubric={"clear": 1}, good_enough=0.9, lockstep=lockstep)
    assert (result.solved, result.verified, result.stop_reason, result.llm_calls) == (True, False, "solved", 7)
    assert "): Cut the end.\n" in asked(model, "generator")[1].prompt


@both_modes
@pytest.mark.parametrize("bar", [None, 0.95])
@pytest.mark.parametrize(("top", "ending"), [(0.8, (True, "solved")), (0.3, (False, "exhausted"))])
def test_ratings_end_when_revisions_stop_gaining(top, ending, bar, lockstep):
    result = refine(model=rated(0.1, top), good_enough=bar, lockstep=lockstep)
    assert (result.solved, result.stop_reason, result.best_node.score) == (*ending, top)
    assert result.answer == "Draft 1, revised 1" and result.llm_calls <= 17


def test_a_perfect_rating_cannot_be_bettered():
    assert refine(model=rated(1)).llm_calls == 3


def test_no_answer_is_bought_that_could_not_be_rated():
    result = refine(model=rated(0.5, 0.8, 0.85, 0.9), calls=7)
    assert (result.llm_calls, result.stop_reason, result.best_node.score, result.solved) == (5, "solved", 0.8, True)


def test_with_a_checker_good_enough_rates_only_what_passes():
    model = rated(0.1, 0.6, 0.9)
    result = refine(model=model, check_answer=lambda task, answer: "revised" in answer, good_enough=0.9)
    assert (result.verified, result.best_node.score, len(asked(model, "evaluator"))) == (True, 0.9, 2)


def test_an_answer_whose_rating_failed_is_not_chosen():
    def respond(request):
        return "No marks." if request.role == "evaluator" and paths_in(request) != [("Draft 1, revised 1",)] else None

    result = refine(model=ScriptedModel(respond=respond))
    assert (result.answer, result.solved) == ("Draft 1, revised 1", True)


@both_modes
def test_a_repeat_is_not_rated_again(lockstep):
    model = ScriptedModel(propose=lambda path: ["The same."])
    result = refine(model=model, lockstep=lockstep)
    assert (result.answer, result.stop_reason, len(asked(model, "evaluator"))) == ("The same.", "solved", 2)


def test_a_writer_with_nothing_new_or_nothing_at_all_is_given_up():
    for generator, asks in ((in_turn("1"), 52), (lambda task, steps: [], 10)):
        result = refine(generator=generator, check_answer=reaches(5))
        assert (result.solved, result.stop_reason, result.nodes_expanded) == (False, "exhausted", asks)


def test_failed_asks_are_passed_over_unless_all_fail():
    model = ScriptedModel(respond=lambda request: "" if request.sample == 0 else None)
    assert refine(model=model, check_answer=lambda task, answer: "revised" in answer).verified
    with pytest.raises(CallFailedError):
        refine(model=ScriptedModel(respond=lambda request: ""), check_answer=reaches(5))


def test_the_users_draft_comes_first():
    model = ScriptedModel()
    result = refine(model=model, start="  Mine.", check_answer=lambda task, answer: "revised" in answer)
    assert (result.steps, result.llm_calls) == (["  Mine.", "  Mine., revised 1"], 1)
    result = refine(model=model, start="  Mine.", check_answer=lambda *_: True)
    assert (result.answer, result.verified, result.llm_calls) == ("  Mine.", True, 0)
    assert refine(generator=in_turn("1", "2"), start="3", maximize=number, calls=9).answer == "3"
    with pytest.raises(SettingsError, match="refine"):
        Search(Settings(model=model), "A task.", start="Mine.")


def test_the_direct_answer_is_the_first_candidate():
    result = refine(model=ScriptedModel(), escalate=True, check_answer=lambda task, answer: "revised" in answer)
    assert (result.answer, result.llm_calls) == ("A direct answer., revised 1", 2)


def test_drafting_and_revising_are_learnt_apart():
    def jobs(revise):
        dice = random.Random(0)
        drafter = writer(lambda: 5 + dice.random(), lambda level: level - 1)
        result = refine(generator=[writer(dice.random, revise), drafter], maximize=number, calls=60)
        return Counter((node.generated_by, node.depth > 1) for node in nodes(result)[1:])

    assert jobs(lambda level: level + 1)["write", True] >= 55
    never = jobs(lambda level: level - 1)
    assert never["write (2)", False] > 5 * never["write", False]


@pytest.mark.parametrize(("cheap_gains", "most"), [(True, "cheap"), (False, "dear")])
def test_calls_go_to_what_brings_the_most_for_its_price(cheap_gains, most):
    def model(name, price, gains):
        return named(name, price=(price, price), propose=lambda path: ["".join(path) + ("+" if gains else "-")])

    writers = [model("dear", 5, True), model("cheap", 1, cheap_gains)]
    result = refine(generator_model=writers, maximize=lambda task, answer: answer.count("+"), calls=40)
    calls = {name: spend["calls"] for name, spend in result.usage_by_model.items()}
    assert calls == Counter(node.generated_by for node in nodes(result)[1:]) and calls[most] >= 25


def test_a_far_dearer_writer_is_tried_once_the_cheap_one_stalls():
    cheap = named("cheap", price=(0.05, 0.4), respond=lambda request: {"answer": "Wrong."})
    dear = named("dear", price=(15, 75), respond=lambda request: {"answer": "Right."})
    result = refine(generator_model=[dear, cheap], check_answer=lambda task, answer: answer == "Right.", calls=16)
    assert result.verified and result.usage_by_model["cheap"]["calls"] > 3


def test_a_free_writer_that_is_down_gives_way():
    writers = [named("free", respond=lambda request: ""), named("paid", price=(10, 30))]
    assert refine(generator_model=writers, check_answer=lambda task, answer: "revised" in answer).verified


@hypothesis.settings(max_examples=60)
@given(
    levels=st.lists(st.sampled_from(["", "0", "2", "4", "6", "8"]), min_size=1, max_size=12),
    calls=st.integers(1, 30),
    breadth=st.integers(1, 16),
    lockstep=st.booleans(),
    checked=st.booleans(),
)
def test_the_answer_is_the_best_that_was_let_stand(levels, calls, breadth, lockstep, checked):
    check = (lambda task, answer: answer != "8") if checked else None
    result = refine(
        generator=in_turn(*levels), maximize=number, check_answer=check, calls=calls, breadth=breadth, lockstep=lockstep
    )
    standing = [node.answer for node in nodes(result)[1:] if not (checked and node.answer == "8")]
    assert result.nodes_expanded <= calls and result.solved == bool(standing)
    assert not standing or (result.answer, result.verified) == (max(standing), checked)
    assert "" in levels or (result.stop_reason, result.nodes_expanded) == ("budget", calls)
