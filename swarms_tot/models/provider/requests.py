"""Says what to ask, under OpenAI's names, in the best form that the server is not known to refuse."""

import hashlib
import json
import re
from collections.abc import Mapping
from typing import Any

from swarms_tot.models.base import Function, Request, Turn
from swarms_tot.models.functions import instructions
from swarms_tot.models.provider import caching
from swarms_tot.models.provider.access import Tuning
from swarms_tot.models.provider.exchange import Exchange
from swarms_tot.models.provider.profiles import Profile
from swarms_tot.models.provider.quirks import Quirks
from swarms_tot.models.turns import alternating, with_text, without_tool_turns
from swarms_tot.storage.store import digest
from swarms_tot.text import whole_characters

_CHAT_ONLY = ("stop", "seed", "presence_penalty", "frequency_penalty")
_BUDGETS = {"none": 0, "minimal": 1024, "low": 1024, "medium": 2048, "high": 4096, "xhigh": 8192, "max": 16384}


def thinking_of(sampling: Mapping[str, Any], profile: Profile) -> dict[str, Any]:
    """The `thinking` that was asked for, or else the effort as a budget, which the cap can bound."""
    budget = _BUDGETS.get(sampling.get("reasoning_effort", ""))
    if "thinking" in sampling or budget is None or budget < profile.least_thinking:
        return dict(sampling.get("thinking", {}))
    return {"type": "enabled", "budget_tokens": budget}


def is_shared(request: Request, profile: Profile, tuning: Tuning) -> bool:
    """Whether the provider can cache the start of this request for the rest of the search."""
    return bool(tuning.caching is not None and profile.caching and caching.shared_turns(request))


def write(request: Request, cap: int | None, profile: Profile, tuning: Tuning, quirks: Quirks) -> Exchange:
    """The request, with the user's settings and this cap."""
    wanted = {"temperature": request.temperature, **tuning.sampling}
    wanted |= {"thinking": None, "reasoning_effort": None} | _reasoning(tuning.sampling, cap, profile, quirks)
    wanted = {part: value for part, value in wanted.items() if value is not None and quirks.takes(part, value)}
    thinks = wanted.get("thinking", {}).get("type", "disabled") != "disabled"
    reasons = thinks or "reasoning" in wanted or wanted.get("reasoning_effort", "none") != "none"
    lacks = {*quirks.refused, *profile.lacks, *(profile.lacks_while_reasoning if reasons else ())}
    if tuple(one.name for one in request.tools) in quirks.toolless:
        lacks.add("tools")
    exchange = Exchange(profile.api)
    if profile.api == "chat" and "the Responses API" not in lacks:
        # Only that API hands an OpenAI model's reasoning back to it in the next round.
        keeps_reasoning = profile.has_responses and request.tools and (reasons or profile.thinks_unasked)
        if "chat" in lacks or profile.needs_responses or keeps_reasoning:
            exchange.api, lacks = "responses", lacks | {*_CHAT_ONLY}
        exchange.parts.add("chat" if exchange.api == "chat" else "the Responses API")
    for part in wanted.keys() & lacks:
        quirks.warn_of(part)
    asked = exchange.asked = {part: value for part, value in wanted.items() if part not in lacks}

    shared = is_shared(request, profile, tuning)
    exchange.functions = caching.functions_for(request, shared and not quirks.ignores_tools and "tools" not in lacks)
    turns = _with_own_thinking(request, exchange, profile, quirks)
    for_system, for_task = _offer(exchange, request, profile, lacks, quirks)
    if for_task:
        turns[request.task_turn] = with_text(turns[request.task_turn], for_task)
    if for_system and turns[0]["role"] == "system":
        turns[0], for_system = with_text(turns[0], for_system), ""
    _ask_for_caching(exchange, turns, request, profile, tuning.caching, lacks, shared)
    turns[:0] = [{"role": "system", "content": for_system}] * bool(for_system)
    asked["messages"] = _shaped(turns, exchange, lacks | ({"tool turns"} if quirks.ignores_tools else set()))

    if "tools" not in asked:
        asked.pop("parallel_tool_calls", None)
    if cap:
        names = [profile.cap_name, "max_tokens", "max_completion_tokens"] if exchange.api == "chat" else []
        asked[next((name for name in names if name not in lacks), "max_tokens")] = cap
    if exchange.api == "responses" and request.tools and "include" not in lacks:
        asked["include"] = ["reasoning.encrypted_content"]
    exchange.parts.update(asked)
    if "budget_tokens" in asked.get("thinking", ()):
        exchange.parts.add("a thinking budget")
    if isinstance(asked.get("stop"), str):
        asked["stop"] = [asked["stop"]]
    if "seed" in asked:
        asked[profile.seed_name] = asked.pop("seed") + request.sample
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


