"""Which answers count as one."""

from decimal import Decimal
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarms_tot.answers import Spellings, final_answer, plain_form

# Each row is one answer, and no two rows are the same.
ANSWERS = [
    ["1000", "1,000", "1000.0", "+1000", "1e3", "1E+3", " 1,000.00. ", "1{,}000", r"1,\!000"],
    [".5", "0.5", "0.50", "5e-1", "+.5"],
    ["5", "5.", "5.0", "005", "5?"],
    ["-5", "−5", "-5.0"],
    ["0", "-0", "0.00", "0e99"],
    ["5!", "5!."],
    ["5!!"],
    ["n!"],
    ["n"],
    ["12"],
    ["1,2", "1, 2"],
    ["1 2", "1\n2"],
    ["1.2"],
    ["(1,200)", "( 1, 200 )"],
    ["(1200)"],
    ["1200", "1,200"],
    ["3.10.1"],
    ["3.1.1"],
    ["v1.10"],
    ["v1.1"],
    ["0101"],
    ["101"],
    ["13:05", "1:05 pm", "01:05 P.M."],
    ["1:05", "01:05", "1:05am"],
    ["0:30", "00:30", "12:30 a.m."],
    ["12:30", "12:30 pm"],
    ["13:5"],
    ["0.333...", "0.333…"],
    ["0.333"],
    ["2²"],
    ["22"],
    ["1e999999999", "10e999999998"],
    ["1e999999998"],
    ["1e" + "9" * 5000],
    ["9" * 5000],
    ["9" * 4999 + "8"],
    ["Paris", "paris.", " PARIS!\n"],
    ["Café", "cafe\u0301"],
    ["It costs $1,250.50.", "it costs $ 1250.5"],
    ["5 km", "5km", "5.0 KM"],
    ["x + 1", "x+1"],
    ["now here"],
    ["nowhere"],
    ["C", "(C)", "**C**", "$C$", "C) copper", "(c).", r"\boxed{\text{C}}", "Option C", "**Answer:** C", "**C) 29**"],
    ["B", "The answer is (B).", r"So it is $\boxed{B}$.", "**Answer: B**", r"\(\textbf{(B)}\ 12\)"],
    ["C++", "`C++`"],
    ["C#"],
    ["(A) or (B)"],
    ["(A) 5, (B) 6"],
    ["A) or B"],
    ["(a) + 1"],
    ["(a)(x + 1)"],
    ["A"],
    ["C. elegans"],
    ["C. auris"],
    ["9", "Nine", "nine.", "९", "**9**", "9 * 1 = 9\n#### 9", r"First \boxed{4}. The final answer is 9."],
    ["-9", "minus nine", "negative 9"],
    ["3000000", "3 million", "three million"],
    ["3"],
    ["o"],
    ["28%", r"28\%", r"$28\%$"],
    ["1/2", r"\dfrac{1}{2}", "one half"],
    ["2**3**4"],
    ["234"],
    ["$5", r"\$5"],
    [r"\boxed{3} or \boxed{4}"],
    ["4", r"\boxed{3} is wrong, so \boxed{4}", r"\boxed{4}. This answer is right."],
    [r"\boxed{4}, or rather \boxed{4"],
    ["?"],
    ["!"],
    ["", " "],
]


@pytest.mark.parametrize("spellings", ANSWERS, ids=lambda row: row[0][:20])
def test_spellings_of_one_answer_are_one(spellings):
    assert len({plain_form(spelling) for spelling in spellings}) == 1


def test_different_answers_stay_apart():
    forms = [(row[0], plain_form(row[0])) for row in ANSWERS]
    assert [(a, b) for (a, first), (b, second) in combinations(forms, 2) if first == second] == []


numbers = st.builds(lambda n, e: Decimal(f"{n}e{e}"), st.integers(-(10**40), 10**40), st.integers(-40, 40))


@given(numbers, st.sampled_from(["f", ",f", "+f", "e", "E", ".45f"]))
def test_a_number_keeps_its_value_and_loses_its_spelling(number, style):
    form = plain_form(format(number, style))
    assert form == plain_form(str(number))
    assert Decimal(form.replace(" ", "")) == number


@given(st.lists(st.text("abcXYZé019+-/()", min_size=1), min_size=1), st.sampled_from(["  ", "\n", "\t", "\xa0"]))
def test_case_spacing_and_a_full_stop_do_not_count(words, space):
    assert plain_form(space + space.join(words).swapcase() + ".") == plain_form(" ".join(words))


@given(st.text() | st.text("0123456789.,e+-!() "))
def test_any_text_has_a_form_that_is_blank_only_if_it_is(text):
    assert bool(plain_form(text)) == bool(text.strip())


def test_a_letter_with_its_text_joins_the_letter_unless_it_is_a_name():
    assert len(set(map(Spellings().key, ["C. copper", "C", "**C. Copper**", "(C)"]))) == 1
    assert len(set(map(Spellings().key, ["C. elegans", "C. auris", "C. Elegans", "C. auris."]))) == 2
    assert len(set(map(Spellings().key, ["J. Smith", "J. Brown", "A, B", "A"]))) == 4


def test_a_text_that_breaks_off_in_a_box_has_no_final_answer():
    assert (final_answer(r"\boxed{\{1\}} so \boxed{\frac{1}{2}"), final_answer(r"So \boxed{\{1\}}")) == ("", r"\{1\}")
