"""OpenAI's chat request as a search, and the result as its reply. Only what is declared here reaches a search."""

import json
import time
import uuid
from functools import lru_cache
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from swarms_tot.engine import Search, Settings
from swarms_tot.errors import SettingsError
from swarms_tot.models import Function
from swarms_tot.models.functions import function_for, model_for
from swarms_tot.models.json_schema import checker
from swarms_tot.result import TreeOfThoughtsResult
from swarms_tot.text import one_line
from swarms_tot.tree.shared import BudgetLoan

Json = dict[str, Any]

MAX_SCHEMA_CHARS = 100_000

_IGNORED = {"user", "metadata", "store", "safety_identifier", "prompt_cache_key", "parallel_tool_calls"}
_ASKS_NOTHING: dict[str, tuple[Any, ...]] = {
    **dict.fromkeys(["tools", "functions", "stop", "logit_bias"], ([], {})),
    **dict.fromkeys(["frequency_penalty", "presence_penalty", "logprobs", "top_logprobs"], (0,)),
    **dict.fromkeys(["tool_choice", "function_call", "service_tier"], ("none", "auto")),
    "n": (1,),
    "modalities": (["text"],),
}
"""Fields that a search cannot honour, with the values that clients send unasked."""
_TOLD = "solved verified stop_reason reason method votes agreement field_agreement llm_calls cost_usd seconds"


class Refusal(Exception):
    """An error in OpenAI's shape."""

    def __init__(self, status: int, code: str, message: str, param: str | None = None) -> None:
        kind = "server_error" if status >= 500 else code if status == 429 else "invalid_request_error"
        self.status = status
        self.body = {"error": {"message": one_line(message, 1000), "type": kind, "param": param, "code": code}}


class _Image(BaseModel):
    # Anything else would be read as a file here, or fetched here or by the provider.
    url: str = Field(pattern=r"^data:image/(png|jpe?g|gif|webp);base64,[A-Za-z0-9+/=\r\n]+$")


class _ImagePart(BaseModel):
    type: Literal["image_url"]
    image_url: _Image


class _TextPart(BaseModel):
    type: Literal["text"]
    text: str


def _as_parts(content: Any) -> Any:
    return [{"type": "text", "text": content or ""}] if isinstance(content, str | None) else content


class _Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: Annotated[
        list[Annotated[_TextPart | _ImagePart, Field(discriminator="type")]], BeforeValidator(_as_parts)
    ] = []
    tool_calls: list[Json] | None = None


class _Format(BaseModel):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: Json = {}


