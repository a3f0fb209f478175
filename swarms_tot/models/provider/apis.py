"""A request, from the names of OpenAI's chat API into the body that each API takes."""

import base64
import itertools
import json
import mimetypes
import re
from collections.abc import Callable
from typing import Any

from swarms_tot.models.base import Turn, text_of
from swarms_tot.models.provider.exchange import at
from swarms_tot.models.turns import parts_of

Json = dict[str, Any]

_DATA_URL = re.compile(r"data:([^;,]+)[^,]*;base64,")
_NO_SIGNATURE = "skip_thought_signature_validator"  # Gemini's word for a call that another model made.
_OPENAPI = {"type", "description", "properties", "required", "items", "minItems", "maxItems", "minimum", "maximum"}
_DOCUMENTS = {"pdf", "csv", "doc", "docx", "xls", "xlsx", "html", "txt", "md"}


class Unsendable(Exception):
    """Holds a part for which the API has no form."""


def chat(asked: Json) -> Json:
    for turn in asked["messages"]:
        for id, fields in turn.pop("thinking", ()):
            next((call for call in turn["tool_calls"] if call["id"] == id), turn).update(fields)
        for call in turn.get("tool_calls", ()):  # Servers parse these again for the model's template.
            call["function"]["arguments"] = _arguments(call, as_written=True)
    return asked


def responses(asked: Json) -> Json:
    """OpenAI's Responses API. As with chat, nothing is stored."""

    def part(one: Json) -> Json:
        if one["type"] == "image_url":
            detail = at(one, "image_url", "detail") or "auto"
            return _with_mark(one, {"type": "input_image", "image_url": _url(one), "detail": detail})
        if one["type"] == "file":
            return _with_mark(one, {"type": "input_file", **one["file"]})
        return one | {"type": "input_text"} if one["type"] == "text" else one

    body = {"store": False, **asked, "input": []}
    for turn in body.pop("messages"):
        content = turn["content"] if isinstance(turn["content"], str) else [*map(part, turn["content"])]
        if turn["role"] == "tool":
            body["input"].append({"type": "function_call_output", "call_id": turn["tool_call_id"], "output": content})
        elif turn["role"] == "assistant":
            said = [{"role": "assistant", "content": text} for text in [text_of(turn["content"])] if text]
            calls = [{"type": "function_call", "call_id": c["id"], **c["function"]} for c in turn.get("tool_calls", ())]
            body["input"] += _replayed(turn) or said + calls
        else:
            body["input"].append(turn | {"content": content})
    _rename(body, max_tokens="max_output_tokens")
    if "tools" in body:  # Left to be strict, it would make every field required.
        body["tools"] = [{"type": "function", "strict": False, **tool["function"]} for tool in body["tools"]]
    if name := at(body, "tool_choice", "function", "name"):
        body["tool_choice"] = {"type": "function", "name": name}
    if schema := at(body.pop("response_format", None), "json_schema"):
        body["text"] = {**body.get("text", {}), "format": {"type": "json_schema", "strict": False, **schema}}
    if verbosity := body.pop("verbosity", None):
        body["text"] = {**body.get("text", {}), "verbosity": verbosity}
    if effort := body.pop("reasoning_effort", None):
        body["reasoning"] = {**body.get("reasoning", {}), "effort": effort}
    return body


def messages(asked: Json) -> Json:
    """Anthropic's Messages API."""

    def block(part: Json) -> Json:
        if part["type"] == "text":
            return part
        if part["type"] == "tool_result":
            made = {"type": "tool_result", "tool_use_id": part["id"], "content": part["text"]}
        elif part["type"] == "function":
            made = {"type": "tool_use", "id": part["id"], "name": part["function"]["name"], "input": _arguments(part)}
        elif _url(part).startswith("http"):
            made = {"type": "document" if "file" in part else "image", "source": {"type": "url", "url": _url(part)}}
        else:
            kind, data = _data(part)
            source = {"type": "base64", "media_type": kind, "data": data}
            if kind.startswith("text/"):
                source = {"type": "text", "media_type": "text/plain", "data": _decoded(part)}
            elif not re.match("image/|application/pdf", kind):
                raise Unsendable(part)
            made = {"type": "image" if kind.startswith("image/") else "document", "source": source}
        return _with_mark(part, made)

    system, asked["messages"] = _in_blocks(asked["messages"], lambda part: [block(part)])
    for place, tool in enumerate(asked.get("tools", ())):
        asked["tools"][place] = _with_mark(tool, _rename(tool["function"], parameters="input_schema"))
    if choice := asked.get("tool_choice"):
        asked["tool_choice"] = {"type": "any"} if choice == "required" else {"type": "tool", **choice["function"]}
    if user := asked.pop("user", None):
        asked["metadata"] = {"user_id": user}
    return _rename(asked, stop="stop_sequences") | ({"system": system} if system else {})


