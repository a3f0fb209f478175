"""What a model is: one request in, one reply out."""

from __future__ import annotations

import json
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, NamedTuple

from swarms_tot.tree.usage import Usage

Turn = dict[str, Any]

TOKENS_PER_IMAGE = 1600
TOOL_ERROR = "Error: "
"""Begins the turn of a tool call that failed."""
ENDLESS = "{} may be stuck in a loop: again {}. Set max_tokens in agent_kwargs, or use another model."
# What tokenizers pack well: a word with the space before it and a stop after it, or an indent.
_WORD = re.compile(r" ?(?<![A-Za-z0-9])(?:[A-Za-z][a-z]{1,19}+|(?:a|I)(?= [a-z]{2}))(?![A-Za-z0-9])[.,:]?|  ++")
_OTHER_SCRIPT = re.compile(r" ?[\x80-\uffff]++")


@dataclass(frozen=True, slots=True)
class Function:
    """A function that the model may call."""

    name: str
    """What the model calls it by."""
    description: str
    """What the model is told that it does."""
    parameters: dict[str, Any]
    """A JSON schema. It holds `$ref` only where the schema is recursive."""


@dataclass(frozen=True, slots=True)
class Request:
    """What a model is asked, in one request."""

    messages: list[Turn]
    """The conversation so far, in OpenAI's form: a system turn, any examples, any earlier chat, the task, and then the
    `assistant` and `tool` turns of this attempt. Each request of an attempt begins with the whole of the one before."""
    functions: tuple[Function, ...]
    """The model must call one. The first delivers the result; any others are the user's tools."""
    role: str = "generator"
    """"generator", "evaluator", "answer" or "planner"."""
    temperature: float | None = None
    """None leaves it to the model."""
    max_tokens: int | None = None
    """A cap that a budget needs kept, reasoning included. It replaces the model's own."""
    sample: int = 0
    """Tells apart requests that are otherwise the same, and so should get different replies."""
    shared: int = 0
    """How many characters at the start of the task's turn are the same in all requests of the search."""
    _: KW_ONLY
    first_turn: int = -1
    """The place of the first turn after the system turn and the examples. By default there are no examples."""
    task_turn: int = -1
    """The place of the turn that sets the task. By default, the last before any tool is called."""
    tools: tuple[Function, ...] = ()
    """The user's tools in this conversation. They stay here on its last round, when `functions` no longer has them."""
    results: tuple[Function, ...] = ()
    """The result functions of all the search's roles, for a provider's prompt cache, which needs one fixed list. Empty
    if the search will send the task only once."""
    check: Callable[[Reply], object] | None = field(default=None, repr=False, compare=False)
    """For the wrappers around a model: raises `InvalidReplyError` if a reply will not do."""
    key: Any = field(default=None, repr=False, compare=False)
    """For the same: what a reply is stored under."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "tools", self.tools or self.functions[1:])
        if self.task_turn < 0:
            calling = (place for place, turn in enumerate(self.messages) if "tool_calls" in turn)
            object.__setattr__(self, "task_turn", next(calling, len(self.messages)) - 1)
            object.__setattr__(self, "first_turn", sum(turn["role"] == "system" for turn in self.messages[:1]))

    @property
    def prompt(self) -> str:
        """The conversation as one text, without the system turn and the examples."""
        chat, (task, *later) = self.messages[self.first_turn : self.task_turn], self.messages[self.task_turn :]
        parts = [*(f"[{turn['role']}] {text_of(turn['content'])}" for turn in chat), text_of(task["content"])]
        return "\n\n".join([*parts, *_transcript(later)])


@dataclass(frozen=True, slots=True)
class FunctionCall:
    """A call that the model made."""

    name: str
    """The function's name."""
    arguments: str
    """As the model wrote them: usually JSON, not yet checked. A dictionary is written out as JSON."""
    id: str = field(default="", compare=False)
    """The provider's name for the call, which its `tool` turn repeats. One is made up if there is none."""

    def __post_init__(self) -> None:
        if not isinstance(self.arguments, str):
            object.__setattr__(self, "arguments", json.dumps(self.arguments))


@dataclass(frozen=True, slots=True)
class Reply:
    """What a model gave for one request."""

    text: str = ""
    """What it wrote outside its calls. A call that is written here as text is read too."""
    calls: tuple[FunctionCall, ...] = ()
    """The functions that it called."""
    usage: Usage | None = None
    """None when the provider did not say; it is then estimated."""
    truncated: bool = False
    """Whether the output cap cut the reply off."""
    _: KW_ONLY
    thinking: Any = None
    """Any JSON value that the model needs back, such as signed thinking. Later requests have it unchanged, under
    `"thinking"` in this reply's turn."""
    cost_usd: float | None = None
    """What it cost, where that is not the model's `price` of `usage`."""
    earlier: tuple[Turn, ...] = ()
    """Set by the wrappers around a model: the replies that were refused before this one, and what was said of them."""

    @property
    def output(self) -> str:
        """All that the model wrote."""
        return "\n".join(filter(None, [self.text, *(call.arguments for call in self.calls)]))