class Chat(BaseModel):
    model_config = ConfigDict(extra="allow")

    model: str
    messages: list[_Message] = Field(min_length=1, max_length=10_000)
    stream: bool | None = None
    stream_options: Json | None = None
    response_format: _Format | None = None
    temperature: float | None = Field(None, ge=0, le=2)
    top_p: float | None = Field(None, ge=0, le=1)
    seed: int | None = None
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh"] | None = None
    max_tokens: int | None = Field(None, ge=1)
    max_completion_tokens: int | None = Field(None, ge=1)

    def search(self, settings: Settings, loan: BudgetLoan) -> Search:
        *earlier, last = self.messages
        text = "\n".join(part.text for part in last.content if part.type == "text")
        images = [part.image_url.url for part in last.content if part.type == "image_url"]
        if last.role != "user" or not (text.strip() or images):
            raise SettingsError("The last of the messages is the task, so it must be the user's, and not empty.")
        task, messages = text if text.strip() else "See the image.", [one.model_dump() for one in earlier]
        return Search(self._applied_to(settings), task, messages=messages, imgs=images, loan=loan)

    def _applied_to(self, settings: Settings) -> Settings:
        changes, kwargs = self.model_dump(include={"temperature"}, exclude_none=True), settings.agent_kwargs or {}
        tuning = self.model_dump(include={"top_p", "reasoning_effort", "seed"}, exclude_none=True)
        cap = self.max_completion_tokens or self.max_tokens
        # Where only code answers, any `agent_kwargs` would call in the default model as a judge.
        if (tuning or cap) and (models := [model for route in settings.routes().values() for model in route.models]):
            if cap:
                lowest = min([cap, *filter(None, (model.max_tokens for model in models))])
                tuning |= {"max_tokens": lowest, "max_completion_tokens": None}
            changes["agent_kwargs"] = {**kwargs, "llm_args": {**(kwargs.get("llm_args") or {}), **tuning}}
        if (form := self.response_format) and form.type != "text":
            if not settings.answer_schema:
                changes["answer_schema"] = _schema(json.dumps(form.json_schema if form.type == "json_schema" else None))
            elif form.type == "json_schema":
                raise SettingsError(f"response_format: {self.model} has an answer_schema of its own. Leave it out.")
        return settings.replace(**changes) if changes else settings

    def reply(self, result: TreeOfThoughtsResult) -> Json:
        answer, tokens = result.answer, result.usage
        if self.response_format and self.response_format.type != "text":
            if result.parsed is None:
                raise Refusal(502, "invalid_reply", f"No answer fitted response_format. {result.reason}")
            answer = result.parsed.model_dump_json(by_alias=True)
        return {
            "id": f"chatcmpl-{uuid.uuid4().hex}",
            "object": "chat.completion",
            "created": int(time.time()),
            "model": self.model,
            "choices": [{"index": 0, "message": {"role": "assistant", "content": answer}, "finish_reason": "stop"}],
            "usage": {
                "prompt_tokens": tokens["input_tokens"],
                "completion_tokens": tokens["output_tokens"],
                "total_tokens": tokens["total_tokens"],
                "prompt_tokens_details": {"cached_tokens": tokens["cached_tokens"]},
                "completion_tokens_details": {"reasoning_tokens": tokens["reasoning_tokens"]},
            },
            "swarms_tot": {name: getattr(result, name) for name in _TOLD.split()},
        }

    def chunks(self, reply: Json) -> list[Json]:
        """The answer comes whole, since none is known before the search ends."""
        head = {name: reply[name] for name in ("id", "created", "model")} | {"object": "chat.completion.chunk"}
        told = {"swarms_tot": reply["swarms_tot"]}
        return [
            head | {"choices": [{"index": 0, "delta": reply["choices"][0]["message"], "finish_reason": None}]},
            head | {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]} | told,
            *[head | {"choices": [], "usage": reply["usage"]}] * bool((self.stream_options or {}).get("include_usage")),
        ]


def read_chat(body: bytearray) -> Chat:
    try:
        chat = Chat.model_validate_json(body)
    except ValidationError as error:
        fault = error.errors()[0]
        where, message = ".".join(map(str, fault["loc"])).replace("image_url.image_url", "image_url"), fault["msg"]
        if "image_url" in fault["loc"]:
            message = 'Send an image as {"url": "data:image/png;base64,..."}. No file is read, and no address fetched'
        raise Refusal(400, "invalid_value", f"{where or 'The body'}: {message}.", where or None) from None
    for name, value in (chat.model_extra or {}).items():
        if value is not None and name not in _IGNORED and value not in _ASKS_NOTHING.get(name, ()):
            fix = "Leave it out. Tools, models and budgets are given when the server starts."
            raise Refusal(400, "unsupported_parameter", f"A search cannot honour {name}. {fix}", name[:100])
    return chat


@lru_cache(maxsize=64)
def _schema(written: str) -> type[BaseModel]:
    """From a request's `json_schema`, or null for any object."""
    given = json.loads(written)
    schema = {"type": "object", "additionalProperties": True} if given is None else given.get("schema")
    try:
        if len(written) > MAX_SCHEMA_CHARS:
            raise ValueError(f"it has over {MAX_SCHEMA_CHARS:,} characters")
        if not isinstance(schema, dict):
            raise ValueError("json_schema needs a schema")
        about = str((given or {}).get("description") or "Give the answer, with the fields that the task calls for.")
        model = model_for(Function("Answer", about, {"type": "object", **schema}), checker(schema))
        if function_for(model).parameters["type"] != "object":
            raise ValueError('its type must be "object"')
    except Exception as error:  # The libraries fail in many ways on what is no schema.
        raise SettingsError(f"response_format cannot be used: {error}.") from None
    return model
