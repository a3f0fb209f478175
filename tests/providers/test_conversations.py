"""Tool turns, thinking, roles and files, on each API."""

import json
import re
from itertools import pairwise

import pytest

from swarms_tot import Budget, errors
from swarms_tot.models.resolve import resolve
from swarms_tot.strategies import OneCall
from tests.providers.helpers import PDF, adapted, agent_at, called, complete, conversation, exchange, gemini, model_at
from tests.support.server import (
    KEY,
    USAGE,
    Response,
    Server,
    call,
    claude,
    completion,
    default_arguments,
    fail,
    in_turn,
)

AWS = {
    "llm_api_key": None,
    "llm_args": {"aws_access_key_id": "A", "aws_secret_access_key": "B", "aws_region_name": "eu-west-1"},
}
PATH = {"path": "a"}
CALL = {"id": "call00001", "type": "function", "function": {"name": "read", "arguments": json.dumps(PATH)}}
CLAUDE = [
    {"type": "thinking", "thinking": "", "signature": "SIGNED"},
    {"type": "text", "text": "Looking."},
    {"type": "redacted_thinking", "data": "SEALED"},
    {"type": "tool_use", "id": "toolu_1", "name": "read", "input": PATH},
]
CONVERSE = [
    {"reasoningContent": {"reasoningText": {"text": "Hm.", "signature": "SIGNED"}}},
    {"toolUse": {"toolUseId": "tooluse_1", "name": "read", "input": PATH}},
]
GEMINI = [
    {"text": "Hm.", "thought": True},
    {"functionCall": {"name": "read", "args": PATH}, "thoughtSignature": "SIGNED"},
]
RESPONSES = [
    {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "SIGNED"},
    {"type": "function_call", "id": "fc_1", "call_id": "call_1", **CALL["function"]},
]
DEEPSEEK = {"content": "", "reasoning_content": "SIGNED", "tool_calls": [CALL]}
OPENROUTER = {
    "content": "",
    "reasoning_details": [{"type": "reasoning.encrypted", "data": "SIGNED"}],
    "tool_calls": [CALL],
}
COMPATIBLE = {"content": "", "tool_calls": [CALL | {"extra_content": {"google": {"thought_signature": "SIGNED"}}}]}
# For each model: its response, and the turns in which that must come back.
ROUTES = {
    "claude-opus-5-5": (claude(*CLAUDE), [{"role": "assistant", "content": CLAUDE}]),
    "bedrock/eu.anthropic.claude-sonnet-5": (
        Response({"output": {"message": {"content": CONVERSE}}, "stopReason": "tool_use"}),
        [{"role": "assistant", "content": CONVERSE}],
    ),
    "gemini/gemini-3-pro": (gemini(*GEMINI), [{"role": "model", "parts": GEMINI}]),
    "gpt-5.5": (Response({"status": "completed", "output": RESPONSES, "usage": USAGE}), RESPONSES),
    "deepseek/deepseek-v4-pro": (completion(DEEPSEEK), [{"role": "assistant", **DEEPSEEK}]),
    "openrouter/google/gemini-3-pro": (completion(OPENROUTER), [{"role": "assistant", **OPENROUTER}]),
    "gemini-3-pro": (completion(COMPATIBLE), [{"role": "assistant", **COMPATIBLE}]),
}


def send(name, asked, **kwargs):
    seen, reply = exchange(name, ROUTES[name][0], asked, **(AWS if "bedrock" in name else {}), **kwargs)
    return seen.body, reply


def turns_of(body):
    return body.get("messages") or body.get("input") or body["contents"]


def round_of(reply):
    return called("a", reply.calls[0].id, thinking=json.loads(json.dumps(reply.thinking)))


@pytest.mark.parametrize("name", ROUTES)
def test_thinking_comes_back_beside_its_call_and_each_request_begins_with_the_last(name):
    with Server(lambda seen: ROUTES[name][0]) as server:
        model = model_at(server, name, prompt_caching=False, **(AWS if "bedrock" in name else {}))
        reply = complete(model, conversation())
        assert (reply.calls[0].name, json.loads(reply.calls[0].arguments)) == ("read", PATH) and "Hm" not in reply.text
        complete(model, conversation(round_of(reply)))
        complete(model, conversation(round_of(reply), called("b"), is_last=True))
    bodies = [seen.body for seen in server.requests]
    for before, after in pairwise(bodies):
        assert turns_of(after)[: len(turns_of(before))] == turns_of(before)
        assert {key for key in before | after if before.get(key) != after.get(key)} <= {"messages", "input", "contents"}
    *said, result = turns_of(bodies[1])[len(turns_of(bodies[0])) :]
    assert said == ROUTES[name][1]
    assert re.search("tool_call_id|tool_result|toolResult|functionResponse|function_call_output", str(result))
    assert "In a." in str(result) and (reply.calls[0].id in str(result) or name == "gemini/gemini-3-pro")
    assert bodies[0].get("include") == (["reasoning.encrypted_content"] if name == "gpt-5.5" else None)


