"""What a server has refused, learned from its errors and kept for the life of the process."""

import re
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache

from loguru import logger

from swarms_tot.models.base import Function, Request
from swarms_tot.models.provider.exchange import Exchange
from swarms_tot.storage.store import digest

Counting = Callable[[Request], int]

_LEFT_OUT, _ANOTHER_WAY = "it is left out", "the schema is sent another way"
_MOVED, _RESPONSES = "its text goes in the first user turn", "the Responses API is used"
_PLAINLY_NAMED = "temperature top_p seed presence_penalty frequency_penalty prompt_cache_key prompt_cache_retention"
_FILLED = "a blank is sent in its place"
_OUT_OF_ORDER = r"alternate|successive|consecutive|after role|(first|start with).{0,30}user|system.{0,40}(beginn|first)"
_WANTS_A_WORD = r"none.{1,20}required|required.{1,20}none|must be (a )?string"
# For each part of a request, the words by which servers name it, and what is done once it is refused. The first that
# is named is blamed, so the parts that are cheapest to give up, or that are the real cause, come first.
_PARTS = {
    "prompt_cache_options": (r"prompt_cache_(options|breakpoint)", _LEFT_OUT),
    "include": (r"\binclude\b|encrypted content is not supported", _LEFT_OUT),
    "a turn with no reasoning": (r"missing.{0,40}reasoning_content|reasoning_content.{0,60}(passed|missing)", _FILLED),
    "irregular turns": (_OUT_OF_ORDER, "turns of one role are joined"),
    "chat": (r"/responses|responses api|not a chat model|operation (is unsupported|does not work)", _RESPONSES),
    "a thinking budget": (r"thinking.type.enabled|adaptive", "its thinking is adaptive"),
    "a named tool_choice": (rf"(?s)^(?=.*tool.?choice).*({_WANTS_A_WORD})", "any call is required instead"),
    "tool_choice": (r"tool.?choice|forced? (tool|function)", _ANOTHER_WAY),
    "response_format": (r"response.?(format|schema|mime)|json.?(schema|mode)|structured|guided|grammar", _ANOTHER_WAY),
    "parallel_tool_calls": (r"parallel.tool.calls", _LEFT_OUT),
    "tool turns": (r"role.{0,40}\btool\b|\btool.{0,3} role|only user.{0,30}roles|alternate", "they are sent as text"),
    "tools": (r"\btools?\b|function.?(call|declaration)|\bfunctions?\b", _ANOTHER_WAY),
    "output_config": (r"output.?config|effort", _LEFT_OUT),
    "max_tokens": (r"max_tokens", "max_completion_tokens is sent instead"),
    "max_completion_tokens": (r"max_completion_tokens", "max_tokens is sent instead"),
    **{part: (part.replace("_", ".?"), _LEFT_OUT) for part in _PLAINLY_NAMED.split()},
    "stop": (r"\bstop(.?sequences)?\b", _LEFT_OUT),
    **dict.fromkeys(("reasoning_effort", "reasoning", "thinking"), (r"reasoning|thinking", _LEFT_OUT)),
    "cache_control": (r"cache.?(control|point)|prompt caching|content.{0,30}string", _LEFT_OUT),
    "system": (r"system.{0,12}(role|message|prompt)|role.{0,40}system|(system|developer).instruct|alternate", _MOVED),
    "the Responses API": (r"(unknown|invalid|no such) (url|route|path|endpoint)", "the chat API is used"),
}
_BAD_SCHEMA = re.compile(r"schema|\$ref|\$defs|recursi|\.parameters\b|\bproperties\b")
_TOOL_NUMBER = re.compile(r"(?:tools|declarations)(?:\W{1,4})(\d+)(?!.{0,12}declarations)")
_LEAST_ROOM = 256
_CAP_NAMES = ("max_tokens", "max_completion_tokens")
_BY_VALUE = ("temperature", "top_p", "presence_penalty", "frequency_penalty", "reasoning_effort", "output_config")
_TOO_HIGH = re.compile(r"too large|at most|less than|maximum|range|exceed|<=|must be between|larger than")
_WINDOW = re.compile(r"(?:context \w+ (?:is only|is|of) |must be <= |_len=\D*|limit: [\d +]+> )(\d{3,8})")


