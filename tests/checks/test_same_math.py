"""Answers compared as mathematics, by the real math-verify."""

import asyncio
import multiprocessing
import sys
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarms_tot.checks import mathematics, same_math
from swarms_tot.errors import MissingExtraError

SAME = [
    (r"\frac{1}{2}", "0.5"),
    (r"$\dfrac12$", r"\boxed{1/2}"),
    (r"So it is \(\boxed{\frac{3}{4}}\).", "The answer is 0.75."),
    ("1,000", "10^3"),
    (r"10,\!080", "2 \\cdot 5040"),
    ("1e-3", r"\frac{1}{1000}"),
    (r"2\sqrt{2}", "sqrt(8)"),
    (r"\pi/2", "pi/2"),
    ("0.333333", "1/3"),
    ("(x+1)^2", "x**2 + 2x + 1"),
    ("x = 5", "5"),
    ("6 - 5i", "-5i + 6"),
    (r"\left(3, \frac{\pi}{2}\right)", r"(3,\pi/2)"),
    (r"\{1, 2\}", r"\{2, 1\}"),
    (r"1 \text{ and } 2", "2, 1"),
    ("1 < x < 2", "(1, 2)"),
    (r"90^\circ", "90"),
    (r"5 \text{ cm}", "5"),
    (r"\$18.00", "18 dollars"),
    (r"50\%", "0.5"),
    (r"1\frac{1}{2}", "1.5"),
    ("1 1/2", "1.5"),
    ("5!", "120"),
    ("(B)", "(b)"),
    ("1E3", "1000"),
    (r"\text{Evelyn}", "evelyn"),
    ("$13:54$", "13:54"),
    ("52_8", "52_{8}"),
    (r"\begin{pmatrix} 1/2 \\ 1 \end{pmatrix}", r"\begin{pmatrix} 0.5 \\ 1 \end{pmatrix}"),
    (r"\sin^2 x + \cos^2 x", "1"),
    (r"\sqrt{2}\sqrt{3} - \sqrt{6}", "0"),
]
DIFFERENT = [
    ("13:54", "13:40"),
    ("10:20", "11:22"),
    ("2024-01-05", "2024-05-01"),
    ("1/2/2024", "2/4/2024"),
    ("3-5", "4-6"),
    ("Alice has 3 apples.", "Bob owes 3 dollars."),
    ("Alice has $3$", "Bob has $3$"),
    ("at least 5", "at most 5"),
    ("5 million", "5"),
    (r"5 \text{ million}", "5"),
    ("listen", "silent"),
    ("no", "on"),
    ("5 cm", "5 m"),
    ("$5", "€5"),
    (r"3 \text{ am}", r"3 \text{ pm}"),
    ("2m", "2"),
    ("R - r", "r - R"),
    ("R + r", "2r"),
    ("1e999999999", "2e999999999"),
    ("52_8", "52_6"),
    ("1 2", "3"),
    ("1 2", "12"),
    ("1,2", "12"),
    ("5!", "5"),
    ("-5", "5"),
    (r"50\%", "50"),
    ("(1, 2)", "(2, 1)"),
    ("(1, 2)", "[1, 2]"),
    ("x = 5", "y = 5"),
    ("2x + y = 1", "1"),
    ("x < 1", "x > 1"),
    ("0.0000001", "0.0000002"),
    ("2^{-100}", "2^{-101}"),
    ("0.33", "1/3"),
    ("10^{30}", "10^{30} + 1"),
    (r"\boxed{1} or \boxed{2}", "2"),
    (r"\frac{1}{", r"\frac{2}{"),
    ("", "0"),
    ("1+" * 5000 + "1", "2"),
]


@pytest.mark.parametrize(("a", "b"), SAME + DIFFERENT, ids=lambda text: text[:20])
def test_pairs_either_way_round_and_in_silence(a, b, capfd):
    assert same_math(a, b) is same_math(b, a) is ((a, b) in SAME)
    assert capfd.readouterr() == ("", "")


@given(st.integers(-9, 9), st.integers(1, 6), st.integers(-9, 9), st.integers(1, 6), st.integers(2, 9))
def test_fractions_are_the_same_just_when_they_are_equal(a, b, c, d, factor):
    assert same_math(rf"\frac{{{a}}}{{{b}}}", f"{c}/{d}") == (Fraction(a, b) == Fraction(c, d))
    assert same_math(rf"\frac{{{a}}}{{{b}}}", f"${a * factor}/{b * factor}$")


def test_what_cannot_be_worked_out_is_given_up_once(monkeypatch):
    monkeypatch.setattr(mathematics, "TIME_LIMIT", 1)
    mathematics._solver.stop()
    tower = "9^{9^{9^{9}}}"
    assert not same_math(tower, "x + 7") and not same_math("9^9^9^9", "x + 7")
    assert same_math(tower, f"${tower}$") and same_math("x + 7", "7 + x")
    process = mathematics._solver._process
    assert not same_math(tower, "x + 8") and mathematics._solver._process is process
    mathematics._solver.stop()


def halves(number):
    return same_math(f"{number}/2", "10.5")


def test_from_threads_async_code_and_a_pools_processes():
    async def inside_a_loop():
        return halves(21)

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(halves, range(30))) == [number == 21 for number in range(30)]
    assert asyncio.run(inside_a_loop())
    with multiprocessing.get_context("fork").Pool(1) as pool:  # Daemons, as Dask's workers are.
        assert pool.starmap(same_math, [("62/2", "31"), ("64/2", "31")]) == [True, False]
    assert same_math("66/2", "33")


def test_without_the_extra_it_names_the_install_command(monkeypatch):
    mathematics._require_extra.cache_clear()
    monkeypatch.setitem(sys.modules, "math_verify", None)
    with pytest.raises(MissingExtraError, match=r"swarms-tot\[math\]"):
        same_math("1", "1")
