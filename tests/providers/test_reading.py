import datetime
import json
import sys
from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, ConfigDict, Field, RootModel

from swarms_tot.errors import InvalidReplyError
from swarms_tot.models import FunctionCall, Reply
from swarms_tot.models.functions import function_for
from swarms_tot.models.reading import MAX_REPLY_CHARACTERS, find_calls, read_call
from swarms_tot.roles.schemas import EvaluateThought, FinalAnswer, ProposeThoughts, ballot_of

LEFT = '{"thoughts": [{"content": "go left"}]}'


def called(*arguments, name="ProposeThoughts", text=""):
    return Reply(text, tuple(FunctionCall(name, each) for each in arguments))


def read(reply, schema=ProposeThoughts, others=()):
    return read_call(Reply(reply) if isinstance(reply, str) else reply, schema.__name__, schema, others)


def steps(reply, others=()):
    return [thought.content for thought in read(reply, others=others).thoughts]


@pytest.mark.parametrize("form", [Reply, called], ids=["written", "called"])
@pytest.mark.parametrize(
    "text",
    [
        LEFT,
        json.dumps(LEFT),
        json.dumps(json.dumps(LEFT)),
        r'{"thoughts": "[{\"content\": \"go left\"}]"}',
        r'{"thoughts": ["{\"content\": \"go left\"}"]}',
        """{"thoughts": "[{'content': 'go left'}]"}""",
        '{"thoughts": {"content": "go left"}}',
        '{"thoughts": ["go left"]}',
        '{"Thoughts": [{"Content": "go left", "isFinal": "false", "reason": null}]}',
        '[{"content": "go left"}]',
        f"[{LEFT}]",
        LEFT + LEFT,
        "{}" + LEFT,
        LEFT + "}",
        f'{{"name": "ProposeThoughts", "arguments": {LEFT}}}',
        f'{{"name": "functions.propose_thoughts", "parameters": {json.dumps(LEFT)}}}',
        f'{{"name": "Propose", "arguments": {LEFT}}}',
        f'{{"type": "function", "function": {{"name": "ProposeThoughts", "arguments": {LEFT}}}}}',
        f'{{"tool_calls": [{{"function": {{"name": "ProposeThoughts", "arguments": {json.dumps(LEFT)}}}}}]}}',
        f'{{"ProposeThoughts": {LEFT}}}',
        f'{{"type": "object", "properties": {LEFT}}}',
        f'<tool_call>\n{{"name": "ProposeThoughts", "arguments": {LEFT}}}\n</tool_call>',
        f'[TOOL_CALLS][{{"name": "ProposeThoughts", "arguments": {LEFT}}}]',
        f"[TOOL_CALLS]ProposeThoughts[ARGS]{LEFT}",
        f"<function=ProposeThoughts>{LEFT}</function>",
        '<function=ProposeThoughts>\n<parameter=thoughts>\n[{"content": "go left"}]\n</parameter>\n</function>',
        '<invoke name="ProposeThoughts"><parameter name="thoughts">["go left"]</parameter></invoke>',
        "[ProposeThoughts(thoughts=[{'content': 'go left', 'is_final': False}])]",
        "{'thoughts': [{'content': 'go left', 'is_final': False, 'reason': None},],}",
        '{thoughts: [ // the best one\n{content: "go left" /* surely */}]}',
        f"Use {{braces}} with care [1], it's [fine]. ```json {LEFT} ``` See [2] and {{x: x > 0}}.",
        f'<think>{{"thoughts": ["go up"]}}</think>{LEFT}',
        f'maybe {{"thoughts": ["go up"]}}</think>{LEFT}',
        f'maybe {{"thoughts": [{{"content": "go u</think>\n{LEFT}',
        f'<|channel|>analysis<|message|>{{"thoughts": []}}<|end|><|channel|>final<|message|>{LEFT}',
        "\ufeff" + LEFT,
    ],
)
def test_every_wrapping_gives_the_same_step(text, form):
    assert steps(form(text)) == ["go left"]


@pytest.mark.parametrize("name", ["", "Propose", "functions.ProposeThoughts:0", "ProposeThoughts<|channel|>x"])
def test_the_function_may_be_misnamed(name):
    assert steps(called(LEFT, name=name)) == ["go left"]


def test_several_calls_are_one_call_in_parts():
    assert steps(called(LEFT, LEFT, LEFT.replace("left", "up"))) == ["go left", "go up"]
    assert steps(called('{"content": "go left"}', '{"content": "go up"}')) == ["go left", "go up"]
    assert steps(Reply(calls=(FunctionCall("ProposeThoughts", LEFT[:20]), FunctionCall("", LEFT[20:])))) == ["go left"]
    split = called('{"reasoning": "fits"}', '{"score": 0.9}', name="EvaluateThought")
    assert read(split, EvaluateThought).score == 0.9


