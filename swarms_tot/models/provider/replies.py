"""A response as a `Reply`. Why it ended and what it cost are read from the provider's own words."""

import json
import re
import uuid
from dataclasses import replace
from typing import Any

from swarms_tot.errors import CallFailedError, ContextWindowError, InvalidReplyError, ModelError
from swarms_tot.models.base import FunctionCall, Reply, Request, text_of
from swarms_tot.models.provider.exchange import Exchange, at
from swarms_tot.text import one_line, whole_characters
from swarms_tot.tree.usage import Usage

_FINISHED = {"stop", "tool_calls", "tool_call", "function_call", "end_turn", "stop_sequence", "tool_use"}
_FINISHED |= {"eos", "eos_token", "complete", "completed"}
_OUT_OF_ROOM = {"length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded"}
_BROKEN = {"error", "failed", "network_error", "insufficient_system_resource"}
_SPOILT = re.compile("length|max_|error|refus|sensitive|safety|filter|recit|block|prohibit|malformed|abort", re.I)
_REFUSED = "The model refused to reply"
_MISFILED = "The reply was empty, and its JSON was under reasoning_content"
_THINKING_FIELDS = ("reasoning_content", "reasoning", "reasoning_details", "reasoning_opaque", "thinking_blocks")
_CALLS_THINKING_FIELDS = ("extra_content", "provider_specific_fields")
_SIGNED = {"thoughtSignature", "reasoningContent"}
_COUNT = re.compile(r"[1-9][0-9]{0,8}")
# No tokenizer joins two of these into one token.
_ONE_TOKEN_OR_MORE = re.compile(r"[\u3040-\ud7af]{1,4}|[^\W\d_]{1,16}|\d{1,3}|[^\w\s]++(?![^\W\d])")


def reply_from(exchange: Exchange, request: Request, provider: str, origin: list[str]) -> Reply | None:
    """None if the response holds no message. Raises, with the tokens billed, if the provider stopped the model."""
    body = exchange.body
    if isinstance(attempt := at(body, "error", "failed_generation"), str):
        body = {"choices": [{"text": attempt}]}  # Groq answers 400 to a call that it cannot parse, and encloses it.
    elif not 200 <= exchange.status < 300:
        return None
    if isinstance(body, str) and body.lstrip().startswith(("data:", ":", "event:")):
        body = _gathered(body)
    usage = usage_in(body)
    choices = _list(at(body, "choices")) or _as_choices(body)
    reasons = _reasons(body, choices)
    if reasons & _BROKEN or any(at(choice, "error") for choice in choices):
        return None
    error = _stopped(body, at(choices, 0), reasons - _FINISHED - _OUT_OF_ROOM, request)
    if usage and (provider == "ollama" or at(body, "system_fingerprint") == "fp_ollama"):
        error = _prompt_was_cut(request, usage.input_tokens) or error
    is_billed = usage and not at(body, "error")  # Then it is a reply, though an empty one.
    if not (error or choices or is_billed):
        return None

    def clean(content: Any) -> str:
        return exchange.secrets.scrub_reply(whole_characters(_text(content)))

    text, calls = "", []
    for choice in choices:  # We ask for one. Some gateways put the text in one and the call in another.
        message = at(choice, "message") or at(choice, "delta")
        text += _text(at(message, "content") or at(choice, "text"))
        for made in _list(at(message, "tool_calls")) or _list(at(message, "function_call")):
            call = made.get("function") or made
            arguments = at(call, "arguments")
            arguments = arguments if isinstance(arguments, str | None) else json.dumps(arguments)
            calls.append(FunctionCall(clean(at(call, "name")), clean(arguments), clean(made.get("id"))))
    reply = Reply(clean(text), tuple(calls), usage, truncated=bool(reasons & _OUT_OF_ROOM))
    if error := error or _misfiled(reply, at(choices, 0, "message"), request):
        error.args, error.usage, error.maybe_billed = (exchange.secrets.scrub_error(str(error)),), usage, not usage
        raise error
    blocks = [pair for choice in choices for pair in _thinking(choice)] if calls else []
    stored = json.dumps(blocks)  # Hiding a key would break the signature, so such thinking is dropped.
    is_kept = blocks and exchange.secrets.scrub_reply(stored) == stored
    return replace(reply, thinking={"from": origin, "blocks": blocks}) if is_kept else reply