class Quirks:
    """Facts are only ever added, so calls that are refused together learn the same fact once."""

    def __init__(self, name: str, endpoint: str) -> None:
        self.name, self.origin, self.calls_made, self.calls_ignored = name, (name, endpoint), False, 0
        self.loose: set[str] = set()  # The digests of schemas that it refuses,
        self.values: set[str] = set()  # of settings with a value that it refuses,
        self.spoilt: set[str] = set()  # and of thinking that it will not take back.
        self.toolless: set[tuple[str, ...]] = set()  # The sets of the user's tools, by name, that it will not take.
        self.refused: set[str] = set()
        self.ceiling: int | None = None  # The highest output cap that the server takes.
        self.window: int | None = None  # If the server wants the prompt and the whole cap to fit in it.
        self.caps: dict[int, int] = {}  # By length, for prompts that took more of the window than they seemed to.
        self._warned: dict[str, object] = {}

    @property
    def ignores_tools(self) -> bool:
        """Some servers drop `tools` without a word, so that the model never sees the schema."""
        return not self.calls_made and self.calls_ignored >= 2

    def takes(self, part: str, value: object) -> bool:
        return part not in self.refused and digest(part, value) not in self.values

    def refuse(self, part: str) -> str:
        self.refused.add(part)
        return self.warn_of(part)

    def warn_of(self, part: str) -> str:
        return self._warn(f"{self.name} does not take {part}, so {_PARTS[part][1]}.")

    def _warn(self, message: str) -> str:
        if self._warned.setdefault(message, mine := object()) is mine:
            logger.warning(message)
        return message

    def highest_cap(self, cap: int, request: Request, count: Counting) -> int:
        if self.window:
            read = count(request)  # It errs high, by up to twice, which matters when little room seems left.
            room = max(self.window - read, (self.window - read // 2) // 2)
            cap = min(cap, max(min(room, self.caps.get(len(request.prompt), room)), _LEAST_ROOM))
        return min(cap, self.ceiling or cap)

    def learn_window(self, complaint: str, request: Request, cap: int | None, count: Counting) -> str | None:
        """Adapt if the cap is named among what does not fit. The server's count of the prompt may be only a bound."""
        window = _WINDOW.search(complaint)
        if not (cap and window and cap > _LEAST_ROOM):
            return None
        if not re.search(rf"\b{cap}\b", complaint[: window.start(1)] + complaint[window.end(1) :]):
            return None
        self.window = int(window[1])
        if self.highest_cap(cap, request, count) == cap:
            self.caps[len(request.prompt)] = cap // 4
        return self._warn(f"{self.name} has a window of {window[1]} tokens, so the cap is lowered to fit.")

    def loosen(self, functions: Collection[Function]) -> str:
        self.loose |= {digest(function.parameters) for function in functions}
        names = ", ".join(function.name for function in functions)
        return self._warn(f"{self.name} does not take the schema of {names}, so it goes in the description.")

    def learn(self, complaint: str, sent: Exchange, cap: int | None, tools: Sequence[Function]) -> str | None:
        """Adapt to a refusal of this request, and say how. None if no part of it is to blame.

        A refusal of tools is held only against the user's `tools`, if any are given.
        """
        said = complaint.lower()
        if cap and re.search(r"max.?(completion.|output.|new.)?tokens", said) and _TOO_HIGH.search(said):
            limits = [int(number) for number in re.findall(r"(?<![\w.-])\d{3,7}\b", said) if int(number) < cap]
            if not limits:
                return None
            self.ceiling = min(max(limits) - ("exclusive" in said), self.ceiling or cap)
            return self._warn(f"{self.name} writes at most {self.ceiling} tokens, so the cap is lowered.")
        part = next((part for part in _PARTS if part in sent.parts and re.search(_PARTS[part][0], said)), None)
        if part in _BY_VALUE:  # Another search, or another client of the server, may ask for one that it takes.
            self.values.add(digest(part, sent.asked[part]))
            return self._warn(f"{self.name} does not take {part}={sent.asked[part]}, so {_LEFT_OUT}.")
        if part in _CAP_NAMES and any(name in self.refused for name in _CAP_NAMES if name != part):
            return None  # A budget depends on the cap, so it is never left out.
        if part == "tools" and tools:
            self.toolless.add(names := tuple(one.name for one in tools))
            return self._warn(f"{self.name} does not take the tools {', '.join(names)}, so they go as text.")
        return self.refuse(part) if part else None


def blamed(complaint: str, functions: Sequence[Function], tools: Sequence[Function]) -> list[Function]:
    """The functions that a refusal is about. `tools` are the user's, and are suspected first."""
    if re.search(r"tool.?choice|response.?format", complaint, re.I):
        return []
    numbers = [int(number) for number in _TOOL_NUMBER.findall(complaint)]
    named = [one for at, one in enumerate(functions) if at in numbers or re.search(_quoted(one.name), complaint)]
    if _BAD_SCHEMA.search(complaint.lower()):
        return named or [*(tools or functions)]
    return [one for one in named if one in tools]


def _quoted(name: str) -> str:
    """A tool may be called `type` or `model`, so a bare word is not taken for it."""
    return rf"(function|tool|name)\W{{1,4}}{re.escape(name)}(?![\w-])"


@lru_cache(maxsize=1024)
def quirks_of(name: str, endpoint: str) -> Quirks:
    return Quirks(name, endpoint)
