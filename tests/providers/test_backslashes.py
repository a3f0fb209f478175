"""A backslash that the model did not double is kept or asked about, and a real line break or tab stays."""

import argparse
import bisect
import inspect
import json
import re
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from swarms_tot.errors import InvalidReplyError
from swarms_tot.models import FunctionCall, Reply
from swarms_tot.models.reading import find_calls, read_call
from swarms_tot.roles.schemas import ProposeThoughts
from swarms_tot.testing import ScriptedModel
from tests.support.searching import asked, search


class FinalAnswer(BaseModel):
    answer: str


def called(arguments, name="FinalAnswer"):
    return Reply(calls=(FunctionCall(name, arguments),))


def read(body):
    """The answer for the inside of a JSON string, or None if the model is asked again. Any wrapping gives the same."""
    answers = set()
    arguments = f'{{"answer": "{body}"}}'
    for reply in (called(arguments), called(json.dumps(arguments)), Reply(f"So:\n```json\n{arguments}\n```")):
        try:
            answers.add(read_call(reply, "FinalAnswer", FinalAnswer).answer)
        except InvalidReplyError as error:
            assert "backslash" in str(error)
            answers.add(None)
    (answer,) = answers
    return answer


def escaped(text):
    return json.dumps(text)[1:-1]


def carelessly(text):
    """As a model writes it that escapes line breaks, but not backslashes."""
    return text.replace("\n", r"\n").replace("\t", r"\t").replace('"', r"\"")


CLEAR = [
    *(r"$x \neq 0$", r"x \neq 0", r"x\neq0", r"a\ne b", r"\tan x", r"\tan(x) = 1", r"x \to 0", r"f: A\to B", r"\rho"),
    *(r"2\times3", r"\theta_1", r"\nu", r"$h\nu$", r"2\tau", r"\nabla f", r"x \notin A", r"3 \nmid n", r"\neg p"),
    *(r"\frac{1}{2}", r"\beta", r"\text{cm}", r"\textbf{A}", r"\left(1\right)", r"A \rightarrow B", r"\triangle ABC"),
    *(
        r"\(\nu = 1\)",
        r"$ x \ne y $",
        r"$$a \neq b$$",
        r"\begin{pmatrix} 1 \\ 2 \end{pmatrix}",
        r"A^\top",
        r"a \not= b",
    ),
    *(r"$a \nprec b$", r"$\tr A$", r"\tanA=1", r"\begin{cases}1\\\frac{1}{2}\end{cases}"),
    *(r"C:\new\table.txt", r"C:\temp", r"Open D:\reports\notes.txt now", r"C:\Users\nina\test", r"%APPDATA%\npm"),
    *(r"C:\Program Files\nodejs\node.exe", r".\tests\run.bat", r"src\main\resources\new.txt"),
    *(r"\bcat\b", r"\b(a|b)\b", r"\d+\t\w+", r"^\s*\n", r"[^\n]+", r"\b\d{3}\b", r"\w+\\\d"),
    "First, $x \\neq 0$.\nSo $\\tan x \\to 0$.\nnext, \\(y\\).\n\nDone.",
]


@pytest.mark.parametrize("text", CLEAR)
def test_a_single_backslash_is_kept(text):
    assert read(carelessly(text)) == text
    assert read(escaped(text)) == text


def test_a_model_may_double_only_some():
    assert read(r"\\frac{1}{2} \times $\\alpha \neq 0$ \cdot 2") == r"\frac{1}{2} \times $\alpha \neq 0$ \cdot 2"


@pytest.mark.parametrize(
    "text",
    [
        r"E = h\nu",
        r"data\reports",
        "So:\nx\\neq 0",
        r"docs\test\new.txt",
        r"\\server\share\new",
        "import re\nre.split(r'\\s\\n', x)",
    ],
)
def test_what_can_be_read_in_two_ways_is_asked_again(text):
    assert read(carelessly(text)) is None
    assert read(escaped(text)) == text