def _as_choices(body: Any) -> list[dict[str, Any]]:
    """The reply of an API that answers in blocks, as a chat reply's choice. "blocks" has them as they came."""
    output = at(body, "output")
    given = output if isinstance(output, list) else at(output, "message", "content") or at(body, "content")
    blocks = _list(given or at(body, "candidates", 0, "content", "parts"))
    content, calls, pairs, has_thought = [], [], [], False
    for block in blocks:
        kind, id = block.get("type"), ""
        call = block if kind in ("tool_use", "function_call") else block.get("toolUse") or block.get("functionCall")
        if call:
            id = _text(at(call, "call_id") or at(call, "toolUseId") or at(call, "id")) or uuid.uuid4().hex[:9]
            arguments = at(call, "arguments") or at(call, "input") or at(call, "args") or {}
            calls.append({"id": id, "name": at(call, "name"), "arguments": arguments})
        elif not block.get("thought"):
            content += _list(block.get("content")) if kind == "message" else [block]
        is_thought = kind in ("thinking", "redacted_thinking") or block.keys() & _SIGNED
        has_thought |= bool(is_thought or block.get("encrypted_content"))
        is_blank = not is_thought and isinstance(block.get("text"), str) and not block["text"].strip()
        if not is_blank:  # The APIs refuse it.
            pairs.append([id, block])
    if all(block.get("type") != "reasoning" for block in blocks):  # Unless sealed, that could not go back.
        has_thought |= any(block.get("phase") for block in blocks)  # Without it, a remark passes for an answer.
    reason = at(body, "incomplete_details", "reason") or at(body, "status") if given is output else None
    choice = {"message": {"content": content, "tool_calls": calls}, "finish_reason": reason}
    return [choice | {"blocks": pairs * has_thought}] if blocks or isinstance(output, list) else []


def _thinking(choice: dict[str, Any]) -> list[Any]:
    """What the model needs back beside its calls, as pairs of a call's id, or "", and what goes there."""
    if "blocks" in choice:
        return list(choice["blocks"])
    message = at(choice, "message")
    fields = {name: message[name] for name in _THINKING_FIELDS if at(message, name)}
    if any(part.get("type") == "thinking" for part in _list(at(message, "content"))):  # Mistral
        fields["content"] = message["content"]
    calls = [
        [_text(call.get("id")), {name: call[name] for name in _CALLS_THINKING_FIELDS if call.get(name)}]
        for call in _list(at(message, "tool_calls"))
    ]
    return [pair for pair in (["", fields], *calls) if pair[1]]


def _misfiled(reply: Reply, message: Any, request: Request) -> ModelError | None:
    """A server may take the whole reply for thinking. Once may be chance, so the model is asked again."""
    thought = _text(at(message, "reasoning_content") or at(message, "reasoning")).rstrip("` \n")
    if reply.output.strip() or reply.calls or reply.truncated or not thought.endswith(("}", "call>")):
        return None
    if _MISFILED not in text_of(request.messages[-1]["content"]):
        return InvalidReplyError(f"{_MISFILED}. End your thinking, and then reply.")
    return CallFailedError(
        f"{_MISFILED}, twice. Thinking is never taken for the answer. Start the server with a reasoning parser that "
        "suits this model, or with none, or turn the model's thinking off."
    )


def _reasons(body: Any, choices: list[Any]) -> set[str]:
    """A gateway may call any ending "stop", and give the provider's own word beside it."""
    said = [at(body, "stop_reason"), at(body, "stopReason"), at(body, "candidates", 0, "finishReason")]
    for one in choices:
        native = one.get("native_finish_reason") or at(one, "provider_specific_fields", "native_finish_reason")
        said += [one.get("finish_reason"), _SPOILT.search(str(native)) and native]
    return {str(reason).lower() for reason in said if reason}


