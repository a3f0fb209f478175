from statistics import fmean

import pytest

from benchmarks.evaluation import choices, coverage
from swarms_tot.evaluation.statistics import choose, difference, share


def test_wilsons_interval_has_its_textbook_values():
    assert share(81, 263)[1:] == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert share(0, 20)[1:] == pytest.approx((0, 0.1611), abs=1e-4)
    assert share(20, 20).high == 1


@pytest.mark.parametrize("tasks", [20, 200])
def test_the_intervals_cover_the_truth(tasks):
    of_a_share, of_a_difference = coverage(tasks, 1500)
    assert 0.93 < of_a_share < 0.97
    assert 0.93 < of_a_difference < 0.99


def test_pairing_narrows_the_interval():
    one = [True] * 50 + [False] * 50
    alike, unlike = difference(one, one), difference(one, one[::-1])
    assert alike.low < 0 < alike.high < 0.03 and unlike.high > 0.19


@pytest.mark.parametrize("methods", [2, 5])
def test_of_equal_methods_a_dearer_is_seldom_chosen(methods):
    assert fmean(choice.method > 0 for choice in choices([0.7] * methods, 100, 600)) < 0.06


def test_a_better_method_is_chosen_or_else_more_tasks_are_asked_for():
    assert fmean(choice.method == 1 for choice in choices([0.7, 0.8], 500, 100)) > 0.9
    assert fmean(choice.method == 1 or choice.too_few_tasks for choice in choices([0.7, 0.85], 40, 500)) > 0.95


def test_the_choice_goes_by_cost_and_not_by_order():
    right = {"dear": [True] * 91 + [False] * 9, "fair": [True] * 90 + [False] * 10, "poor": [True] * 60 + [False] * 40}
    choice = choose(right, {"dear": 9, "fair": 3, "poor": 1})
    assert (choice.method, choice.best, choice.too_few_tasks) == ("fair", "dear", False)
    assert choose({"a": [True] * 5, "b": [True] * 5}, {"a": 1, "b": 2}).too_few_tasks
