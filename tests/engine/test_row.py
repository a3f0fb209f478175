from functools import partial, wraps

import pytest

from swarms_tot.errors import SettingsError
from swarms_tot.testing import ScriptedModel
from tests.support.searching import search


def check(task, answer, row):
    return True


@wraps(check)
def decorated(task, answer):
    return check(task, answer, {})


def test_a_lone_search_refuses_a_checker_that_needs_a_row_before_any_call():
    model = ScriptedModel()
    with pytest.raises(SettingsError, match=r"check_answer has a parameter named row.*batch` or an evaluation"):
        search(model=model, check_answer=check)
    assert not model.requests


@pytest.mark.parametrize(
    "checker", [partial(check, row={}), decorated, lambda task, answer, row=None: True, lambda task, row: True]
)
def test_a_checker_that_can_do_without_is_called(checker):
    assert search(model=ScriptedModel(), check_answer=checker, max_depth=1).verified