def _stopped(body: Any, choice: Any, odd: set[str], request: Request) -> ModelError | None:
    """Only a reason that is known to mean "finished" is taken so. A refusal is asked again once."""
    message = at(choice, "message")
    refusals = [at(part, "refusal") for part in [message, *_list(at(message, "content"))]]
    refusal = next(filter(None, refusals), at(body, "promptFeedback", "blockReason"))
    if not (odd or refusal):
        return None
    details = at(body, "stop_details", "explanation") or at(body, "stop_details", "category")
    details = details or at(body, "candidates", 0, "finishMessage") or at(body, "promptFeedback", "blockReasonMessage")
    flags = [one.get("category") for one in _list(at(body, "candidates", 0, "safetyRatings")) if one.get("blocked")]
    flags += [n for one in _list(at(choice, "content_filter_results")) for n in one if at(one, n, "filtered")]
    is_refusal = refusal or odd & {"refusal", "guardrail_intervened"}
    said = [*sorted(odd), refusal, *flags, details or (is_refusal and _text(at(message, "content")))]
    why = one_line(": ".join(map(_text, filter(None, said))), 400)
    if not is_refusal:
        return InvalidReplyError(f"The provider stopped the reply ({why}).")
    if any(_REFUSED in text_of(turn["content"]) for turn in request.messages[request.task_turn :]):
        return CallFailedError(f"{_REFUSED}, twice ({why}). Reword the task, or use another model.")
    return InvalidReplyError(f"{_REFUSED} ({why}).")


def _prompt_was_cut(request: Request, read: int) -> ModelError | None:
    """Ollama cuts a prompt that is too long, and it shows only in the count."""
    least = sum(len(_ONE_TOKEN_OR_MORE.findall(text_of(turn["content"]))) for turn in request.messages)
    if not 256 <= read < least * 0.95:
        return None
    return ContextWindowError(
        f"Ollama read only {read:,} tokens of a prompt of over {least:,}. Raise its context length: start the server "
        "with OLLAMA_CONTEXT_LENGTH=32768, or set num_ctx in a Modelfile. Or shorten the task."
    )


def usage_in(body: Any) -> Usage | None:
    """What any protocol says was billed, with cache reads and writes as parts of the input."""
    usage = at(body, "usage") or at(body, "usageMetadata")
    places = [*(at(usage, f"{side}_tokens_details") for side in ("prompt", "input", "completion", "output")), usage]
    said = {name: str(value).removesuffix(".0") for place in _list(places) for name, value in place.items() if value}

    def count(*names: str) -> int:
        return next((int(said[name]) for name in names if _COUNT.fullmatch(said.get(name, ""))), 0)

    # Anthropic and Bedrock count these beside the input, and the others within it.
    cached = count("cache_read_input_tokens", "cacheReadInputTokens")
    kept = count("cache_creation_input_tokens", "cacheWriteInputTokens")
    read = count("prompt_tokens", "promptTokenCount") or count("input_tokens", "inputTokens") + cached + kept
    if not read:  # No prompt is empty, so zeros mean that the server does not count.
        return None
    written = count("completion_tokens", "output_tokens", "outputTokens", "candidatesTokenCount")
    written = max(written, count("total_tokens", "totalTokenCount") - read)  # xAI and Gemini count thinking only there.
    cached = cached or count("cached_tokens", "prompt_cache_hit_tokens", "cachedContentTokenCount")
    thought = count("reasoning_tokens", "thinking_tokens", "thoughtsTokenCount")
    return Usage(read, written, cached, thought, kept or count("cache_write_tokens"))


def _list(value: Any) -> list[Any]:
    return [one for one in (value if isinstance(value, list) else [value]) if isinstance(one, dict)]


def _text(content: Any) -> str:
    if isinstance(content, list):
        said = [part for part in content if not str(at(part, "type")).startswith(("reasoning", "thinking", "redacted"))]
        return "".join(part if isinstance(part, str) else _text(at(part, "text")) for part in said)
    return json.dumps(content) if isinstance(content, dict) else content if isinstance(content, str) else ""


def _gathered(stream: str) -> dict[str, Any] | None:
    """The chunks of a stream that nobody asked for, or None if it broke off."""
    lines = [line[5:].strip() for line in stream.split("\n") if line.startswith("data:")]
    try:
        chunks = [json.loads(line) for line in lines if line != "[DONE]"]
    except (ValueError, RecursionError):
        return None
    choices = [choice for chunk in chunks for choice in _list(at(chunk, "choices"))]
    usage = next(filter(None, (at(chunk, "usage") for chunk in reversed(chunks))), None)
    return {"choices": choices, "usage": usage} if any(at(c, "finish_reason") for c in choices) else None