def converse(asked: Json) -> Json:
    """Amazon Bedrock's Converse API."""
    documents = itertools.count(1)

    def point(part: Json) -> list[Json]:
        return [{"cachePoint": part["cache_control"] | {"type": "default"}}] if "cache_control" in part else []

    def block(part: Json) -> Json:
        if part["type"] == "text":
            return {"text": part["text"]}
        if part["type"] == "tool_result":
            return {"toolResult": {"toolUseId": part["id"], "content": [{"text": part["text"]}]}}
        if part["type"] == "function":
            return {"toolUse": {"toolUseId": part["id"], "name": part["function"]["name"], "input": _arguments(part)}}
        kind, data = _data(part)
        if kind.startswith("image/"):
            return {"image": {"format": kind.removeprefix("image/"), "source": {"bytes": data}}}
        if (ending := (mimetypes.guess_extension(kind) or ".txt" * kind.startswith("text/"))[1:]) not in _DOCUMENTS:
            raise Unsendable(part)
        return {"document": {"format": ending, "name": f"Document {next(documents)}", "source": {"bytes": data}}}

    system, turns = _in_blocks(asked.pop("messages"), lambda part: [block(part), *point(part)])
    body: Json = {"messages": turns} | ({"system": system} if system else {})
    for tool in asked.pop("tools", ()):
        spec = tool["function"]
        spec["inputSchema"] = {"json": spec.pop("parameters")}
        body.setdefault("toolConfig", {"tools": []})["tools"] += [{"toolSpec": spec}, *point(tool)]
    if choice := asked.pop("tool_choice", None):
        body["toolConfig"]["toolChoice"] = {"any": {}} if choice == "required" else {"tool": choice["function"]}
    _rename(asked, max_tokens="maxTokens", top_p="topP", stop="stopSequences")
    body["inferenceConfig"] = _take(asked, "maxTokens|temperature|topP|stopSequences")
    _take(asked, "user")
    body |= _take(asked, "guardrailConfig|performanceConfig|requestMetadata|serviceTier")
    return body | ({"additionalModelRequestFields": asked} if asked else {})


def gemini(asked: Json) -> Json:
    """Google's generateContent."""
    own_ids = {at(one, "functionCall", "id") for turn in asked["messages"] for one in _replayed(turn)}

    def block(part: Json) -> Json:
        if part["type"] == "text":
            return {"text": part["text"]}
        if part["type"] == "tool_result":
            named = {"name": part["name"]} | ({"id": part["id"]} if part["id"] in own_ids else {})
            return {"functionResponse": named | {"response": {"content": part["text"]}}}
        if part["type"] == "function":
            return {"functionCall": {"name": part["function"]["name"], "args": _arguments(part)}}
        if _url(part).startswith("gs:"):
            return {"file_data": {"file_uri": _url(part), "mime_type": mimetypes.guess_type(_url(part))[0]}}
        return {"inline_data": dict(zip(("mime_type", "data"), _data(part), strict=True))}

    system, turns = _in_blocks(asked.pop("messages"), lambda part: [block(part)], apart="functionResponse")
    for turn in turns:
        calls = [one for one in turn["content"] if "functionCall" in one]
        if calls and not any("thoughtSignature" in one for one in turn["content"]):  # Gemini 2.5 signs any part.
            calls[0]["thoughtSignature"] = _NO_SIGNATURE
    contents = [{"role": turn["role"].replace("assistant", "model"), "parts": turn["content"]} for turn in turns]
    body: Json = {"contents": contents} | ({"system_instruction": {"parts": system}} if system else {})
    if declared := [tool["function"] for tool in asked.pop("tools", ())]:
        for one in declared:
            if not _is_openapi(one["parameters"]):
                _rename(one, parameters="parametersJsonSchema")
        body["tools"] = [{"function_declarations": declared}]
    if choice := asked.pop("tool_choice", None):
        named = {} if choice == "required" else {"allowed_function_names": [choice["function"]["name"]]}
        body["toolConfig"] = {"functionCallingConfig": {"mode": "ANY", **named}}
    if schema := at(asked.pop("response_format", None), "json_schema", "schema"):
        asked |= {"response_mime_type": "application/json", "response_json_schema": schema}
    if thinking := asked.pop("thinking", None):
        budget = thinking.get("budget_tokens", 0 if thinking["type"] == "disabled" else -1)
        asked["thinkingConfig"] = {"includeThoughts": bool(budget), "thinkingBudget": budget}
    _rename(asked, max_tokens="max_output_tokens", stop="stop_sequences")
    _take(asked, "parallel_tool_calls|user")
    return body | _take(asked, "safety_?settings|labels|cached_?content|service_?tier") | {"generationConfig": asked}


