"""Tools as people write them."""

import asyncio
import functools
import itertools
import json
import sqlite3
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, NotRequired, TypedDict, Unpack

import pytest
from pydantic import Field

from swarms_tot.errors import InvalidReplyError
from swarms_tot.models import FunctionCall
from swarms_tot.roles.tool import MAX_ITEMS, MORE, SchemaTool, Tool


def call(tool, workdir=None, /, **arguments):
    given, run = (tool if isinstance(tool, Tool) else Tool(tool)).prepare(json.dumps(arguments), workdir)
    assert given == arguments
    return asyncio.run(run())


def test_a_field_gives_its_default_description_and_limits():
    def weather(
        days: int = Field(description="How far", gt=0),
        town: str = Field(default="Oakford", description="Where"),
        tags: list[str] = Field(default_factory=list),  # noqa: B008
    ):
        return days, town, tags

    offered = Tool(weather).offer.parameters
    assert offered["required"] == ["days"]
    assert offered["properties"]["town"] == {"default": "Oakford", "description": "Where", "type": "string"}
    assert call(weather, days=2) == (2, "Oakford", [])
    with pytest.raises(InvalidReplyError, match=r"days.*greater than 0"):
        call(weather, days=0)


class Sides(TypedDict):
    width: int
    height: NotRequired[int]


def test_variable_arguments_are_offered():
    def area(**sides):
        return sides

    def total(scale: int, *numbers: int, start: int = 0):
        return start + scale * sum(numbers)

    def typed(shape: str, **sides: float):
        return shape, sides

    def unpacked(**sides: Unpack[Sides]):
        return sides

    assert call(area, width=2, name="x") == {"width": 2, "name": "x"}
    assert call(functools.partial(area, key="bound"), key="model's") == {"key": "bound"}
    assert (call(total, scale=2, numbers=[1, 2], start=1), call(total, scale=2)) == (7, 0)
    assert call(typed, shape="disc", radius=1.5) == ("disc", {"radius": 1.5})
    assert Tool(typed).offer.parameters["additionalProperties"] == {"type": "number"}
    assert (call(unpacked, width=2), Tool(unpacked).offer.parameters["required"]) == ({"width": 2}, ["width"])
    with pytest.raises(InvalidReplyError, match="number"):
        call(typed, shape="disc", radius="wide")


def test_what_only_takes_up_the_rest_is_not_offered():
    def find(text: Annotated[str, Field(description="What")], /, json: int = 3, *args, workdir=".", **options):
        return text, json, workdir, options

    def now(*_args, **_kwargs):
        return "noon"

    assert json.dumps(Tool(find).offer.parameters) == (
        '{"additionalProperties": false, "properties": {"text": {"description": "What", "type": "string"}, '
        '"json": {"default": 3, "type": "integer"}, "workdir": {"default": "."}}, "required": ["text"], '
        '"type": "object"}'
    )
    assert Tool(now).offer.parameters == {"additionalProperties": False, "properties": {}, "type": "object"}
    assert (call(find, text="a", workdir="b"), call(now)) == (("a", 3, "b", {}), "noon")


def test_the_workdir_is_ours_to_fill():
    def first(workdir: Path, *names: str, **more: str):
        return workdir, names, more

    tool = Tool(first, has_workdir=True)
    assert (tool.takes_workdir, list(tool.offer.parameters["properties"])) == (True, ["names"])
    assert call(tool, Path("copy"), names=["a"], workdir="/") == (Path("copy"), ("a",), {})
    assert not Tool(functools.partial(first, workdir=Path()), has_workdir=True).takes_workdir


async def stream():
    yield "a"
    yield "b"


async def later():
    return stream()


class Pages:
    def __iter__(self):
        return iter([1, 2])


@dataclass
class Found:
    rows: object


async def rows():
    return map(str, [1])


@pytest.mark.parametrize(
    ("make", "read"),
    [
        (stream, ["a", "b"]),
        (later, ["a", "b"]),
        (rows, ["1"]),
        (Pages, [1, 2]),
        (lambda: sqlite3.connect(":memory:").execute("select 1"), [(1,)]),
        (lambda: Found("plain"), Found("plain")),
    ],
)
def test_what_is_lazy_is_read_out(make, read):
    def tool():
        return make()

    assert call(tool) == read


def test_reading_has_a_limit_and_its_errors_are_the_calls():
    closed = []

    async def endless():
        try:
            while True:
                yield "x" * 300_000
        finally:
            closed.append(True)

    def numbers():
        yield from itertools.count()

    def broken():
        yield 1
        raise KeyError("late")

    assert (call(endless)[4:], closed) == ([MORE], [True])
    assert call(numbers) == [*range(MAX_ITEMS), MORE]
    with pytest.raises(KeyError, match="late"):
        call(broken)


def test_a_tool_with_a_json_schema():
    schema = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "type": "object",
        "properties": {"title": {"$ref": "#/$defs/Title"}, "any": True, "n": {"type": ["integer", "null"]}},
        "required": ["title"],
        "$defs": {"Title": {"type": "string", "minLength": 2}},
    }
    tool = SchemaTool("notes/add.v2", "Adds a note.", schema, dict)
    assert (tool.name, tool.offer.name, tool.offer.description) == ("notes_add_v2", "notes_add_v2", "Adds a note.")
    assert tool.offer.parameters["properties"]["title"] == {"type": "string", "minLength": 2}
    assert call(tool, title="Hi", any=[1]) == {"title": "Hi", "any": [1]}
    for arguments, said in [({"title": "H"}, "title: 'H' is too short"), ({"n": 1}, "'title' is a required")]:
        with pytest.raises(InvalidReplyError, match=said):
            call(tool, **arguments)
    assert call(SchemaTool("now", "", {"type": "object"}, dict)) == {}


def test_a_scripted_call_may_hold_a_dictionary():
    assert FunctionCall("divide", {"a": 1}) == FunctionCall("divide", '{"a": 1}')