@pytest.mark.parametrize("name", ROUTES)
def test_no_model_is_sent_the_thinking_of_another(name):
    others = [round_of(send(other, conversation())[1]) for other in ("claude-opus-5-5", "deepseek/deepseek-v4-pro")]
    body, _ = send(name, conversation(*others))
    assert "SIGNED" not in str(body) and str(body).count("In a.") == 2


def test_another_models_turns_are_made_to_pass():
    asked = conversation(called("a", "functions.read:0", '{"path": '), called("b", "functions.read:0"))
    body = exchange("claude-sonnet-4-5", claude(), asked, reasoning_effort="low")[0].body
    blocks = [block for turn in body["messages"] for block in turn["content"]]
    uses = [block for block in blocks if block["type"] == "tool_use"]
    ids = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
    assert ids == [use["id"] for use in uses] and len(set(ids)) == 2 and all(id.isalnum() for id in ids)
    assert all(isinstance(use["input"], dict) for use in uses) and "thinking" not in body
    assert str(send("gemini/gemini-3-pro", asked)[0]).count("skip_thought_signature_validator") == 2
    turns = send("deepseek/deepseek-v4-pro", asked)[0]["messages"]
    assert all(turn["reasoning_content"] for turn in turns if "tool_calls" in turn)
    turns = exchange("mistral/mistral-large", asked=conversation(called("a", "toolu_1"), is_last=True))[0].turns
    assert re.fullmatch(r"[a-zA-Z0-9]{9}", turns[-1]["tool_call_id"]) and "last round" in turns[-1]["content"]


def test_thinking_that_is_refused_is_left_out_of_that_conversation_alone():
    def handler(seen):
        fresh = CLAUDE[0] | {"signature": f"SIGNED-{seen.number}"}
        refusal = fail(400, "messages.3.content.0: Invalid `signature` in `thinking` block")
        return refusal if "SIGNED-0" in str(seen.body) else claude(fresh, CLAUDE[-1])

    with Server(handler) as server:
        model = model_at(server, "claude-opus-5-5", reasoning_effort="low")
        reply = adapted(model, conversation(round_of(complete(model, conversation()))))
        complete(model, conversation(round_of(reply)))
    assert "SIGNED-2" in str(server.requests[3].body) and "thinking" in server.requests[3].body


def test_thinking_that_holds_the_key_is_not_kept():
    assert KEY not in repr(exchange("x", completion(DEEPSEEK | {"reasoning_content": f"It is {KEY}"}))[1])


@pytest.mark.parametrize("name", ROUTES)
def test_each_turn_of_a_chat_keeps_its_place(name):
    body, _ = send(name, conversation())
    places = [str(turns_of(body)).index(words) for words in ("Hello.", "Hi.", "Use digits.", "6 x 7")]
    roles = [turn["role"].replace("model", "assistant") for turn in turns_of(body)]
    assert places == sorted(places)
    if name.startswith(("claude", "bedrock", "gemini/")):  # These have one system text, and begin with the user.
        assert roles == ["user", "assistant", "user"]
    else:
        assert roles == ["system", "assistant", "user", "system", "user"]


@pytest.mark.parametrize("roles", [("system", "user", "assistant"), ("user", "assistant")])
def test_a_template_that_wants_strict_alternation_gets_it(roles):
    def handler(seen):
        order = "".join(turn["role"][0] if turn["role"] in roles else "?" for turn in seen.turns)
        return None if re.fullmatch("s?u(au)*", order) else fail(400, "Conversation roles must alternate")

    with Server(handler) as server:
        adapted(model_at(server, "gemma"), conversation(called("a"), called("b"), is_last=True))
    assert re.search(
        r"(?s)Be brief.*Hello.*Hi.*digits.*6 x 7.*read.*In a.*In b.*last", "".join(server.requests[-1].texts)
    )


def test_a_server_with_no_tools_is_shown_its_calls_as_it_must_write_them():
    seen, _ = exchange("ollama/qwen3", asked=conversation(called("a"), chat=[], is_last=True))
    assert [turn["role"] for turn in seen.turns] == ["system", "user", "assistant", "user"]
    assert json.loads(seen.texts[2]) == {"name": "read", "arguments": PATH} and "In a." in seen.texts[3]
    (only,) = seen.body["response_format"]["json_schema"]["schema"]["anyOf"]
    assert only["properties"]["name"]["enum"] == ["FinalAnswer"]


def with_file(part):
    return conversation(chat=[{"role": "user", "content": [part, {"type": "text", "text": "Read it."}]}])


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("gemini-3-pro", PDF),
        ("gpt-5.5", {"type": "input_file", **PDF["file"]}),
        ("claude-opus-5-5", {"source": {"type": "base64", "media_type": "application/pdf", "data": "JVBERi0x"}}),
        ("gemini/gemini-3-pro", {"inline_data": {"mime_type": "application/pdf", "data": "JVBERi0x"}}),
        (
            "bedrock/eu.anthropic.claude-sonnet-5",
            {"format": "pdf", "name": "Document 1", "source": {"bytes": "JVBERi0x"}},
        ),
    ],
)
def test_a_file_goes_as_a_file(name, form):
    assert json.dumps(form)[1:-1] in json.dumps(send(name, with_file(PDF))[0])