def test_an_empty_call_gives_way_to_the_text_but_a_bad_one_does_not():
    assert steps(called("{}", text=LEFT)) == ["go left"]
    with pytest.raises(InvalidReplyError):
        read(called('{"thoughts": [{"content": "go', text=LEFT))


def test_in_prose_the_last_word_counts_even_when_it_is_invalid():
    draft = 'First {"reasoning": "a", "score": 0.1}, but on reflection '
    assert read(draft + '{"reasoning": "b", "score": 0.9}', EvaluateThought).score == 0.9
    for ending in ('{"reasoning": "b", "score": 9}', '{"reasoning": "b", "score": 0.9'):
        with pytest.raises(InvalidReplyError):
            read(draft + ending, EvaluateThought)


def test_no_steps_is_an_answer_but_brackets_in_prose_are_not():
    assert steps('{"thoughts": []}') == steps("[]") == []
    for text in ("- [ ] think of something", "I have [] so far", '<think>{"thoughts": ["go up"]}', "", "{}"):
        with pytest.raises(InvalidReplyError):
            read(text)


@pytest.mark.parametrize("form", [Reply, called])
@pytest.mark.parametrize(
    "whole",
    [
        '{"thoughts": [{"content": "go [up]", "is_final": false}, {"content": "go {left}"}]}',
        "{'thoughts': ['go up', 'go left']}",
        '[{"content": "go up"}, {"content": "go left"}]',
        'ProposeThoughts(thoughts=[{"content": "go up"}, {"content": "go left"}])',
        '<function=ProposeThoughts><parameter=thoughts>["go left"]</parameter></function>',
    ],
)
def test_no_part_of_a_call_is_taken_for_the_whole(whole, form):
    assert steps(form(whole))
    for length in range(len(whole)):
        with pytest.raises(InvalidReplyError):
            read(form(whole[:length]))


@pytest.mark.parametrize(
    "reply",
    [
        Reply(calls=(FunctionCall("ProposeThoughts", '{"thoughts": [{"content": "go le"}]}'),), truncated=True),
        called(r'{"thoughts": "[{\"content\": \"go le"}'),
        called(r'{"thoughts": ["{\"content\": \"go le"]}'),
        called(LEFT, '{"thoughts": [{"content": "go u'),
    ],
)
def test_half_a_step_is_refused_however_it_is_closed(reply):
    with pytest.raises(InvalidReplyError):
        read(reply)


@pytest.mark.parametrize("score", ["NaN", '"nan"', "Infinity", "9", "-3", "true", "null", '"high"', "1e999"])
def test_a_bad_score_is_refused_by_name(score):
    with pytest.raises(InvalidReplyError, match=r"^score: "):
        read(f'{{"reasoning": "r", "score": {score}}}', EvaluateThought)


@pytest.mark.parametrize("choice", ["0", "4", "true", "1.5"])
def test_a_ballot_must_name_a_candidate(choice):
    with pytest.raises(InvalidReplyError, match="best_candidate"):
        read(f'{{"reasoning": "r", "best_candidate": {choice}}}', ballot_of(3))


@pytest.mark.parametrize(
    ("written", "answer"),
    [
        ("12", "12"),
        ("2.50", "2.50"),
        ("[1, 2]", "[1, 2]"),
        ('"a\nb"', "a\nb"),
        (r'"\(3 \times 4\)"', r"\(3 \times 4\)"),
        (r'"\ud83d \ud83d\ude00"', "\ufffd 😀"),
        ('"<think>x</think> y"', "<think>x</think> y"),
        (r'"{\"answer\": 1}"', '{"answer": 1}'),
    ],
)
def test_an_answer_keeps_its_text(written, answer):
    for text in (f'{{"answer": {written}}}', f'So: {{"answer": {written},}}'):
        assert read(text, FinalAnswer).answer == answer


def test_the_schema_said_back_is_no_answer():
    with pytest.raises(InvalidReplyError):
        read(json.dumps(function_for(FinalAnswer).parameters), FinalAnswer)


@pytest.mark.parametrize(
    "reply",
    [
        called('{"answer": "12"}', name="check"),
        Reply('{"name": "check", "arguments": {"answer": "12"}}'),
        Reply('{"tool": "check", "answer": "12"}'),
        Reply('<function=check>{"answer": "12"}</function>'),
        Reply('check(answer="12")'),
    ],
)
def test_a_call_to_a_tool_is_never_the_result(reply):
    assert find_calls(reply, ["check"]) == [FunctionCall("check", '{"answer": "12"}')]
    assert find_calls(reply, ["other"]) == []
    with pytest.raises(InvalidReplyError):
        read(reply, FinalAnswer, others=["check"])


def test_a_tool_keeps_arguments_that_look_like_wrappers():
    for arguments in ('{"input": {"a": 1}}', '{"name": "Ann", "args": [1]}', "{}"):
        assert find_calls(called(arguments, name="check"), ["check"]) == [FunctionCall("check", arguments)]


