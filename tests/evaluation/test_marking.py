import io
import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarms_tot import Verdict
from swarms_tot.batch import Fields, rows_of
from swarms_tot.batch.reading import read_rows
from swarms_tot.errors import CallbackError, FormatError, SettingsError
from swarms_tot.evaluation import marker_for


def row_of(**fields):
    return next(rows_of([(1, {"question": "Why?", **fields})], Fields()))


def marked(answer, row, mark="same_answer"):
    marker = marker_for(mark)
    return marker.is_right(answer, row, *marker.expected([row]))


def accepted(content, name):
    rows = list(read_rows(io.BytesIO(content.encode()), name))
    return [one.shown for one in marker_for("same_answer").expected(rows)]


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
    assert bool(marked(answer, row_of(answer=expected), mark)) is right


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
    task = "She has 16 eggs, and eats 3."
    assert [bool(marked(answer, row_of(question=task, answer=one))) for one in (right, wrong)] == [True, False]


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
        "f(n) = 2 n+1007",
        "x = 3 or x = 2",
        "n - 2",
    ],
)
def test_a_number_that_is_only_part_of_an_answer_is_not_the_answer(answer):
    assert not marked(answer, row_of(answer="2"))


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
    assert [(marked("#### 7", row, mark), marked("8", row, mark)) for mark in marks] == [(True, False)] * len(marks)


def test_mistakes_are_named():
    with pytest.raises(SettingsError, match="one of same_answer, same_text, same_math"):
        marker_for("exact")
    with pytest.raises(FormatError, match="has no expected answer; its fields are question, key"):
        marked("7", row_of(key="7"))
    with pytest.raises(FormatError, match="in answer or label"):
        marked("7", row_of(answer="7", label="easy"))
    with pytest.raises(CallbackError, match="True, False or a Verdict"):
        marked("7", row_of(answer="7"), lambda a, b: "wrong")
    with pytest.raises(CallbackError, match=r"mark raised ValueError .* 'seven'"):
        marked("seven", row_of(answer="7"), lambda a, b: int(a) == int(b))