def _with_own_thinking(request: Request, exchange: Exchange, profile: Profile, quirks: Quirks) -> list[Turn]:
    """A copy of the turns in which "thinking" is left only where this model wrote it, as `[call's id, block]` pairs.

    Other turns may come from any model, so they are made to pass this one's checks.
    """
    turns: list[Turn] = json.loads(whole_characters(json.dumps(request.messages, ensure_ascii=False)))
    renamed: dict[str, str] = {}
    for place, turn in enumerate(turns):
        thinking, calls = turn.pop("thinking", None), turn.get("tool_calls", ())
        ids = {call["id"] for call in calls}
        is_own = isinstance(thinking, dict) and thinking.get("from") == [*quirks.origin, exchange.api]
        fits = is_own and ids and (exchange.api == "chat" or ids <= dict(thinking["blocks"]).keys())
        if fits and not (quirks.spoilt and digest(thinking) in quirks.spoilt):
            turn["thinking"] = [pair for pair in thinking["blocks"] if not pair[0] or pair[0] in ids]
            renamed |= {id: id for id in ids}
            exchange.parts.add("earlier thinking")
            continue
        for call in calls if profile.call_id else ():
            given = call["id"]
            if given in renamed or not re.fullmatch(profile.call_id, given):
                call["id"] = hashlib.sha256(f"{place} {given}".encode()).hexdigest()[:9]
            renamed[given] = call["id"]
        if turn["role"] == "tool":
            turn["tool_call_id"] = renamed.get(turn["tool_call_id"], turn["tool_call_id"])
    # With a thinking budget, Claude refuses a run of tool calls that does not open with its thinking.
    said = [place for place, turn in enumerate(turns) if turn["role"] == "user" and turns[place - 1]["role"] != "tool"]
    opening = next((turn for turn in turns[max(said, default=0) :] if turn.get("tool_calls")), None)
    has_budget = profile.least_thinking and "budget_tokens" in exchange.asked.get("thinking", ())
    if has_budget and opening and "thinking" not in opening:
        exchange.asked.pop("thinking")
    return turns


def _offer(exchange: Exchange, request: Request, profile: Profile, lacks: set[str], quirks: Quirks) -> tuple[str, str]:
    """Offer the functions as tools, or else as a schema. Returns what the system turn and the task must add."""
    asked, functions, wanted = exchange.asked, exchange.functions, request.functions[0].name
    own = caching.functions_for(request, False)
    has_tools, is_mixed = len(own) > 1, len(functions) > len(own)
    if "tools" in lacks or ("tool_choice" in lacks and "response_format" not in lacks and len(functions) == 1):
        if "response_format" not in lacks:
            schema = _any_of(request.functions) if has_tools else own[0].parameters
            asked["response_format"] = {"type": "json_schema", "json_schema": {"name": wanted, "schema": schema}}
        return instructions(own), ""
    exchange.loose = {one.name for one in functions if quirks.loose and digest(one.parameters) in quirks.loose}
    asked["tools"] = [{"type": "function", "function": _declared(one, one.name in exchange.loose)} for one in functions]
    # Claude forgets the turns that it has cached when the choice changes, so among several it is left free.
    if "tool_choice" in lacks or (profile.caching == "marks" and len(functions) > 1):
        pass
    elif has_tools or "a named tool_choice" in lacks:
        asked["tool_choice"] = "required"
    else:
        asked["tool_choice"] = {"type": "function", "function": {"name": wanted}}
        exchange.parts.add("a named tool_choice")
    if quirks.ignores_tools:
        return instructions(own), ""
    if "a named tool_choice" in exchange.parts or ("tool_choice" in asked and not is_mixed):
        return "", ""
    note = f"Use the tools as you need, and finish by calling {wanted}." if has_tools else f"Reply by calling {wanted}."
    return ("", note) if is_mixed else (note, "")


