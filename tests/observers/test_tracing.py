"""Spans of real searches, read from the SDK's in-memory exporter."""

import asyncio
import json

import pytest
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import SpanProcessor, TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.semconv._incubating.attributes import gen_ai_attributes
from opentelemetry.trace import SpanKind, StatusCode

from swarms_tot import Budget
from swarms_tot.engine import Search, Settings
from swarms_tot.errors import AuthenticationError, RateLimitError
from swarms_tot.models import FunctionCall
from swarms_tot.testing import ScriptedModel
from swarms_tot.threads import run_sync

IMAGE = "data:image/png;base64,iVBORw0KGgo="


class Recorder(SpanProcessor):
    def __init__(self):
        self.started, self.exporter, self.provider = [], InMemorySpanExporter(), TracerProvider()
        self.provider.add_span_processor(SimpleSpanProcessor(self.exporter))
        self.provider.add_span_processor(self)

    def on_start(self, span, parent_context=None):
        self.started.append(span)

    def search(self, model=None, task="SECRET task", imgs=None, **settings):
        settings = Settings(
            name="solver", model=model or ScriptedModel(), max_depth=1, tracer_provider=self.provider, **settings
        )
        return Search(settings, task, imgs=imgs).run()

    def spans(self, operation=""):
        return [span for span in self.exporter.get_finished_spans() if span.name.startswith(operation)]

    def text(self):
        return "".join(span.to_json() for span in self.spans())


@pytest.fixture
def recorder():
    recorder = Recorder()
    yield recorder
    assert len(recorder.started) == len(recorder.spans()) > 0, "every span is ended"


def failing(*errors):
    errors = list(errors)

    def respond(request):
        if errors:
            raise errors.pop(0)

    return ScriptedModel(respond=respond)


def with_tools():
    """Settings under which the model looks one word up, fails on another, and says SECRET throughout."""

    def look_up(word: str) -> str:
        """Find a word."""
        return {"SECRET": "SECRET meaning"}[word]

    calls = [FunctionCall("look_up", json.dumps({"word": word})) for word in ("SECRET", "SECRET too")]
    model = ScriptedModel(
        propose=lambda steps: ["SECRET step"],
        answer=lambda steps: "SECRET answer",
        respond=lambda request: calls.pop(0) if calls else None,
    )
    return {"model": model, "tools": [look_up]}


def test_a_search_is_one_span_with_one_for_each_call(recorder):
    result = run_sync(recorder.search(ScriptedModel(price=(1, 2))))
    (search,), calls = recorder.spans("invoke_agent solver"), recorder.spans("chat scripted")
    assert (search.kind, search.parent, search.status.status_code) == (SpanKind.INTERNAL, None, StatusCode.UNSET)
    assert search.attributes["gen_ai.agent.name"] == "solver"
    assert search.attributes["swarms_tot.stop_reason"] == result.stop_reason
    assert len(calls) == result.llm_calls
    assert {(call.kind, call.parent.span_id) for call in calls} == {(SpanKind.CLIENT, search.context.span_id)}
    assert {call.attributes["swarms_tot.role"] for call in calls} == {"generator", "evaluator", "answer"}
    for key, total in {
        "gen_ai.usage.input_tokens": result.usage["input_tokens"],
        "gen_ai.usage.output_tokens": result.usage["output_tokens"],
        "swarms_tot.cost_usd": result.cost_usd,
    }.items():
        assert search.attributes[key] == total > 0
        assert sum(call.attributes[key] for call in calls) == pytest.approx(total)


def test_searches_stand_under_their_callers_spans_and_the_global_provider_is_left_alone(recorder):
    before = trace.get_tracer_provider()

    async def traced(name):
        with recorder.provider.get_tracer("app").start_as_current_span(name) as outer:
            await recorder.search(ScriptedModel(latency=0.005))
            assert trace.get_current_span() is outer
            return outer.context.span_id

    async def both():
        return await asyncio.gather(traced("one"), traced("two"))

    callers = run_sync(both())
    with recorder.provider.get_tracer("app").start_as_current_span("blocking") as outer:
        run_sync(recorder.search())
    searches = recorder.spans("invoke_agent")
    assert {search.parent.span_id for search in searches} == {*callers, outer.context.span_id}
    assert {call.parent.span_id for call in recorder.spans("chat")} == {s.context.span_id for s in searches}
    assert trace.get_tracer_provider() is before