# What is expected; answers that are right; answers that are wrong.
MARKS = [
    (
        "(A)",
        [
            "A",
            "a",
            "**A**",
            "A) lead",
            "A. lead",
            "Option A is right.",
            "A, not B",
            "I think it is (A), as lead is soft.",
        ],
        [
            "(A) or (B)",
            "A or B",
            "A and B",
            "A/B",
            "A, B",
            "Not A",
            "Maybe A",
            "B. A is wrong.",
            r"\boxed{A} or \boxed{B}",
        ],
    ),
    ("3", ["three", "3.0", "3 apples", "x = 3", "6/2"], ["3 million", "three hundred", "3k", "3 1/2", "3 and a half"]),
    ("3000000", ["3 million", "Three million", "3M", "3e6", r"3 \times 10^6", "30,00,000"], ["3", "3 billion"]),
    (
        "$50",
        ["50", "50 dollars", "USD 50", "US$50.00", "fifty dollars", "5000 cents", "She pays $50 a day."],
        ["50 cents", "50%", "EUR 50", "€50", "50 €", "50 euros", "$50 CAD", "50 kg", r"\boxed{50} cents"],
    ),
    ("815", ["815.", "८१५", "٨١٥", "eight hundred and fifteen"], ["4 815", "4,815", "4\u202f815", "815,000"]),
    ("4815", ["4 815", "<answer>4815</answer>"], ["4"]),
    ("30", ["30th"], ["2 hours 30 minutes", "5 apples and 30 pears", "$30m", "30 bn", "anything but 30"]),
    ("x = 1990", ["1990"], ["y = 1990", "before 1990", "the 1990s"]),
    ("2.5", ["2,5"], ["2, 5"]),
    ({"b": 2, "a": 1}, ['{"a": 1, "b": 2}'], ['{"a": 2, "b": 1}']),
    (
        "5",
        ["It is 5, not 6.", "Not 6, but 5.", "Those who did not come are 5.", "5\n\nShe had 7 and ate 2.", "Five."],
        [
            *("more than 5", "minus 5", "negative five", "at least 5", "5 or more", "5+", "over 5", "up to 5", "> 5"),
            *("5 or 6", "6 or 5", "5 (or 6)", "between 4 and 5", "4 to 5", "5 squared", "It isn't 5.", "Maybe 5", "5!"),
            *("The answer is 5. Actually, it is 6.", "The answer is 5. Or maybe 6.", r"more than \boxed{5}", "±5"),
            *(r"\boxed{5} million", "5 is wrong", "It is more than **5**.", "The answer is not 5."),
        ],
    ),
    ("-5", ["minus 5", "negative five", "−5", r"$-5$", "It is -5°C."], ["5"]),
    ("9", ["Nine", "There are nine.", "९", "Each one costs nine dollars."], ["nineteen", "ninety-nine"]),
    ("1", ["one", "There is one apple."], ["one hundred", "one or two"]),
    (r"28\%", ["28", "28%", "28 percent", "0.28", r"$28\%$"], ["$28", "2.8%", "0.28%"]),
    ("0.5", ["1/2", "one half", r"\frac{1}{2}", "50%", ".50"], ["0.51", "5"]),
    ("1.5 km", ["1500 m", "1.5", "1.5 kilometres", "1 1/2 km"], ["1.5 m", "1.5 kg", "1500", "1.5 km/h"]),
    ("2 hours", ["120 minutes", "120 minutes, or 2 hours", "2 hrs"], ["2 minutes", "2 hours or 3 hours"]),
    ("9 (apples)", ["9", "9 apples", "nine red apples"], ["9 oranges"]),
    (
        "18",
        [
            r"First $\boxed{12}$ eggs. The final answer is 18.",
            r"There are \boxed{9} eggs. So she makes $18.",
            "\\boxed{18}\n\nThat is for 9 eggs.",
            "\\boxed{9}\n#### 18",
        ],
        [r"\boxed{18}. The final answer is 12.", r"\boxed{18}. Wait, it is 20."],
    ),
    (
        "Yes. Both are mammals.",
        ["Yes", "true", "True.", "Yes, they are.", "So the answer is yes.", "It is true."],
        ["No", "false", "Yes or no", "Yes and no.", "It is not true.", "Yes. Actually, no.", "Yes, but only if tame."],
    ),
    (False, ["No", "no, it is not", "False"], ["Yes"]),
    ("] )", ["The answer is ] )", "])", "So the answer is ] )."], [") ]", "] ) )"]),
    (
        "2024-03-05",
        ["March 5, 2024", "5th of March 2024", "03/05/2024", "It falls on Tuesday, 5 March 2024."],
        ["May 3, 2024", "March 5, 2024 or March 6, 2024", "not March 5, 2024"],
    ),
    ("16:00", ["4 pm", "It is full at 4:00 P.M.", "16:00:00"], ["4 am", "16:01", "after 4 pm"]),
    (
        "Beyoncé Knowles",
        ["beyonce knowles", "It was Beyoncé Knowles.", '"Beyoncé Knowles"', "Beyoncé Knowles is the singer."],
        ["Not Beyoncé Knowles", "Beyoncé Knowles or Adele", "Maybe it is Beyoncé Knowles", "Adele"],
    ),
    ("2.5", ["2½", "2 ½"], ["21/2", "½"]),
    ("150 minutes", ["2 hours 30 minutes", "2h 30min"], ["2 hours 3 minutes"]),
    ("1969", ["July 20, 1969", "It was on 1969-07-20."], ["20 July 1968", "before 20 July 1969"]),
    ("12:00", ["noon"], ["midnight"]),
    (r"2\sqrt{3}", ["2√3", "2 sqrt(3)"], ["3√2"]),
    (
        "7",
        ["3 + 4\n7", "So 3 + 4 = 7.\nCheck: 7 - 4 = 3.", "It is 7. Shall I do 2 more?", "Answer: 6\nFinal answer: 7"],
        ["Is it 7?", "I cannot tell whether it is 7.", "It could be $6. It could also be $7.", "7 (I am not sure)"],
    ),
    ("Lima", ["Lima\n\nIt lies on the coast.", "Sure!\nLima"], ["Lima. It is Cusco.", "Lima. That is wrong."]),
    ("negative", ["Sentiment: negative", "```\nnegative\n```", '{"answer": "negative"}'], ["Sentiment: not negative"]),
    ("Yes", ["Y", "Correct."], ["Incorrect", "Yes, but only at times"]),
    ("The U.S.", ["US", "the US"], ["UK"]),
    ("C++", ["It is C++."], ["C", "C#"]),
    (["NYC", "New York"], ["nyc", "It is New York."], ["York", "Boston"]),
    ({"text": ["four", "4 people"], "answer_start": [7, 90]}, ["4"], ["7"]),
    ([1, 2, 3], ["[1, 2, 3]"], ["1"]),
]