def _declared(function: Function, is_loose: bool) -> dict[str, Any]:
    description, schema = function.description or function.name, function.parameters
    if is_loose:
        description += f"\nIts arguments must fit this JSON schema: {json.dumps(schema, ensure_ascii=False)}"
        schema = {"type": "object", "properties": {}, "additionalProperties": True}
    return {"name": function.name, "description": description, "parameters": schema}


def _any_of(functions: tuple[Function, ...]) -> dict[str, Any]:
    """The schema of a call to any of these."""
    calls = []
    definitions: dict[str, Any] = {}
    for function in functions:
        arguments = dict(function.parameters)
        definitions |= arguments.pop("$defs", {})
        fields = {"name": {"type": "string", "enum": [function.name]}, "arguments": arguments}
        calls.append({"type": "object", "properties": fields, "required": [*fields]})
    return {"anyOf": calls} | ({"$defs": definitions} if definitions else {})


def _ask_for_caching(
    exchange: Exchange,
    turns: list[Turn],
    request: Request,
    profile: Profile,
    config: Mapping[str, Any] | None,
    lacks: set[str],
    shared: bool,
) -> None:
    asked, has_breakpoints = exchange.asked, profile.caching == "breakpoints" and "prompt_cache_options" not in lacks
    if has_breakpoints:  # Left to itself, it writes every prompt to the cache, at a premium.
        asked["prompt_cache_options"] = {"mode": "explicit"}
    if config is None:
        return
    hints = {"prompt_cache_key", "prompt_cache_retention"} - lacks if profile.has_cache_key else ()
    asked |= {hint: config[hint] for hint in hints if config.get(hint)}
    has_marks = profile.caching == "marks" if config.get("override") is None else config["override"]
    if has_breakpoints:
        for part in caching.mark(turns, request, config, shared):
            part["prompt_cache_breakpoint"] = {"mode": "explicit"}
    elif has_marks and "cache_control" not in lacks and exchange.api not in ("gemini", "responses"):
        tools = asked.get("tools", [])[-1:] if config.get("asked") and config.get("cache_tools", True) else []
        for part in [*tools, *caching.mark(turns, request, config, shared)][-4:]:
            part["cache_control"] = {"type": "ephemeral"} | ({"ttl": "1h"} if config.get("ttl") == "1h" else {})
            exchange.parts.add("cache_control")


def _shaped(turns: list[Turn], exchange: Exchange, lacks: set[str]) -> list[Turn]:
    """The turns, in the roles and the order that the server takes."""
    if "tools" not in exchange.asked or "tool turns" in lacks:
        turns = without_tool_turns(turns)
    if exchange.api not in ("chat", "responses"):
        turns = alternating(turns, after_tools="user")
    elif "irregular turns" in lacks:
        turns = alternating(turns)
    elif alternating(turns) != turns:
        exchange.parts.add("irregular turns")
    if turns[0]["role"] == "system" and "system" in lacks:
        turns = alternating([turns[0] | {"role": "user"}, *turns[1:]], after_tools="user")
    exchange.parts |= {{"system": "system", "tool": "tool turns"}.get(turn["role"], "") for turn in turns}
    for turn in turns:
        if exchange.api == "chat" and turn["role"] == "assistant" and "tools" in exchange.asked:
            if "a turn with no reasoning" in lacks:
                turn["reasoning_content"] = " "  # Its own, where it has any, takes the place of this.
            else:
                exchange.parts.add("a turn with no reasoning")
    return turns