def test_a_file_that_cannot_go_is_refused_by_name():
    zipped = {"type": "file", "file": {"filename": "terms.zip", "file_data": "data:application/zip;base64,AAAA"}}
    with Server(lambda seen: fail(400, "Unsupported content type: file")) as server:
        cases = [("claude-x", zipped), ("ollama/x", PDF), ("x", PDF)]
        own = [resolve(choice, {}).models[0] for choice in (lambda task: "", "local/x")]
        for model, part in [*((model_at(server, name), part) for name, part in cases), *((one, PDF) for one in own)]:
            with pytest.raises(errors.ModelError, match=part["file"]["filename"]):
                complete(model, with_file(part))
    assert len(server.requests) == 1


def test_an_image_is_fetched_for_an_api_that_fetches_none():
    with Server(lambda seen: Response(b"\x89PNG", headers={"Content-Type": "image/png"})) as site:
        body, _ = send("gemini/gemini-3-pro", with_file({"type": "image_url", "image_url": {"url": f"{site.url}/a"}}))
    assert body["contents"][0]["parts"][0] == {"inline_data": {"mime_type": "image/png", "data": "iVBORw=="}}
    assert KEY not in str(site.requests[0].headers)


def read(path: str) -> str:
    """Read a file."""
    return f"In {path}."


@pytest.mark.parametrize("name", ["claude-opus-5-5", "gpt-5.5", "deepseek/deepseek-v4-pro"])
def test_a_search_hands_thinking_back_even_from_its_checkpoint(name, tmp_path):
    def search():
        return agent_at(server, model_name=name, search_algorithm=OneCall(), tools=[read]).search(
            "Go.", checkpoint=tmp_path / "checkpoint"
        )

    def answering(seen):
        return call(seen.function, default_arguments(seen))

    with Server(in_turn(ROUTES[name][0], fail(401), answering)) as server:
        with pytest.raises(errors.AuthenticationError):
            search()
        assert search().answer == "42"
    _, refused, resumed = server.requests
    assert resumed.body == refused.body and "SIGNED" in str(resumed.body) and "In a." in resumed.texts[-1]


@pytest.mark.parametrize("budget", [None, Budget(usd=5)])
def test_a_long_thought_gets_its_answer_unless_the_users_own_cap_stops_it(budget):
    def thinker(seen):
        cap = seen.body["max_tokens"]
        return claude(CLAUDE[0], stop_reason="max_tokens", output_tokens=cap) if cap < 12_000 else None

    settings = {"model_name": "claude-sonnet-5", "budget": budget}
    with Server(thinker) as server:
        assert agent_at(server, **settings).search("Go.").answer == "42"
        server.requests.clear()
        with pytest.raises(errors.OutputCapError, match="max_tokens"):
            agent_at(server, {"max_tokens": 2000}, **settings).search("Go.")
    assert len(server.requests) == 1


def test_bedrock_gets_its_betas_in_the_body_and_no_user():
    more = {"extra_headers": {"Anthropic-Beta": "wide, deep"}, "user": "ann"}
    name = "bedrock/eu.anthropic.claude-sonnet-5"
    seen, _ = exchange(name, ROUTES[name][0], conversation(), llm_api_key=None, llm_args=AWS["llm_args"] | more)
    assert seen.body["additionalModelRequestFields"] == {"anthropic_beta": ["wide", "deep"]}


def test_a_turn_that_gemini_signed_in_its_words_gains_no_second_signature():
    parts = [{"text": "Looking.", "thoughtSignature": "SIGNED"}, {"functionCall": {"name": "read", "args": PATH}}]
    with Server(lambda seen: gemini(*parts)) as server:
        model = model_at(server, "gemini/gemini-2.5-flash")
        complete(model, conversation(round_of(complete(model, conversation()))))
    assert server.requests[1].body["contents"][-2]["parts"] == parts


def test_a_remark_keeps_its_phase_in_a_round_with_no_reasoning():
    remark = {"type": "message", "role": "assistant", "phase": "commentary"}
    output = [remark | {"content": [{"type": "output_text", "text": "Looking."}]}, RESPONSES[1]]
    with Server(lambda seen: Response({"status": "completed", "output": output, "usage": USAGE})) as server:
        model = model_at(server, "gpt-5.5")
        complete(model, conversation(round_of(complete(model, conversation()))))
    assert server.requests[1].body["input"][-3:-1] == output


def test_under_a_budget_adaptive_thinking_outgrows_a_cap_that_the_user_did_not_set():
    def handler(seen):
        usage = {"input_tokens": 10, "output_tokens": seen.body["max_tokens"]}
        cut_off = Response({"content": CLAUDE[:1], "stop_reason": "max_tokens", "usage": usage})
        return cut_off if seen.body["max_tokens"] < 9000 else None

    with Server(handler) as server:
        settings = {"model_name": "claude-sonnet-5", "search_algorithm": OneCall(), "budget": Budget(usd=2)}
        assert agent_at(server, {"reasoning_effort": "low"}, **settings).search("Go.").answer
    assert [seen.body["max_tokens"] for seen in server.requests] == [5120, 20480]
