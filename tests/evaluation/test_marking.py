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
        ("same_math", "0.5", r"\boxed{\frac12}", True),
        ("same_math", r"So the chance is $\frac{2}{4}$.", "0.5", True),
    ],
)
def test_the_built_in_marks(mark, answer, expected, right):
    assert marker_for(mark).is_right(answer, row_of(answer=expected)) is right


@pytest.mark.parametrize(
    ("answer", "right", "wrong"),
    [
        ("She makes $18 a day.", "18", "19"),
        ("$18", "18", "-18"),
        (r"She makes \(\$1{,}800.00\).", "1,800", "800"),
        ("18 dollars", "$18", "$8"),
        ("It is -$18.", "-18", "18"),
        ("16 - 7 = 9 eggs are left. 9 * 2 = $18.\n\nI hope that helps!", "18", "9"),
        ("She makes $18 from the 9 eggs that are left.", "18", "9"),
        ("After eating 3, she makes $18 with her 16 eggs.", "18", "16"),
        ("It takes 3 bolts (2 blue and 1 white).", "3", "1"),
        ("She has 3 left because 16 less 13 is that.", "3", "13"),
        ("**Step 1:** Count.\nShe makes **$18** selling 9 eggs.", "18", "9"),
        ("**Answer:** 18\n\nShe has 9 eggs left.", "18", "9"),
        ("The rise is 12.5%.", "12.5", "5"),
        ("It is a 5-mile walk.", "5", "-5"),
        ("The capital of Peru is Lima.", "Lima", "Peru"),
        ("Cusco was once. Today **Lima** holds that rank.", "Lima", "Cusco"),
        ("(A) is out, so the answer is B.", "(B)", "(A)"),
        ("12", "12 km", "12 million"),
        ("12 m", "12 M", "12 km"),
        ("16:46", "4:46 PM", "4:46"),
        ("2024-03-05", "March 5, 2024", "3 May 2024"),
        ("B) Lima", "B", "A"),
        ("No, it is not so. Some say yes.", "no", "yes"),
    ],
)
def test_by_default_a_sentence_is_marked_by_its_conclusion(answer, right, wrong):
    marker, task = marker_for("same_answer"), "She has 16 eggs, and eats 3."
    assert [marker.is_right(answer, row_of(question=task, answer=one)) for one in (right, wrong)] == [True, False]


@pytest.mark.parametrize(
    "answer",
    [
        r"\sqrt{2}",
        r"2\pi",
        "x^2",
        "2 pi",
        "2x",
        "1, 2",
        "(1,2)",
        "1/2",
        "1 + 2",
        "1 egg or 2 eggs",
        "It is not 2.",
        "x < 2",
        "1:2",
    ],
)
def test_a_number_that_is_only_part_of_an_answer_is_not_the_answer(answer):
    assert not marker_for("same_answer").is_right(answer, row_of(answer="2"))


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
    with pytest.raises(SettingsError, match="one of same_answer, same_text, same_math"):
        marker_for("exact")
    with pytest.raises(FormatError, match="has no expected answer; its fields are question, gold"):
        marker_for("same_text").expected(row_of(gold="7"))
    with pytest.raises(FormatError, match="in answer or label"):
        marker_for("same_text").expected(row_of(answer="7", label="easy"))
    with pytest.raises(CallbackError, match="True, False or a Verdict"):
        marker_for(lambda a, b: "wrong").is_right("7", row_of(answer="7"))
    with pytest.raises(CallbackError, match=r"mark raised ValueError .* 'seven'"):
        marker_for(lambda a, b: int(a) == int(b)).is_right("seven", row_of(answer="7"))
