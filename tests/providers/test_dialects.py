"""Calls as open models write them into the content, when a server does not parse them."""

import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from swarms_tot.errors import InvalidReplyError
from swarms_tot.models import Reply
from swarms_tot.models.reading import find_calls, read_call


class Submit(BaseModel):
    code: str
    note: str = ""
    tries: int = 0


def tagged(call, field, between=""):
    return lambda name, fields: call.format(name, between.join(field.format(*pair) for pair in fields.items()))


def as_json(call):
    return lambda name, fields: call.replace("NAME", name).replace("JSON", json.dumps(fields))


def gemma(call, quote):
    def written(value):
        return f"{quote}{value}{quote}" if isinstance(value, str) else value

    return lambda name, fields: call % (name, ",".join(f"{key}:{written(value)}" for key, value in fields.items()))


TAGGED = {
    "qwen": tagged("<tool_call>\n<function={}>\n{}</function>\n</tool_call>", "<parameter={}>\n{}\n</parameter>\n"),
    "seed": tagged("<seed:tool_call><function={}>{}</function></seed:tool_call>", "<parameter={}>{}</parameter>"),
    "glm-4.5": tagged("<tool_call>{}\n{}</tool_call>", "<arg_key>{}</arg_key>\n<arg_value>{}</arg_value>\n"),
    "glm-4.7": tagged("<tool_call>{}{}</tool_call>", "<arg_key>{}</arg_key><arg_value>{}</arg_value>"),
    "hunyuan": tagged(
        "<tool_calls>\n<tool_call>{}<tool_sep>\n{}</tool_call>\n</tool_calls>",
        "<arg_key>{}</arg_key>\n<arg_value>{}</arg_value>\n",
    ),
    "k2": tagged(
        "<ifm|tool_call>{}\n{}</ifm|tool_call>",
        "<ifm|arg_key>{}</ifm|arg_key><ifm|arg_type>any</ifm|arg_type><ifm|arg_value>{}</ifm|arg_value>",
    ),
    "minimax": tagged(
        '<minimax:tool_call>\n<invoke name="{}">\n{}</invoke>\n</minimax:tool_call>',
        '<parameter name="{}">{}</parameter>\n',
    ),
    "deepseek-3.2": tagged(
        '<｜DSML｜function_calls>\n<｜DSML｜invoke name="{}">\n{}</｜DSML｜invoke>\n</｜DSML｜function_calls>',
        '<｜DSML｜parameter name="{}" string="true">{}</｜DSML｜parameter>\n',
    ),
    "step": tagged(
        '<｜tool_call_begin｜>function<｜tool_sep｜><steptml:invoke name="{}">\n{}</steptml:invoke><｜tool_call_end｜>',
        '<steptml:parameter name="{}">{}</steptml:parameter>\n',
    ),
    "minicpm": tagged('<function name="{}">{}</function>', '<param name="{}"><![CDATA[{}]]></param>'),
    "kimi-k3": tagged(
        '<|open|>tools<|sep|><|open|>call tool="{}" index="1"<|sep|>{}<|close|>call<|sep|><|close|>tools<|sep|>',
        '<|open|>argument key="{}" type="string"<|sep|>{}<|close|>argument<|sep|>',
    ),
}
DIALECTS = TAGGED | {
    "gemma-4": gemma("<|tool_call>call:%s{%s}<tool_call|>", '<|"|>'),
    "functiongemma": gemma("<start_function_call>call:%s{%s}<end_function_call>", "<escape>"),
    "hermes": as_json('<tool_call>\n{"name": "NAME", "arguments": JSON}\n</tool_call>'),
    "llama": as_json('<|python_tag|>{"name": "NAME", "parameters": JSON}<|eom_id|>'),
    "mistral": as_json("[TOOL_CALLS]NAME[ARGS]JSON"),
    "mistral, with an id": as_json("[TOOL_CALLS]NAME[CALL_ID]a1b2c3d4e[ARGS]JSON"),
    "deepseek-3": as_json("<｜tool▁call▁begin｜>function<｜tool▁sep｜>NAME\n```json\nJSON\n```<｜tool▁call▁end｜>"),
    "deepseek-3.1": as_json("<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>NAME<｜tool▁sep｜>JSON<｜tool▁call▁end｜>"),
    "deepseek-3.2, json": as_json('<｜DSML｜invoke name="NAME">\nJSON\n</｜DSML｜invoke>'),
    "kimi-k2": as_json("<|tool_call_begin|>functions.NAME:0<|tool_call_argument_begin|>JSON<|tool_call_end|>"),
    "gpt-oss": as_json("<|channel|>commentary to=functions.NAME <|constrain|>json<|message|>JSON<|call|>"),
    "gpt-oss, name first": as_json("<|start|>assistant to=functions.NAME<|channel|>commentary json<|message|>JSON"),
    "gpt-oss, stripped": as_json("assistantcommentary to=functions.NAME jsonJSON"),
    "command": as_json(
        '<|START_ACTION|>[{"tool_call_id": "0", "tool_name": "NAME", "parameters": JSON}]<|END_ACTION|>'
    ),
    "apertus": as_json('<|tools_prefix|>[{"NAME": JSON}]<|tools_suffix|>'),
    "phi": as_json('functools[{"name": "NAME", "arguments": JSON}]'),
    "pythonic": lambda name, fields: f"[{name}({', '.join(f'{key}={value!r}' for key, value in fields.items())})]",
}
every_dialect = pytest.mark.parametrize("write", DIALECTS.values(), ids=DIALECTS)
FIELDS = {"code": '    if a < b:\n\treturn {"code": [1]}  # \\neq </think>', "note": "It's short.", "tries": 2}