def test_no_text_is_recorded_unless_asked(recorder):
    run_sync(recorder.search(**with_tools()))
    with pytest.raises(AuthenticationError):
        run_sync(recorder.search(failing(AuthenticationError("SECRET quoted by the provider"))))
    tools = recorder.spans("execute_tool look_up")
    assert [tool.attributes.get("error.type") for tool in tools] == [None, "tool_error"]
    assert "SECRET" not in recorder.text()


def test_content_follows_the_conventions(recorder):
    run_sync(recorder.search(**with_tools(), imgs=[IMAGE], trace_content=True))
    search, call, tool = (recorder.spans(name)[0].attributes for name in ("invoke", "chat", "execute"))
    assert json.loads(search["gen_ai.input.messages"]) == [
        {"role": "user", "parts": [{"type": "text", "content": "SECRET task"}]}
    ]
    assert json.loads(search["gen_ai.output.messages"]) == [
        {"role": "assistant", "parts": [{"type": "text", "content": "SECRET answer"}], "finish_reason": "stop"}
    ]
    assert [turn["role"] for turn in json.loads(call["gen_ai.input.messages"])] == ["system", "user"]
    assert "image_url" in call["gen_ai.input.messages"] and "base64" not in recorder.text()
    assert json.loads(tool["gen_ai.tool.call.arguments"]) == {"word": "SECRET"}
    assert tool["gen_ai.tool.call.result"] == "SECRET meaning"

    known = {value for name, value in vars(gen_ai_attributes).items() if name.startswith("GEN_AI_")}
    used = {key for span in recorder.spans() for key in span.attributes if not key.startswith("swarms_tot.")}
    assert used <= {*known, "error.type"}


def test_a_lone_surrogate_can_be_exported(recorder):
    run_sync(recorder.search(ScriptedModel(answer=lambda steps: "half \ud83d 二"), trace_content=True))
    assert "二".encode() in encode_spans(recorder.spans("invoke_agent")).SerializeToString()


def test_a_retry_is_a_span_of_its_own_and_a_fatal_error_marks_the_search(recorder):
    with pytest.raises(AuthenticationError):
        run_sync(recorder.search(failing(RateLimitError("slow down", 0), AuthenticationError("bad key"))))
    faults = [span.attributes["error.type"] for span in recorder.spans()]
    assert faults == ["rate_limit", "authentication", "search_failed"]
    assert {span.status.status_code for span in recorder.spans()} == {StatusCode.ERROR}


def test_cancelling_ends_every_span(recorder):
    async def cancel():
        asked = asyncio.Event()
        running = asyncio.create_task(recorder.search(ScriptedModel(respond=lambda _: hang(asked))))
        await asyncio.wait_for(asked.wait(), 120)
        running.cancel()
        await asyncio.wait([running], timeout=120)

    async def hang(asked):
        asked.set()
        await asyncio.Event().wait()

    run_sync(cancel())
    assert [span.attributes["swarms_tot.cancelled"] for span in recorder.spans()] == [True, True]
    assert {span.status.status_code for span in recorder.spans()} == {StatusCode.UNSET}


def test_a_cached_call_adds_no_tokens(recorder, tmp_path):
    for _ in range(2):
        result = run_sync(recorder.search(cache=tmp_path / "cache"))
    cached = [call for call in recorder.spans("chat") if call.attributes["swarms_tot.cached"]]
    assert len(cached) == result.cached_calls > 0
    assert not any("gen_ai.usage.input_tokens" in call.attributes for call in cached)


@pytest.mark.parametrize(
    ("name", "provider"),
    [
        ("gpt-5.4", "openai"),
        ("claude-sonnet-4-5", "anthropic"),
        ("bedrock/anthropic.claude-3", "aws.bedrock"),
        ("groq/openai/gpt-oss-20b", "groq"),
        ("mine", "unknown"),
    ],
)
def test_the_provider_is_read_from_the_models_name(recorder, name, provider):
    model = ScriptedModel()
    model.name = name
    run_sync(recorder.search(model, budget=Budget(calls=2)))
    assert {call.attributes["gen_ai.provider.name"] for call in recorder.spans(f"chat {name}")} == {provider}
    assert recorder.spans("invoke_agent")[0].attributes["gen_ai.provider.name"] == provider