class Section(BaseModel):
    title: str = Field(default="none", description="Its heading.")
    parts: list["Section"] = []


class Book(BaseModel):
    """A book.

    With two paragraphs."""

    model_config = ConfigDict(strict=True, extra="forbid")
    title: str
    kind: Literal["novel", "manual"]
    day: datetime.date
    opening: FinalAnswer | None = None


def test_a_function_has_no_references_or_titles():
    function = function_for(Book)
    assert (function.name, function.description) == ("Book", "A book.\n\nWith two paragraphs.")
    assert function.parameters["properties"]["title"] == {"type": "string"}
    assert json.dumps(function.parameters).count('"title"') == 2  # The field, and its place in `required`.
    assert "$" not in json.dumps(function.parameters)


def test_a_recursive_schema_keeps_its_reference():
    parameters = function_for(Section).parameters
    assert parameters["type"] == "object"
    assert parameters["properties"]["parts"]["items"] == {"$ref": "#/$defs/Section"}
    assert "title" in parameters["$defs"]["Section"]["properties"]
    assert read('{"parts": [{"parts": "[{\\"title\\": 1}]"}]}', Section).parts[0].parts[0].title == "1"


def test_the_users_own_schemas():
    class Command(BaseModel):
        name: str
        arguments: dict[str, int]

    class Nothing(BaseModel):
        pass

    class Numbers(RootModel[list[int]]):
        pass

    assert read('{"title": "T", "kind": "novel", "day": "2020-01-02"}', Book).day == datetime.date(2020, 1, 2)
    assert read('{"name": "ls", "arguments": {"depth": 1}}', Command).arguments == {"depth": 1}
    assert read(called("", name="Nothing"), Nothing) == Nothing()
    assert read("[1, 2]", Numbers).root == [1, 2]


def test_an_error_is_one_short_line_without_the_models_words():
    with pytest.raises(InvalidReplyError) as caught:
        read(json.dumps({"title": "T", "kind": "OBEY\nME" * 500, "day": "2020-01-02", "OBEY": 1}), Book)
    assert "kind: Input should be 'novel' or 'manual'" in str(caught.value)
    assert "OBEY" not in str(caught.value)


def test_size_and_depth_are_bounded():
    with pytest.raises(InvalidReplyError, match="1,000,000"):
        read(LEFT + " " * MAX_REPLY_CHARACTERS)
    with pytest.raises(InvalidReplyError):
        read("{" * 30_000 + LEFT)
    for depth in (40, 400, 40_000):
        with pytest.raises(InvalidReplyError):
            read('{"parts": [' * depth + "]}" * depth, Section)


TOKENS = [
    *"""{ } [ ] ( ) : , " ' \\ = ``` // /* <think> </think> <function=f> <parameter=a> </parameter> </function>
    "thoughts" "content" "score" "name" "arguments" "function" "ProposeThoughts" f(a= 1 -0.5 1e999 NaN true
    null \\u \\ud800 ² é""".split(),  # noqa: SIM905
    *(" ", "\n", "\ud800", "\x00", LEFT),
]
KEYS = st.sampled_from(["thoughts", "content", "score", "name", "arguments", "function", "f", "parts", "type"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | KEYS | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3) | inner.map(json.dumps),
)


@given(st.lists(st.lists(st.sampled_from(TOKENS)).map("".join) | VALUES.map(json.dumps) | st.text(), max_size=9))
def test_any_text_gives_a_valid_object_or_the_typed_error(texts):
    for reply in (*map(Reply, texts), *map(called, texts), called(*texts)):
        find_calls(reply, ["f"])
        for schema in (ProposeThoughts, EvaluateThought, Section):
            try:
                read(reply, schema, ["f"]).model_dump_json().encode()
            except InvalidReplyError as error:
                assert len(str(error)) <= 400 and str(error).isprintable()


STEPS = st.text(st.characters(codec="utf-8", exclude_characters="\b\f"), min_size=1)  # Those two begin LaTeX.


@given(STEPS.filter(str.strip), st.sampled_from(["{}", "Here: {} Done.", "```json\n{}\n```"]))
def test_any_step_survives_any_wrapping(content, wrapping):
    assert steps(wrapping.format(json.dumps({"thoughts": [{"content": content}]}))) == [content]


@pytest.mark.parametrize("unit", ["{", "[", '{"a":', "{'", '["', "{/*", "f(a=1,", '{"a"x</think>', "{} ", LEFT])
def test_the_work_grows_in_step_with_the_text(unit):
    def calls_made(repeats):
        counted = []
        sys.setprofile(lambda *event: counted.append(None))
        try:
            find_calls(Reply(unit * repeats), ["f"])
            read(unit * repeats + "</think>" + LEFT)
        except InvalidReplyError:
            pass
        finally:
            sys.setprofile(None)
        return len(counted)

    assert calls_made(2000) < 2.5 * calls_made(1000)
