"""Answers with a function call, for an orchestrator that has put functions in `tools_list_dictionary`."""

import json
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel
from swarms.structs.auction_swarm import BID_TOOL
from swarms.structs.groupchat import RESPOND_TOOL

from swarms_tot.engine import Settings
from swarms_tot.errors import ModelError, NoAnswerError, SettingsError
from swarms_tot.models import Function
from swarms_tot.models.functions import model_for
from swarms_tot.models.json_schema import checker
from swarms_tot.result import TreeOfThoughtsResult

Json = dict[str, Any]

_KEPT_FOR_ONE_CALL = """name model_name model system_prompt temperature verbose agent_kwargs budget cache on_event
    tracer_provider trace_content"""


def answer_of(result: TreeOfThoughtsResult) -> str:
    """An empty text would go on down a workflow."""
    if result.answer or result.solved:
        return result.answer
    fix = "Give it a larger budget" if result.stop_reason == "budget" else "Its writer gave none"
    error = NoAnswerError(f"The search ended ({result.stop_reason}) with no answer. {fix}.")
    error.result = result
    raise error


@dataclass(frozen=True)
class Approach:
    """How to search, and how to make a reply of the result."""

    settings: Settings
    reply: Callable[[TreeOfThoughtsResult], str | list[Json]] = answer_of


def approach(settings: Settings, tools: Sequence[Json] | None, messages: Sequence[Mapping[str, Any]]) -> Approach:
    if not tools:
        return Approach(settings)
    has_model = bool(settings.routes())
    if BID_TOOL in tools:  # GroupChat never takes its function back, so that may be here too.
        if has_model:
            return _fill_in(one_call(settings), [BID_TOOL])
        neutral = {"confidence": 0.5, "estimated_cost": 1.0}
        return Approach(_no_search(settings), lambda result: [_call("bid", neutral)])
    if RESPOND_TOOL in tools and (settings.context.checks or settings.answer_schema or not has_model):
        return Approach(settings, lambda result: [_call("respond", _contribution(result, messages))])
    return _fill_in(settings, [RESPOND_TOOL] if RESPOND_TOOL in tools else tools)


def one_call(settings: Settings) -> Settings:
    """Settings under which the answering model is asked directly, with the same budget, retries and listeners."""
    return _no_search(settings).replace(answer_model=settings.answering_model)


def _no_search(settings: Settings) -> Settings:
    kept = {name: getattr(settings, name) for name in _KEPT_FOR_ONE_CALL.split()}
    return Settings(**kept, generator=lambda task, steps: (), evaluator=lambda task, steps: 0.0)


def _contribution(result: TreeOfThoughtsResult, messages: Sequence[Mapping[str, Any]]) -> Json:
    """A solution goes to the group word for word, and once."""
    said = any(turn.get("role") == "assistant" and turn.get("content") == result.answer.strip() for turn in messages)
    return {"score": 1.0, "message": result.answer} if result.solved and not said else {"score": 0.0, "message": ""}


def _fill_in(settings: Settings, tools: Sequence[Json]) -> Approach:
    """The call that writes the answer writes the arguments instead."""
    functions = [_function_in(tool) for tool in tools]
    wanted = functions[0] if len(functions) == 1 else _any_of(functions)

    def reply(result: TreeOfThoughtsResult) -> list[Json]:
        if result.parsed is None:
            error = ModelError(
                f"The search ended ({result.stop_reason}) with no valid call to {wanted['name']}. "
                "That takes a model, and a call to spare in the budget."
            )
            error.result = result
            raise error
        arguments = result.parsed.model_dump()
        if len(functions) == 1:
            return [_call(wanted["name"], arguments)]
        return [_call(name, part) for name, part in arguments.items()]

    return Approach(settings.replace(answer_schema=_schema_of(wanted)), reply)


def _function_in(tool: Any) -> Json:
    match tool:
        case {"function": {"name": str()} as function} | ({"name": str()} as function):
            return {"description": "", "parameters": {"type": "object", "properties": {}}, **function}
    raise SettingsError('tools_list_dictionary must be a list of {"type": "function", "function": {"name": ...}}.')


def _any_of(functions: Sequence[Json]) -> Json:
    """One function that stands for several: it has a field for each."""
    fields = {  # The `$id` keeps each one's references its own.
        each["name"]: {**each["parameters"], "description": each["description"], "$id": f"urn:function:{number}"}
        for number, each in enumerate(functions)
    }
    return {
        "name": "CallFunctions",
        "description": "Each field is a function. Give the arguments of those to call, and leave the others out.",
        "parameters": {"type": "object", "properties": fields, "minProperties": 1, "additionalProperties": False},
    }


def _schema_of(function: Json) -> type[BaseModel]:
    """A Pydantic model that shows, and is checked by, the function's own JSON schema."""
    try:
        check = checker(function["parameters"])
    except ValueError as fault:
        raise SettingsError(f"tools_list_dictionary holds parameters that are no JSON schema: {fault}") from None
    return model_for(Function(function["name"], function["description"], function["parameters"]), check)


def _call(name: str, arguments: Json) -> Json:
    function = {"name": name, "arguments": json.dumps(arguments, ensure_ascii=False)}
    return {"id": f"call_{uuid.uuid4().hex[:24]}", "type": "function", "function": function}