@pytest.mark.parametrize(("expected", "right", "wrong"), MARKS, ids=[str(row[0]) for row in MARKS])
def test_answers_are_marked_as_a_person_would(expected, right, wrong):
    row = row_of(answer=expected)
    assert [answer for answer in right if marked(answer, row) is not True] == []
    assert [answer for answer in wrong if marked(answer, row)] == []


@pytest.mark.parametrize("frame", ["{}\n", "- {}\n", "{}, ", "It is {}. ", "Answer: {}\n", "{} or "])
@pytest.mark.parametrize("answers", [["16", "17", "18"], ["Lima", "Cusco"], ["Yes", "No"], ["(A)", "(B)", "(C)"]])
def test_to_list_every_answer_earns_none(frame, answers):
    listing = "".join(map(frame.format, answers)).strip(", ").removesuffix(" or")
    assert [one for one in answers if marked(listing, row_of(answer=one))] == []


def test_to_repeat_the_task_earns_nothing():
    rows = [
        row_of(question="Al has 5 hats, and sells 0.\nBo has 3 hats. How many has Bo?", answer="3"),
        row_of(question="Is it true that ice floats?", answer="Yes"),
        row_of(question="Name the metal.", choices=["a piece of dry wood", "a small lump of lead"], answer="B"),
    ]
    assert [row.task for row in rows if marked(row.task, row) or marked(row.task.partition("\n")[2], row)] == []
    assert all(marked(f"{row.task}\n{row.fields['answer']}", row) for row in rows)
    assert marked("Bo has 3 hats.", rows[0])


@pytest.mark.parametrize("mark", ["same_answer", "same_text", "same_math"])
def test_what_cannot_be_read_is_told_from_what_is_wrong(mark):
    answers = ["", "I cannot tell.", r"\boxed{5}, or rather \boxed{5", "6", "5 or 6", r"more than \boxed{5}"]
    assert [marked(answer, row_of(answer="5"), mark) for answer in answers] == [None] * 3 + [False] * 3


@pytest.mark.parametrize("expected", ["C", 2, "vitamin A", "C. vitamin A"])
def test_an_option_is_known_by_its_letter_its_place_or_its_text(expected):
    row = row_of(choices=["lead", "21", "vitamin A", "tin"], answer=expected)
    right = ["C", "vitamin A", "C) vitamin A", "C. Vitamin A", "The answer is vitamin A.", "It is vitamin A."]
    right += ["Easy.\nC", "**C**\n\nIt is needed."]
    assert [answer for answer in right if not marked(answer, row)] == []
    assert [answer for answer in ["A", "2", "21", "C) tin", "tin", "tin or vitamin A"] if marked(answer, row)] == []


