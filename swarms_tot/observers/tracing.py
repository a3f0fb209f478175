"""OpenTelemetry spans, named as in version 1.41 of the GenAI semantic conventions."""

import json
from typing import Any

from opentelemetry import trace
from opentelemetry.trace import Span, SpanKind, StatusCode, TracerProvider

from swarms_tot import events
from swarms_tot.models.turns import parts_of
from swarms_tot.result import TreeOfThoughtsResult
from swarms_tot.text import one_line
from swarms_tot.tree import Usage

# A model's name starts with litellm's word for its provider, where the conventions may have another.
_PROVIDERS = {
    "azure": "azure.ai.openai",
    "azure_ai": "azure.ai.inference",
    "bedrock": "aws.bedrock",
    "cohere_chat": "cohere",
    "gemini": "gcp.gemini",
    "mistral": "mistral_ai",
    "vertex_ai": "gcp.vertex_ai",
    "watsonx": "ibm.watsonx.ai",
    "xai": "x_ai",
}
_FAMILIES = {
    "openai": ("gpt-", "chatgpt-", "o1", "o3", "o4", "ft:gpt-"),
    "anthropic": ("claude-",),
    "gcp.gen_ai": ("gemini-",),
    "cohere": ("command-",),
}


class Tracing:
    """One span for the search, with one below it for each call of a model or a tool.

    No span is ever made the current one, so other instrumentation in the process sees no change.
    """

    def __init__(self, tracer_provider: TracerProvider, capture_content: bool) -> None:
        self._tracer = tracer_provider.get_tracer("swarms_tot", schema_url="https://opentelemetry.io/schemas/1.41.0")
        self._capture_content = capture_content
        self._search: Span = trace.INVALID_SPAN
        self._calls: dict[int, Span] = {}
        self._has_provider = False

    def __call__(self, event: events.Event) -> None:
        match event:
            case events.SearchStarted():
                attributes = {"gen_ai.agent.name": event.name, "swarms_tot.algorithm": event.algorithm}
                attributes["gen_ai.provider.name"] = "swarms_tot"  # Until a model is called.
                self._search = self._start("invoke_agent", event.name, attributes)
                self._capture(self._search, "gen_ai.input.messages", [_message("user", event.task)])
            case events.CallStarted():
                self._start_call(event)
            case events.CallFinished():
                self._finish_call(event)
            case events.ToolCalled():
                self._record_tool(event)
            case events.SearchFinished():
                self._finish_search(event.result)

    def _start_call(self, call: events.CallStarted) -> None:
        provider = _provider(call.model)
        attributes = {
            "gen_ai.provider.name": provider,
            "gen_ai.request.model": call.model,
            "swarms_tot.role": call.role,
        }
        if not self._has_provider:
            self._has_provider = True
            self._search.set_attribute("gen_ai.provider.name", one_line(provider, 200))
        span = self._calls[call.id] = self._start("chat", call.model, attributes, SpanKind.CLIENT)
        if self._capture_content:
            messages = [_message(**turn) for turn in call.messages]
            self._capture(span, "gen_ai.input.messages", messages)

    def _finish_call(self, call: events.CallFinished) -> None:
        span = self._calls.pop(call.id, trace.INVALID_SPAN)
        span.set_attribute("swarms_tot.cached", call.cached)
        if not call.cached:  # Backends add up tokens to price a trace, and these were not paid for.
            span.set_attributes(_spend(call.usage, call.cost_usd))
        if call.output:
            self._capture(span, "gen_ai.output.messages", [_reply(call.output, failed=bool(call.fault))])
        _end(span, call.fault)

    def _record_tool(self, event: events.ToolCalled) -> None:
        call = event.call
        attributes = {
            "gen_ai.tool.name": call.name,
            "gen_ai.tool.type": "function",
            "swarms_tot.node_id": event.node_id,
        }
        span = self._start("execute_tool", call.name, attributes)
        self._capture(span, "gen_ai.tool.call.arguments", call.arguments)
        if not call.failed:
            self._capture(span, "gen_ai.tool.call.result", call.observation)
        _end(span, "tool_error" if call.failed else None, self._quote(call.observation))

    def _finish_search(self, result: TreeOfThoughtsResult) -> None:
        while self._calls:
            _end(self._calls.popitem()[1], "cancelled")
        self._search.set_attributes(
            {
                **_spend(Usage.from_dict(result.usage), result.cost_usd),
                "swarms_tot.solved": result.solved,
                "swarms_tot.verified": result.verified,
                "swarms_tot.stop_reason": result.stop_reason,
                "swarms_tot.nodes": sum(1 for _ in result.root.walk()),
                "swarms_tot.llm_calls": result.llm_calls,
                "swarms_tot.cached_calls": result.cached_calls,
            }
        )
        fault = {"error": "search_failed", "cancelled": "cancelled"}.get(result.stop_reason)
        if result.answer:
            self._capture(self._search, "gen_ai.output.messages", [_reply(result.answer, bool(fault))])
        _end(self._search, fault, self._quote(result.error))

    def _start(
        self, operation: str, subject: str, attributes: dict[str, Any], kind: SpanKind = SpanKind.INTERNAL
    ) -> Span:
        parent = None if operation == "invoke_agent" else trace.set_span_in_context(self._search)
        attributes = {
            key: one_line(value, 200) if isinstance(value, str) else value
            for key, value in {"gen_ai.operation.name": operation, **attributes}.items()
        }
        return self._tracer.start_span(one_line(f"{operation} {subject}", 200), parent, kind, attributes)

    def _capture(self, span: Span, key: str, value: Any) -> None:
        if self._capture_content:
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
            # One lone surrogate would cost an exporter the whole attribute.
            span.set_attribute(key, text.encode(errors="backslashreplace").decode())

    def _quote(self, error: str | None) -> str | None:
        """An error's message may quote the task or a step, so it counts as content."""
        return one_line(error, 1000) if error and self._capture_content else None


