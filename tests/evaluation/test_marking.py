import pytest

from swarms_tot import Verdict
from swarms_tot.batch import Fields, rows_of
from swarms_tot.errors import CallbackError, FormatError, SettingsError
from swarms_tot.evaluation import marker_for


def row_of(**fields):
    return next(rows_of([(1, {"question": "Why?", **fields})], Fields()))


@pytest.mark.parametrize(
    ("mark", "answer", "expected", "right"),
    [
        ("same_text", "18.0", "9 * 2 = <<9*2=18>>18\n#### 18", True),
        ("same_text", "9", "9 * 2 = 18\n#### 18", False),
        ("same_text", "So:\n#### 1200", "#### 1,200", True),
        ("same_text", r"Not \boxed{3}, but $\boxed{\frac{1}{2}}$.", r"It is $\boxed{\frac{1}{2}}$", True),
        ("same_text", r"\{1\}", r"\boxed{\{1\}}", True),
        ("same_text", "#### Result\nParis", "Result", False),
        ("same_text", "paris.", "Paris", True),
        ("same_text", "0", 0, True),
        ("same_text", "False", False, True),
        ("same_text", "She has 18 eggs.", "18", False),
        ("last_number", "16 - 7 = 9, so she makes $1,800.00 a day.", "#### 1800", True),
        ("last_number", "It is -$18.", "18", False),
        ("last_number", "18, or rather 1/2", 0.5, True),
        ("last_number", "No idea", "18", False),
        ("same_math", "0.5", r"\boxed{\frac12}", True),
    ],
)
def test_the_built_in_marks(mark, answer, expected, right):
    assert marker_for(mark).is_right(answer, row_of(answer=expected)) is right


def test_a_function_is_given_what_it_names():
    async def judge(task, answer, row):
        return Verdict.solved() if (task, answer, row["answer"]) == ("Why?", "#### 7", "So #### 7") else False

    marks = [
        lambda a, b: (a, b) == ("7", "7"),
        lambda given, row: (given, row["level"]) == ("#### 7", 3),
        lambda given, wanted, row: (given, wanted, row["level"]) == ("7", "7", 3),
        lambda expected, answer: (expected, answer) == ("7", "7"),
        judge,
    ]
    row = row_of(answer="So #### 7", level=3)
    assert [(marker_for(mark).is_right("#### 7", row), marker_for(mark).is_right("8", row)) for mark in marks] == [
        (True, False)
    ] * len(marks)


def test_mistakes_are_named():
    with pytest.raises(SettingsError, match="one of same_text, last_number, same_math"):
        marker_for("exact")
    with pytest.raises(FormatError, match="has no expected answer; its fields are question, gold"):
        marker_for("same_text").expected(row_of(gold="7"))
    with pytest.raises(FormatError, match="in answer or label"):
        marker_for("same_text").expected(row_of(answer="7", label="easy"))
    with pytest.raises(CallbackError, match="True, False or a Verdict"):
        marker_for(lambda a, b: "wrong").is_right("7", row_of(answer="7"))
    with pytest.raises(CallbackError, match=r"mark raised ValueError .* 'seven'"):
        marker_for(lambda a, b: int(a) == int(b)).is_right("seven", row_of(answer="7"))