def test_the_column_shows_how_options_are_counted_and_decimals_written():
    def choices(*answers):
        return json.dumps([{"question": "Who?", "option1": "Al", "option2": "Bo", "answer": one} for one in answers])

    assert accepted(choices("1", "2"), "a.json") == accepted(choices(0, 1), "a.json") == ["A", "B"]
    assert accepted("task;answer\na;1234,5\nb;1.234\nc;2,500\nd;7", "a.csv") == ["1234.5", "1234", "2.500", "7"]
    assert accepted("task;answer\na;0.5\nb;2,500", "a.csv") == ["0.5", "2,500"]
    assert accepted("task,answer\na,05/03/2024\nb,31/01/2024", "a.csv") == ["05.03.2024", "31.01.2024"]
    assert marked("2024-03-05", row_of(answer="05.03.2024"))
    for content, name, complaint in [
        (choices("1"), "a.json", "from 0 or from 1"),
        ("task;answer\na;7\nb;2,500", "a.csv", "Line 3 expects '2,500'"),
        ("task,answer\na,7\nb,#DIV/0!", "a.csv", "Line 3 expects #DIV/0!"),
    ]:
        with pytest.raises(FormatError, match=complaint):
            accepted(content, name)


@pytest.mark.parametrize(
    ("fields", "shown"),
    [
        ({"answers": {"text": ["Al", "Al Bo"], "answer_start": [0, 0]}}, "Al | Al Bo"),
        ({"answers_spans": {"spans": ["7", "seven"], "types": ["number", "span"]}}, "7 | seven"),
        ({"answer": {"number": "", "date": {"day": "", "year": "1990"}, "spans": []}}, "1990"),
        ({"best_answer": "Al", "correct_answers": ["Al", "Bo"], "incorrect_answers": ["Cy"]}, "Al | Bo"),
        ({"mc1_targets": {"choices": ["tin", "lead"], "labels": [1, 0]}}, "B"),
        ({"passage": "It is.", "label": 1}, "1 | Yes"),
        ({"question": [{"role": "user", "content": "Who?"}, {"role": "assistant", "content": "Al"}]}, "Al"),
    ],
)
def test_published_shapes_say_what_they_accept(fields, shown):
    assert accepted(json.dumps([{"question": "Why?", **fields}]), "a.json") == [shown]


numbers = st.builds(lambda n, places: Decimal(n).scaleb(-places), st.integers(-(10**9), 10**9), st.integers(0, 3))
FRAMES = ["{}", "**{}**", "${}$", r"\boxed{{{}}}", "The answer is {}.", "We add 7 and 4.\nShe has {} eggs.", "#### {}"]
SPOILERS = ["more than {}", "at most {}", "not {}", "{} or more", "{} or 1000000000001", "maybe {}", "{} squared"]
SCRIPTS = ["0123456789", "०१२३४५६७८९", "٠١٢٣٤٥٦٧٨٩", "０１２３４５６７８９"]  # noqa: RUF001


@given(numbers, numbers, *map(st.sampled_from, (["f", ",f", ".4f"], SCRIPTS, FRAMES, SPOILERS)))
def test_any_spelling_of_a_number_is_right_and_nothing_else_is(number, other, style, digits, frame, spoiler):
    spelled = format(number, style).translate(str.maketrans(SCRIPTS[0], digits))
    assert marked(frame.format(spelled), row_of(answer=f"{number:f}")) is True
    assert marked(frame.format(spelled), row_of(answer=f"{other:f}")) is (number == other)
    assert not marked(frame.format(spoiler.format(spelled)), row_of(answer=f"{number:f}"))


texts = st.text(max_size=30) | st.lists(
    st.sampled_from(
        [*"AB05.,/e^$%(){} \n-", "**", r"\boxed{", "answer is ", " or ", "yes", "km", "one ", "####", ":00"]
    )
).map("".join)


@given(texts, texts | st.sampled_from([row[0] for row in MARKS]))
def test_any_text_gets_a_mark(answer, expected):
    assert marked(answer, row_of(answer=[expected, "x"], options=["5", "yes"])) in (True, False, None)


@pytest.mark.parametrize(
    ("answer", "right"),
    [
        ("18 plus tax", False),
        ("20 is also possible, but 18", False),
        ("She adds the price plus tax, and pays $18.", True),
    ],
)
def test_a_number_that_is_added_to_or_rivalled_is_not_the_answer(answer, right):
    assert bool(marked(answer, row_of(answer="18"))) == right
