"""What a reply is stored under: the data of its question, and none of our wording."""

from collections.abc import Sequence
from dataclasses import MISSING, dataclass, fields, is_dataclass
from typing import Any

from swarms_tot.models import Function
from swarms_tot.roles.questions import Question
from swarms_tot.settings import SYSTEM_PROMPT
from swarms_tot.tree import ToolCall

_DEFAULT_PROMPT = (
    "You work on one part of a step-by-step search for the answer to a task. "
    "Be exact and brief, and reply by calling the function that you are given."
)
"""Stands for the default `system_prompt` in every stored format, however that is worded. No model sees it."""


@dataclass(frozen=True, slots=True)
class Persona:
    """What all the requests of one role in one search have in common."""

    role: str
    system_prompt: str
    temperature: float | None
    attachments: Sequence[Any]


@dataclass(frozen=True, slots=True)
class Round:
    """The tool calls of one reply, and the files that they left."""

    calls: Sequence[ToolCall]
    files: str | None


@dataclass(frozen=True, slots=True)
class Key:
    persona: Persona
    question: Question
    sample: int
    users_schema: Function | None
    tools: Sequence[Function]
    rounds: Sequence[Round]
    must_answer: bool

    def parts(self) -> tuple[Any, ...]:
        return "reply", type(self.question).__name__, data_of(self)


def keyed_wording(system_prompt: str) -> str:
    return system_prompt.replace(SYSTEM_PROMPT, _DEFAULT_PROMPT)


def data_of(value: Any) -> Any:
    """As JSON values. A field that is at its default is left out, so one may be added, but none may be renamed."""
    if isinstance(value, list | tuple):
        return [data_of(item) for item in value]
    if not is_dataclass(value):
        return value
    parts = ((field, data_of(getattr(value, field.name))) for field in fields(value) if field.compare)
    return {field.name: part for field, part in parts if field.default is MISSING or part != data_of(field.default)}
