"""Writes a request, under OpenAI's names, in the best form that its server is not known to refuse."""

import json
import re
from collections.abc import Mapping
from typing import Any

from swarms_tot.models.base import Function, Request, text_of
from swarms_tot.models.functions import instructions
from swarms_tot.models.provider.access import Tuning
from swarms_tot.models.provider.exchange import Exchange, at
from swarms_tot.models.provider.profiles import Profile
from swarms_tot.models.provider.quirks import Quirks
from swarms_tot.text import whole_characters

Messages = list[dict[str, Any]]

_BUDGETS = {"none": 0, "minimal": 1024, "low": 1024, "medium": 2048, "high": 4096, "xhigh": 8192, "max": 16384}


def thinking_of(sampling: Mapping[str, Any], profile: Profile) -> dict[str, Any]:
    """The `thinking` that was asked for, or else the effort as a budget, which the cap can bound."""
    budget = _BUDGETS.get(sampling.get("reasoning_effort", ""))
    if "thinking" in sampling or budget is None or budget < profile.least_thinking:
        return dict(sampling.get("thinking", {}))
    return {"type": "enabled", "budget_tokens": budget}


def write(request: Request, cap: int | None, profile: Profile, tuning: Tuning, quirks: Quirks) -> Exchange:
    """The request, with the user's settings and this cap."""
    wanted = {"temperature": request.temperature, **tuning.sampling}
    wanted |= {"thinking": None, "reasoning_effort": None} | _reasoning(tuning.sampling, cap, profile, quirks)
    wanted = {part: value for part, value in wanted.items() if value is not None and part not in quirks.refused}
    thinks = wanted.get("thinking", {}).get("type", "disabled") != "disabled"
    reasons = thinks or "reasoning" in wanted or wanted.get("reasoning_effort", "none") != "none"
    lacks = {*quirks.refused, *profile.lacks, *(profile.lacks_while_reasoning if reasons else ())}
    for part in wanted.keys() & lacks:
        quirks.warn_of(part)
    parameters = {part: value for part, value in wanted.items() if part not in lacks}
    exchange = Exchange(parameters)
    note = _offer(exchange, request.functions, lacks, quirks.ignores_tools)
    parameters["messages"] = _turns(request.messages, note, exchange, lacks)
    if "tools" not in parameters:
        parameters.pop("parallel_tool_calls", None)
    if cap:
        names = [profile.cap_name, "max_tokens", "max_completion_tokens"] if profile.protocol == "openai" else []
        parameters[next((name for name in names if name not in lacks), "max_tokens")] = cap
    if profile.protocol == "openai" and "the Responses API" not in lacks:
        exchange.parts.add("the Responses API" if "chat" in lacks or profile.needs_responses else "chat")
    if (config := tuning.caching) is not None:
        marks = profile.caching == "marks" if config.get("override") is None else config["override"]
        if marks and not {"cache_control", "chat"} & lacks and profile.protocol != "gemini":
            _mark_for_cache(exchange, request.shared, config)
        hints = {"prompt_cache_key", "prompt_cache_retention"} - lacks if profile.caching == "hints" else ()
        parameters |= {hint: config[hint] for hint in hints if config.get(hint)}
    exchange.parts.update(parameters)
    if "budget_tokens" in parameters.get("thinking", ()):
        exchange.parts.add("a thinking budget")
    if "seed" in parameters:
        parameters[profile.seed_name] = parameters.pop("seed") + request.sample
    return exchange


def _reasoning(sampling: Mapping[str, Any], cap: int | None, profile: Profile, quirks: Quirks) -> dict[str, Any]:
    """The parameters that ask for reasoning, in the form that the model takes."""
    effort, thinking = sampling.get("reasoning_effort"), sampling.get("thinking")
    if profile.reasoning == "effort":
        return {"reasoning_effort": effort, "thinking": thinking and dict(thinking)}
    if profile.reasoning == "object":
        asked = {"effort": effort} if effort else thinking and {"enabled": thinking["type"] != "disabled"}
        budget = not effort and thinking and thinking.get("budget_tokens")
        return {"reasoning": {"max_tokens": _leaving_room(budget, cap)} if budget else asked}
    thinking = thinking_of(sampling, profile)
    adaptive = profile.reasoning == "adaptive" or "a thinking budget" in quirks.refused
    if thinking.get("type") == "adaptive" or (adaptive and thinking.get("type") == "enabled"):
        thinking.pop("budget_tokens", None)
        config = {"effort": effort.replace("minimal", "low")} if effort and effort != "none" else None
        return {"thinking": thinking | {"type": "adaptive"}, "output_config": config}
    if cap and thinking.get("budget_tokens"):
        thinking["budget_tokens"] = max(_leaving_room(thinking["budget_tokens"], cap), profile.least_thinking)
        return {"thinking": thinking} if thinking["budget_tokens"] < cap else {}
    return {"thinking": thinking or None}