class Price(NamedTuple):
    """Dollars per million tokens."""

    input: float
    """For input."""
    output: float
    """For output, reasoning included."""
    cached_input: float | None = None
    """For input that is read from the provider's cache. None bills it as other input."""

    def of(self, usage: Usage) -> float:
        """What this usage costs, in dollars."""
        cached = 0 if self.cached_input is None else min(usage.cached_tokens, usage.input_tokens)
        read = (usage.input_tokens - cached) * self.input + cached * (self.cached_input or 0)
        return (read + usage.output_tokens * self.output) / 1e6

    def worst(self, input_tokens: int) -> Price:
        """The highest rates at which a request of up to this much input can be billed. Budgets set these aside."""
        return self


class Model(ABC):
    """Subclass this and write `complete`. Retries, budgets and caching are added around it."""

    name: str = "custom"
    """How results, events and errors name it."""
    endpoint: str = ""
    """Where the model is served, free of credentials. Rate limits and cache entries are kept apart by it."""
    max_tokens: int | None = None
    """The model's own cap on output."""
    _cap_may_grow = False  # Whether `max_tokens` is no choice of the user's, so that a budget may raise it.
    min_tokens: int = 16
    """The lowest output cap that the model accepts."""
    timeout: float | None = 120.0
    """Seconds to wait for one reply."""

    @abstractmethod
    async def complete(self, request: Request) -> Reply:
        """Send exactly one request. Raise a `ModelError` if it fails.

        It may be called from several event loops and threads, and is cancelled when the search stops.
        """

    async def prepare(self) -> None:  # noqa: B027 - optional
        """Do any slow set-up. Awaited before each search's first request, outside `timeout`."""

    @property
    def price(self) -> Price | None:
        """None when it is unknown."""
        return None

    @property
    def options(self) -> dict[str, Any]:
        """Further settings that change the replies, as JSON values with no secret. Part of a cache key."""
        return {}

    def cached_prefix(self, request: Request) -> Hashable | None:
        """What the request would leave in a provider's prompt cache, if anything. Of those that would leave the same,
        the first goes alone, since the rest can read it only once it has been answered.
        """
        return None

    def count_tokens(self, request: Request) -> int:
        """The request's input tokens. This estimate errs high, so that budgets hold."""
        tokens = int(len(json.dumps([[f.name, f.description, f.parameters] for f in request.functions])) / 2.4)
        for message in request.messages:
            content = message["content"]
            images = 0 if isinstance(content, str) else sum(part["type"] != "text" for part in content)
            rest = [message[part] for part in ("tool_calls", "thinking") if part in message]
            tokens += 8 + most_tokens(text_of(content) + (json.dumps(rest) if rest else "")) + images * TOKENS_PER_IMAGE
        return tokens


@dataclass(frozen=True)
class ModelSpec:
    """A model's name, with what it does not share with the rest of the agent.

    Every model gets the agent's sampling settings, cap and timeout. The address, key, headers and other `llm_args` in
    `agent_kwargs` belong to the agent's own model. They are shared with models of the same provider and, with
    `llm_base_url`, with names that point to no provider. Other providers use the environment's address and key.
    """

    name: str
    """As litellm names it, or `local/...` for the embedded model."""
    _: KW_ONLY
    base_url: str | None = field(default=None, repr=False)  # It may hold a key.
    """Its own address, which is sent only this `api_key`. Azure, AWS, Databricks, Vertex AI and watsonx also use
    their credentials from the environment."""
    api_key: str | None = field(default=None, repr=False)
    """Its own key, which no other model is given."""
    price: tuple[float, float] | None = None
    """Dollars per million input tokens and per million output tokens."""
    tls: bool | str | os.PathLike[str] = True
    """True checks certificates, False does not, and a path names a CA bundle. A spec that sets any other field does
    not inherit the agent's `ssl_verify=False`."""
    system_prompt: str | None = None
    """In place of the agent's, for the role that this model plays."""


def text_of(content: str | list[dict[str, Any]]) -> str:
    """The text in a turn's content, without its images."""
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content or () if part.get("type") == "text")


def _transcript(turns: list[Turn]) -> Iterator[str]:
    """What followed the task, with each tool's result beside its call."""
    calls: dict[str, Any] = {}
    for turn in turns:
        text = text_of(turn["content"])
        if turn["role"] == "tool":
            call, said = calls[turn["tool_call_id"]], text.removeprefix(TOOL_ERROR)
            yield f"- {call['name']}({call['arguments']}) {'returned' if said == text else 'failed'}: {said}"
        elif text:
            yield f"You wrote: {text}" if turn["role"] == "assistant" else text
        if "tool_calls" in turn and not calls:
            yield "Your tool calls so far:"
        calls |= {call["id"]: call["function"] for call in turn.get("tool_calls", ())}


def estimate_tokens(text: str) -> int:
    """Three bytes a token: over the truth for English, and about right for code and Chinese."""
    return len(text.encode(errors="replace")) // 3 + 1


def most_tokens(text: str) -> int:
    """A count that errs high: 2.4 bytes a token in words, 2 in other scripts, and 1 in digits, signs and keys."""
    less_words = _WORD.sub("", text)
    whole, rest, dense = (
        len(part.encode(errors="replace")) for part in (text, less_words, _OTHER_SCRIPT.sub("", less_words))
    )
    return int((whole - rest) / 2.4 + (rest - dense) / 2 + dense) + 1