def _end(span: Span, fault: str | None, description: str | None = None) -> None:
    if fault == "cancelled":  # Routine: a search drops its calls in flight once it has the answer.
        span.set_attribute("swarms_tot.cancelled", True)
    elif fault:
        span.set_attribute("error.type", fault)
        span.set_status(StatusCode.ERROR, description)
    span.end()


def _provider(model: str) -> str:
    prefix, slash, _ = model.partition("/")
    if slash:
        return _PROVIDERS.get(prefix, prefix)
    return next((name for name, starts in _FAMILIES.items() if model.startswith(starts)), "unknown")


def _spend(usage: Usage, cost_usd: float | None) -> dict[str, Any]:
    spend = {
        "gen_ai.usage.input_tokens": usage.input_tokens,
        "gen_ai.usage.output_tokens": usage.output_tokens,
        "gen_ai.usage.cache_read.input_tokens": usage.cached_tokens or None,
        "gen_ai.usage.cache_creation.input_tokens": usage.cache_write_tokens or None,
        "gen_ai.usage.reasoning.output_tokens": usage.reasoning_tokens or None,
        "swarms_tot.cost_usd": cost_usd,
    }
    return {key: value for key, value in spend.items() if value is not None}


def _message(role: str, content: str | list[dict[str, Any]], **turn: Any) -> dict[str, Any]:
    """A chat turn in the conventions' form. An image is noted, and its megabytes are left out."""
    if role == "tool":
        response = {"type": "tool_call_response", "id": turn["tool_call_id"], "response": content}
        return {"role": role, "parts": [response]}
    parts = [{"type": one["type"]} | ({"content": one["text"]} if "text" in one else {}) for one in parts_of(content)]
    parts += [{"type": "tool_call", "id": call["id"], **call["function"]} for call in turn.get("tool_calls", ())]
    return {"role": role, "parts": parts}


def _reply(text: str, failed: bool) -> dict[str, Any]:
    return {**_message("assistant", text), "finish_reason": "error" if failed else "stop"}
