"""Reads and checks the `agent_kwargs` that concern models. No message here quotes a value."""

import math
import os
import re
from collections.abc import Callable, Mapping
from typing import Any, Self
from urllib.parse import urlsplit

from swarms_tot.errors import SettingsError
from swarms_tot.models.provider.access import Access, Tuning

DEFAULT_RETRIES = 5
HONOURED = frozenset(
    """llm llm_base_url llm_api_key llm_args max_tokens top_p reasoning_effort reasoning_enabled
    thinking_tokens stopping_token preset_stopping_token retry_attempts fallback_models fallback_model_name
    rules prompt_caching cache_config""".split()  # noqa: SIM905
)
"""The keys that `resolve` acts on."""

_SAMPLING = """temperature top_p seed stop reasoning_effort thinking presence_penalty frequency_penalty
    parallel_tool_calls"""
_CAPS = ("max_tokens", "max_completion_tokens")
_FORBIDDEN = {
    key: fix
    for keys, fix in {
        "stream stream_options n best_of": "Each call must give one whole reply. Remove it.",
        "messages tools tool_choice functions function_call response_format acompletion client": (
            "The search sets it on each call. Remove it."
        ),
        "model model_list deployment_id": "Use model_name, or a ModelSpec.",
        "num_retries max_retries retry_policy": "Use retry_attempts, whose retries are counted.",
        "fallbacks context_window_fallback_dict": "Use fallback_models, whose calls are counted.",
        "caching cache": "Use the agent's cache parameter.",
        "input_cost_per_token output_cost_per_token input_cost_per_second": "Use ModelSpec(price=...).",
        "mock_response mock_tool_calls mock_timeout": "Use swarms_tot.testing.ScriptedModel.",
        "logger_fn success_callback failure_callback callbacks": "Use on_event or tracer_provider.",
        "additional_drop_params allowed_openai_params": "Refused parameters are left out. Remove it.",
    }.items()
    for key in keys.split()
}


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)


def _is_whole(value: Any) -> bool:
    return isinstance(value, int) and not isinstance(value, bool)


def _is_url(value: Any) -> bool:
    try:
        parts = urlsplit(value)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except (ValueError, AttributeError, TypeError):
        return False


def _is_header(value: Any) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"[ -~]*", value.strip()))


def _is_tls(value: Any) -> bool:
    return isinstance(value, bool) or (isinstance(value, str | os.PathLike) and os.path.exists(value))


def _is_price(value: Any) -> bool:
    return (
        isinstance(value, tuple | list)
        and len(value) in (2, 3)
        and all(_is_number(part) and part >= 0 for part in (*value[:2], *filter(None, value[2:])))
    )


def _is_thinking(value: Any) -> bool:
    return isinstance(value, Mapping) and "type" in value and _is_whole(value.get("budget_tokens", 0))


def _is_stop(value: Any) -> bool:
    return isinstance(value, str | list) and all(isinstance(part, str) for part in value)


_RULES: dict[str, tuple[Callable[[Any], bool], str]] = {
    key: (test, wanted)
    for keys, test, wanted in (
        ("llm_base_url base_url api_base", _is_url, "a URL such as http://localhost:8000/v1"),
        ("llm_api_key api_key", _is_header, "a string of printable ASCII"),
        ("max_tokens max_completion_tokens thinking_tokens", lambda v: _is_whole(v) and v > 0, "1 or more"),
        ("retry_attempts", lambda v: _is_whole(v) and v >= 0, "a whole number, 0 or more"),
        ("seed", _is_whole, "a whole number"),
        ("top_p", lambda v: _is_number(v) and 0 <= v <= 1, "a number from 0 to 1"),
        ("temperature presence_penalty frequency_penalty", _is_number, "a number"),
        ("timeout request_timeout", lambda v: _is_number(v) and v > 0, "a number of seconds above 0"),
        ("rules system_prompt reasoning_effort custom_llm_provider", lambda v: isinstance(v, str), "a string"),
        ("stop stopping_token", _is_stop, "a string or a list of strings"),
        ("reasoning_enabled prompt_caching preset_stopping_token", lambda v: v in (True, False), "True or False"),
        ("llm_args cache_config extra_body", lambda v: isinstance(v, Mapping), "a dict"),
        ("fallback_models", lambda v: isinstance(v, list | tuple), "a list of models"),
        ("thinking", _is_thinking, 'a dict such as {"type": "enabled", "budget_tokens": 1024}'),
        ("tls ssl_verify", _is_tls, "True, False, or the path of a CA bundle that exists"),
        ("price", _is_price, "dollars per million input and output tokens, such as (2.5, 10)"),
        (
            "extra_headers headers",
            lambda v: isinstance(v, Mapping) and all(map(_is_header, [*v, *v.values()])),
            "a dict of printable ASCII strings",
        ),
    )
    for key in keys.split()
}