def read(text, others=()):
    """The fields, or None if the model is asked again."""
    try:
        return read_call(Reply(text), "Submit", Submit, others).model_dump(exclude_unset=True)
    except InvalidReplyError:
        return None


@every_dialect
def test_a_call_is_read_with_its_indent(write):
    assert read(write("Submit", FIELDS)) == read(f"I will call it.\n{write('Submit', FIELDS)}\n") == FIELDS


@every_dialect
def test_a_call_to_a_tool_is_found_and_is_not_the_result(write):
    text = write("run", {"code": "1 + 1"})
    assert [(call.name, call.arguments) for call in find_calls(Reply(text), ["run"])] == [("run", '{"code": "1 + 1"}')]
    assert read(text, others=["run"]) is None


@pytest.mark.parametrize("write", TAGGED.values(), ids=TAGGED)
def test_a_tool_may_take_nothing(write):
    assert [call.arguments for call in find_calls(Reply(write("now", {})), ["now"])] == ["{}"]


@every_dialect
def test_no_part_of_a_call_is_taken_for_the_whole(write):
    whole = write("Submit", FIELDS)
    assert all(read(whole[:length]) in (None, FIELDS) for length in range(len(whole)))


@pytest.mark.parametrize("write", TAGGED.values(), ids=TAGGED)
def test_no_missing_tag_moves_one_field_into_another(write):
    fields = {"code": "x", "note": "y", "tries": 2}
    whole = write("Submit", fields)
    starts = [at for at, char in enumerate(whole) if char == "<" and whole[at + 1] != "!"]
    for start in starts:
        assert read(whole[:start] + whole[whole.index(">", start) + 1 :]) in (None, fields)


def test_the_last_value_needs_no_closing_tag():
    assert read("<tool_call>\n<function=Submit>\n<parameter=code>\n  x\n</function>\n</tool_call>") == {"code": "  x"}


def test_the_model_is_told_of_its_unclosed_tag():
    text = "<function=Submit>\n<parameter=code>\nx\n<parameter=note>\ny\n</parameter>\n</function>"
    with pytest.raises(InvalidReplyError, match="not closed"):
        read_call(Reply(text), "Submit", Submit)


PIECES = ["  ", "\t", "\n", "x", "<b>", "</b>", "{", "]", '"', "'", "\\", "\\n", "&amp;", "<think>", "```", "é"]
values = st.lists(st.sampled_from([*PIECES, '/// <param name="a">A.</param>']), max_size=8).map("".join)


@given(st.sampled_from(["qwen", "glm-4.5", "glm-4.7", "hunyuan", "kimi-k3", "gemma-4"]), values, values)
def test_any_raw_value_is_kept_as_it_stands(dialect, code, note):
    fields = {"code": code, "note": note}
    assert read(DIALECTS[dialect]("Submit", fields)) == fields


def test_a_python_call_may_hold_a_long_string():
    assert read('Submit(code="""  say("a")\n  end""")') == {"code": '  say("a")\n  end'}


THINKING = [
    *((f"<{tag}>", f"</{tag}>") for tag in ("think", "thinking", "thought", "seed:think", "mm:think", "ifm|think")),
    ("<think>", "</thinking>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|open|>think<|sep|>", "<|close|>think<|sep|>"),
    ("<|channel>thought\n", "<channel|>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|inner_prefix|>", "<|inner_suffix|>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("analysisWe need ", "assistantfinal"),
]
CHANNELS = [
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant"),
    (" to=self<|message|>", "<|eom|>"),
    ("Here is my thought process:", "Here is my response:"),
    ("```thinking\n", "\n```\n"),
]


@pytest.mark.parametrize(("opens", "closes"), THINKING + CHANNELS)
@given(st.sampled_from(list(DIALECTS.values())), st.sampled_from(list(DIALECTS.values())))
def test_thinking_is_never_the_answer(opens, closes, draft, write):
    drafted = draft("Submit", {"code": "draft"})
    if (
        "assistantcommentary" in drafted
        or ("analysis" in opens and "<|" in drafted)
        or ("```" in opens and "```" in drafted)
    ):
        drafted = '{"code": "draft"}'  # That dialect's own marks would end this thinking.
    final = write("Submit", {"code": "final"})
    assert read(opens + drafted + closes + final) == {"code": "final"}
    assert read(opens + drafted) is read(opens + drafted + closes) is None
    assert find_calls(Reply(opens + drafted + closes), ["Submit"]) == []
    if (opens, closes) in THINKING:  # The opening mark was in the prompt.
        assert read(drafted + closes + final) == {"code": "final"}
        assert read(drafted + closes) is None


@pytest.mark.parametrize(
    "text", ['<think><reasoning>a</reasoning>{"code": "draft"}', '{"thinking": {"code": "draft"}}']
)
def test_a_draft_stays_a_draft(text):
    assert read(text) is None


@pytest.mark.parametrize(
    "unit",
    [
        "<function=f><parameter=a>",
        "<tool_call>f<arg_key>",
        "<function=f><parameter=a></parameter>",
        '{a:<|"|>',
        "<think>",
    ],
)
def test_the_work_grows_in_step_with_the_text(unit):
    def calls_made(repeats):
        counted = []
        sys.setprofile(lambda *event: counted.append(None))
        try:
            read(unit * repeats)
        finally:
            sys.setprofile(None)
        return len(counted)

    assert calls_made(2000) < 2.5 * calls_made(1000)