@pytest.mark.parametrize(
    "text",
    [
        "import sympy\neq = sympy.Eq(x, 1)",
        "x = 1\neq1 = x + 1\nu = 2\ne = 3\ni += 1\nmid = (a + b) // 2",
        "def f(s):\n\top = s.pop()\n\text = 1\n\to.close()\n\tan = 2\n\tfrac, b = 1, 2\n\treturn op",
        "if c:\n\treturn 1",
        "for x in D:\n\tprint(x)\nprint(1)",
        "all:\n\techo $A\ni=$B",
        "func main() {\n\tfmt.Println(1)\n}",
        "\treturn x",
        "to be or\nnot to be",
        "It costs $5\nnot $6",
        "a\nb\nc\nd\ne\nf",
        "d) four\ne) five",
        "Option C:\nkeep going",
        "Q: why?\nA:\nbecause",
        "eq 1: x = 1\neq 2: y = 2",
        "name\tage\nann\t3\no\to",
        "main.py\ntest.py\nsetup.cfg",
        "echo $a\ngrep 'x$' f",
        "one\r\ntwo\r\n",
        "$$\nu = x^2\n$$",
        "$$\\begin{aligned}\nu &= 1 \\\\\ne &= 2\n\\end{aligned}$$",
        'print("a\\nb")\nprint(re.sub(r"\\s+\\n", "", s))\npath = "C:\\\\new"',
    ],
)
def test_real_line_breaks_and_tabs_stay(text):
    assert read(escaped(text)) == text


@pytest.mark.parametrize("module", [argparse, bisect, textwrap, json.decoder])
@pytest.mark.parametrize("indent", ["    ", "\t"])
def test_real_code_stays(module, indent):
    for block in inspect.getsource(module).split("\n\n"):
        code = re.sub(r"(?m)^(    )+", lambda match: indent * (len(match[0]) // 4), block)
        assert not code.strip() or read(escaped(code)) == code


COMMANDS = re.findall(r"\S+", r"\neq \ne \nu \tan \to \tau \rho \times \theta \beta \frac{1}{2} \nabla \alpha \text{m}")
formulas = st.lists(st.tuples(st.sampled_from(["x", "2", "(a + b)", "y_1"]), st.sampled_from(COMMANDS)), min_size=1)
formulas = formulas.map(lambda pairs: " ".join(f"{term} {command}" for term, command in pairs) + " 1")
lines = st.tuples(st.sampled_from(["{}", "${}$", r"\({}\)", "So ${}$ holds.", "$${}$$"]), formulas)
texts = st.lists(lines.map(lambda pair: pair[0].format(pair[1])), min_size=1, max_size=3).map("\n".join)
paths = st.lists(st.sampled_from(["new", "temp", "reports", "bin", "files", "Users", "tax 2024"]), min_size=1)
paths = paths.map(lambda parts: "\\".join(["C:", *parts]))


@given(texts | paths)
def test_a_careless_text_is_never_garbled_and_a_careful_one_is_always_read(text):
    assert read(carelessly(text)) in (text, None)
    assert read(escaped(text)) == text


NAMES = st.sampled_from(["eq", "e", "u", "i", "o", "op", "an", "au", "ext", "mid", "frac", "eg", "total"])
STATEMENTS = st.sampled_from(["{} = 1", "{} += 2", "{}.run()", "{}[0] = 3", "{}, b = 1, 2", "{}2 = 5"])


@given(st.lists(st.tuples(st.sampled_from(["", "\t", "\t\t", "    "]), STATEMENTS, NAMES), min_size=1))
def test_any_name_may_begin_a_line_of_code(parts):
    code = "\n".join(["def f():", *(indent + statement.format(name) for indent, statement, name in parts)])
    assert read(escaped(code)) == code


def test_the_way_out_that_the_model_is_told_works_for_tools_too():
    (call,) = find_calls(called(r'{"answer": "E = h\u000au"}', "run"), ["run"])
    assert read_call(Reply(calls=(call,)), "run", FinalAnswer).answer == "E = h\nu"


def test_a_list_in_a_string_is_read_as_carefully():
    def steps(inner):
        reply = called(json.dumps({"thoughts": inner}), "ProposeThoughts")
        return [thought.content for thought in read_call(reply, "ProposeThoughts", ProposeThoughts).thoughts]

    assert steps(r'[{"content": "x \neq 0"}]') == [r"x \neq 0"]
    with pytest.raises(InvalidReplyError, match="backslash"):
        steps(r'["E = h\nu"]')


def test_a_search_asks_again_and_says_why():
    def respond(request):
        if request.role == "answer":
            return FunctionCall(
                "FinalAnswer", r'{"answer": "E = h%snu"}' % ("\\\\" if "twice" in request.prompt else "\\")
            )
        return None

    model = ScriptedModel(respond=respond)
    assert search(model=model, max_depth=1).answer == r"E = h\nu"
    assert len(asked(model, "answer")) == 2