class Values(dict[str, Any]):
    """Checked settings, less those that are None. The repr hides them from loguru's tracebacks."""

    def __repr__(self) -> str:
        return f"<{len(self)} settings>"

    def check(self, where: str) -> Self:
        for key in [key for key in self if self[key] is None or (isinstance(self[key], str) and not self[key])]:
            del self[key]
        for key in self:
            if key in _RULES and not _RULES[key][0](self[key]):
                raise SettingsError(f"{key} in {where} must be {_RULES[key][1]}.")
        return self


def tls_of(value: Any) -> bool | str:
    return value if isinstance(value, bool) else os.path.abspath(value)


class AgentKwargs:
    """Sorted into what any model may be told (`tuning`), and what only the agent's own may have (`access`)."""

    def __init__(self, values: Values) -> None:
        values.check("agent_kwargs")
        arguments = Values(values.get("llm_args", {})).check("llm_args")
        _refuse_forbidden(arguments)
        self.llm = values.get("llm")
        self.rules: str | None = values.get("rules")
        self.retries: int = values.get("retry_attempts", DEFAULT_RETRIES)
        self.fallbacks = [*values.get("fallback_models", ()), *filter(None, [values.get("fallback_model_name")])]
        self.provider: str | None = arguments.pop("custom_llm_provider", None)
        self.tuning = _take_tuning(values, arguments)
        urls = [arguments.pop("base_url", None), arguments.pop("api_base", None), values.get("llm_base_url")]
        headers = {**arguments.pop("headers", {}), **arguments.pop("extra_headers", {})}
        self.access = Access(
            base_url=next(filter(None, urls), "").strip() or None,
            api_key=arguments.pop("api_key", values.get("llm_api_key", "")).strip() or None,
            headers={name.strip(): value.strip() for name, value in headers.items()},
            tls=tls_of(arguments.pop("ssl_verify", True)),
            arguments=arguments,
        )


def _refuse_forbidden(arguments: Values) -> None:
    arguments.pop("drop_params", None)
    for key, harmless in (("stream", False), ("n", 1), ("num_retries", 0), ("max_retries", 0)):
        if arguments.get(key) == harmless:
            del arguments[key]
    for key in (*arguments, *arguments.get("extra_body", ())):
        if key in _FORBIDDEN:
            raise SettingsError(f"llm_args cannot hold {key}. {_FORBIDDEN[key]}")
    for key in (*arguments.get("extra_body", ()), *(arguments.keys() - _CAPS)):
        if key in (*_CAPS, "max_output_tokens", "max_new_tokens", "n_predict", "num_predict"):
            raise SettingsError(f"{key} in llm_args would override a budget's cap. Use max_tokens in agent_kwargs.")


def _take_tuning(values: Values, arguments: Values) -> Tuning:
    sampling = {key: values[key] for key in ("top_p", "reasoning_effort") if key in values}
    if stop := "<DONE>" if values.get("preset_stopping_token") else values.get("stopping_token"):
        sampling["stop"] = [stop] if isinstance(stop, str) else stop
    if values.get("reasoning_enabled"):
        sampling["thinking"] = {"type": "enabled", "budget_tokens": values.get("thinking_tokens", 1024)}
    sampling |= {key: arguments.pop(key) for key in _SAMPLING.split() if key in arguments}
    asked = values.get("prompt_caching")
    caps = [arguments.pop(key, None) for key in _CAPS]
    return Tuning(
        sampling,
        max_tokens=next(filter(None, caps), values.get("max_tokens")),
        timeout=arguments.pop("timeout", arguments.pop("request_timeout", None)),
        caching=None if asked is not None and not asked else {**values.get("cache_config", {}), "asked": bool(asked)},
    )