def _leaving_room(budget: int, cap: int | None) -> int:
    """Thinking counts against the cap, and the answer must fit too."""
    return min(budget, max(cap - 1024, cap // 2)) if cap else budget


def _offer(exchange: Exchange, functions: tuple[Function, ...], lacks: set[str], ignores_tools: bool) -> str:
    """Offer the functions as tools, or else as a schema. Returns what the prompt must add."""
    parameters = exchange.asked
    named = [{"name": f.name, "description": f.description or f.name, "parameters": f.parameters} for f in functions]
    described = json.loads(json.dumps(named))
    if any("$defs" in function.parameters for function in functions):
        if "$ref" in lacks:
            return instructions(functions)
        exchange.parts.add("$ref")
    if "tools" in lacks or ("tool_choice" in lacks and "response_format" not in lacks):
        if "response_format" not in lacks:
            schema = {"name": functions[0].name, "schema": _any_of(described)}
            parameters["response_format"] = {"type": "json_schema", "json_schema": schema}
        return instructions(functions)
    parameters["tools"] = [{"type": "function", "function": function} for function in described]
    note = ""
    if "tool_choice" in lacks:
        note = f"Reply by calling {' or '.join(function.name for function in functions)}."
    elif len(functions) > 1 or "a named tool_choice" in lacks:
        parameters["tool_choice"] = "required"
    else:
        parameters["tool_choice"] = {"type": "function", "function": {"name": functions[0].name}}
        exchange.parts.add("a named tool_choice")
    return instructions(functions) if ignores_tools else note


def _any_of(functions: list[dict[str, Any]]) -> Any:
    """The schema of the one function's arguments, or of a call to any of several."""
    if len(functions) == 1:
        return functions[0]["parameters"]
    definitions = {name: part for one in functions for name, part in one["parameters"].pop("$defs", {}).items()}
    fields = [{"name": {"type": "string", "enum": [one["name"]]}, "arguments": one["parameters"]} for one in functions]
    calls = [{"type": "object", "properties": one, "required": ["name", "arguments"]} for one in fields]
    return {"anyOf": calls} | ({"$defs": definitions} if definitions else {})


def _turns(messages: Messages, note: str, exchange: Exchange, lacks: set[str]) -> Messages:
    """The note joins the system turn, which keeps the prefix cacheable."""
    turns: Messages = json.loads(whole_characters(json.dumps(messages, ensure_ascii=False)))
    system = text_of(turns.pop(0)["content"]) if turns[0]["role"] == "system" else ""
    system = "\n\n".join(filter(None, [system, note]))
    if system and "system" in lacks:
        first = turns[0]["content"]
        turns[0]["content"] = f"{system}\n\n{first}" if isinstance(first, str) else [*_parts(system), *first]
    elif system:
        turns.insert(0, {"role": "system", "content": system})
        exchange.parts.add("system")
    return turns


def _parts(content: str | Messages) -> Messages:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _mark_for_cache(exchange: Exchange, shared: int, config: Mapping[str, Any]) -> None:
    """A prompt is cached up to each of four marks: after the tools, the system turn, the examples and the task."""
    turns = exchange.asked["messages"]
    for turn in turns:
        turn["content"] = _parts(turn["content"])
    marked = exchange.asked.get("tools", [])[-1:] if config.get("cache_tools", True) else []
    if turns[0]["role"] == "system" and config.get("cache_system_prompt", True):
        marked.append(turns[0]["content"][-1])
    if config.get("cache_messages", True):
        marked += [turn["content"][-1] for turn in turns[-2:-1] if turn["role"] != "system"]
        parts = turns[-1]["content"]
        first = next((place for place, part in enumerate(parts) if "text" in part), None)
        # What follows the task differs on each call, and writing it to the cache would only cost more.
        if shared and first is not None:
            task, rest = parts[first]["text"][:shared], parts[first]["text"][shared:]
            parts[first : first + 1] = _parts(task) + _parts(rest) if rest.strip() else _parts(task + rest)
            marked.append(parts[first])
    for part in marked:
        part["cache_control"] = {"type": "ephemeral"} | ({"ttl": "1h"} if config.get("ttl") == "1h" else {})
    exchange.parts.add("cache_control")


def as_responses(url: str, chat: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """A chat request's address and body, rewritten for OpenAI's Responses API. As with chat, nothing is stored."""
    url, on_azure = re.subn(r"/deployments/[^/]+(?=/chat/completions)", "/v1", url)
    url = re.sub(r"api-version=[^&]*&?", "", url).rstrip("?&") if on_azure else url
    body = {"store": False, **chat}
    body["input"] = body.pop("messages")
    for part in (part for turn in body["input"] if isinstance(turn["content"], list) for part in turn["content"]):
        image = at(part, "image_url", "url")
        part |= {"type": "input_image", "image_url": image, "detail": "auto"} if image else {"type": "input_text"}
    if cap := body.pop("max_completion_tokens", None) or body.pop("max_tokens", None):
        body["max_output_tokens"] = cap
    if "tools" in body:  # Left to be strict, it would make every field required.
        body["tools"] = [{"type": "function", "strict": False, **tool["function"]} for tool in body["tools"]]
    if name := at(body, "tool_choice", "function", "name"):
        body["tool_choice"] = {"type": "function", "name": name}
    if schema := at(body.pop("response_format", None), "json_schema"):
        body["text"] = {**body.get("text", {}), "format": {"type": "json_schema", "strict": False, **schema}}
    if effort := body.pop("reasoning_effort", None):
        body["reasoning"] = {**body.get("reasoning", {}), "effort": effort}
    return url.replace("/chat/completions", "/responses"), body