BODIES: dict[str, Callable[[Json], Json]] = {one.__name__: one for one in (chat, responses, messages, converse, gemini)}
"""Each takes a request that is its own to change."""


def _in_blocks(
    turns: list[Turn], blocks: Callable[[Json], list[Json]], apart: str = ""
) -> tuple[list[Json], list[Json]]:
    """The system text and the turns, for an API in which calls and results are blocks of a turn. None may be blank.

    Words that follow a block with the key `apart` start a turn of their own.
    """
    made: list[Json] = []
    names: dict[str, str] = {}
    for turn in turns:
        role, calls = turn["role"].replace("tool", "user"), turn.get("tool_calls", [])
        names |= {call["id"]: call["function"]["name"] for call in calls}
        parts = [part for part in parts_of(turn["content"]) if part["type"] != "text" or part["text"].strip()] + calls
        parts = parts or parts_of("(empty)")
        if id := turn.get("tool_call_id"):
            parts = [parts[-1] | {"type": "tool_result", "id": id, "name": names.get(id), "text": text_of(parts)}]
        content = _replayed(turn) or [block for part in parts for block in blocks(part)]
        if made and made[-1]["role"] == role and (apart in made[-1]["content"][-1]) == (apart in content[0]):
            made[-1]["content"] += content
        else:
            made.append({"role": role, "content": content})
    return (made[0]["content"], made[1:]) if made[0]["role"] == "system" else ([], made)


def _replayed(turn: Turn) -> list[Json]:
    """The turn as the model wrote it, if its thinking came with it. A signature covers the order of the blocks."""
    return [block for _, block in turn.get("thinking", ())]


def _arguments(call: Json, as_written: bool = False) -> Any:
    """A call's arguments as a JSON object, even if the model wrote none that is valid."""
    written = call["function"]["arguments"]
    try:
        value = json.loads(written or "{}", parse_constant=int)
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        value, written = {"invalid_json": written}, ""
    return (written or json.dumps(value)) if as_written else value


def _url(part: Json) -> str:
    return str(at(part, "image_url", "url") or at(part, "file", "file_data") or at(part, "file", "file_id") or "")


def _data(part: Json) -> tuple[str, str]:
    """An attachment's media type, and its bytes in base64."""
    if found := _DATA_URL.match(_url(part)):
        return found[1], _url(part)[found.end() :]
    if at(part, "file", "file_data") and (kind := mimetypes.guess_type(part["file"].get("filename") or "")[0]):
        return kind, _url(part)
    raise Unsendable(part)


def _decoded(part: Json) -> str:
    try:
        return base64.b64decode(_data(part)[1]).decode("utf-8-sig")
    except ValueError:
        raise Unsendable(part) from None


def _is_openapi(schema: Any) -> bool:
    """Whether it keeps to the part of JSON Schema that every version of Gemini's API takes."""
    if not (isinstance(schema, dict) and isinstance(schema.get("type"), str) and schema.keys() <= _OPENAPI):
        return False
    inner = [*schema.get("properties", {}).values(), *([schema["items"]] if "items" in schema else [])]
    return all(map(_is_openapi, inner)) and bool(inner or schema["type"] not in ("object", "array"))


def _with_mark(part: Json, block: Json) -> Json:
    return block | {key: part[key] for key in ("cache_control", "prompt_cache_breakpoint") if key in part}


def _rename(fields: Json, **names: str) -> Json:
    fields.update({new: fields.pop(old) for old, new in names.items() if old in fields})
    return fields


def _take(fields: Json, names: str) -> Json:
    return {name: fields.pop(name) for name in list(fields) if re.fullmatch(names, name, re.I)}
