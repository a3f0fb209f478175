"""OpenAI's Responses API, as a translation to and from its chat API."""

import re
from typing import Any

from swarms_tot.models.provider.setup import at


def url_for(chat_url: str) -> str:
    """Azure serves it only under /openai/v1, where no version is named."""
    url, on_azure = re.subn(r"/deployments/[^/]+(?=/chat/completions)", "/v1", chat_url)
    url = re.sub(r"api-version=[^&]*&?", "", url).rstrip("?&") if on_azure else url
    return url.replace("/chat/completions", "/responses")


def request_for(chat: dict[str, Any]) -> dict[str, Any]:
    """A chat request's body, rewritten. Nothing is stored at the provider, as with chat."""
    body = {"store": False, **chat}
    body["input"] = [{**turn, "content": _content(turn["content"])} for turn in body.pop("messages")]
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
    return body


def _content(content: Any) -> Any:
    if isinstance(content, str):
        return content
    return [
        {"type": "input_text", "text": part["text"]}
        if "text" in part
        else {"type": "input_image", "image_url": part["image_url"]["url"], "detail": "auto"}
        for part in content
    ]


def choice_in(body: dict[str, Any]) -> dict[str, Any]:
    """A response's output, as a chat reply's choice. Its reasoning is left out."""
    said = [at(item, "content") for item in body["output"] if at(item, "type") == "message"]
    parts = [part for content in said if isinstance(content, list) for part in content]
    calls = [item for item in body["output"] if at(item, "type") == "function_call"]
    refusal = next(filter(None, (at(part, "refusal") for part in parts)), None)
    reason = at(body, "incomplete_details", "reason") or body.get("status")
    return {"message": {"content": parts, "tool_calls": calls, "refusal": refusal}, "finish_reason": reason}
