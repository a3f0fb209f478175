"""Text that only looks like the call, or like JSON's escapes, or like less than a key."""

import pytest

from swarms_tot.models import FunctionCall, Reply
from swarms_tot.models.reading import read_call
from swarms_tot.roles.schemas import FinalAnswer
from swarms_tot.secrets import Secrets


@pytest.mark.parametrize(
    "text",
    [
        '```json\n{"answer": "12"}\n```\nThat follows the format {"answer": "..."}.',
        '```json\n{"answer": "12"}\n```\nIn base 8 it would be {"answer": "14"}.',
        'FinalAnswer(answer="11")\nWait, that is wrong. FinalAnswer(answer="12")',
    ],
)
def test_the_call_that_is_meant_is_the_one_read(text):
    assert read_call(Reply(text), "FinalAnswer", FinalAnswer).answer == "12"


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (r"\boxed{\frac{1}{2}}", r"\boxed{\frac{1}{2}}"),
        (r"6 \times 4", r"6 \times 4"),
        (r"\\boxed{1}", r"\boxed{1}"),
        (r"if x:\n\textend(y)", "if x:\n\textend(y)"),
    ],
)
def test_latex_that_happens_to_be_valid_json_is_kept(written, meant):
    reply = Reply(calls=(FunctionCall("FinalAnswer", f'{{"answer": "{written}"}}'),))
    assert read_call(reply, "FinalAnswer", FinalAnswer).answer == meant


def test_the_start_of_a_key_is_hidden_too():
    scrubbed = Secrets(["zq8Xk2mPw9Lt4RvNc7Hb5YdJ"]).scrub_error("Incorrect credentials: zq8Xk2mPw9Lt...")
    assert scrubbed == "Incorrect credentials: [hidden]..."
