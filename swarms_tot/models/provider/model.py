"""The `Model` for a name that litellm knows, or for any address that speaks OpenAI's API."""

import json
import re
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any

from swarms_tot import errors
from swarms_tot.models.base import ENDLESS, Model, Price, Reply, Request
from swarms_tot.models.provider import apis, caching, faults
from swarms_tot.models.provider.access import Access, Tuning, public_url, split
from swarms_tot.models.provider.exchange import Exchange, at
from swarms_tot.models.provider.prices import ListPrice, price_of, tier_in
from swarms_tot.models.provider.profiles import profile_of
from swarms_tot.models.provider.quirks import blamed, quirks_of
from swarms_tot.models.provider.replies import reply_from
from swarms_tot.models.provider.requests import is_shared, thinking_of, write
from swarms_tot.models.turns import files_in, refused_file
from swarms_tot.secrets import Secrets, is_secret_name
from swarms_tot.storage.store import digest
from swarms_tot.text import one_line
from swarms_tot.threads import in_thread

if TYPE_CHECKING:
    from swarms_tot.models.provider.target import Target

_LEAST_ANSWER, _USUAL_ANSWER = 256, 4096  # The tokens that a cap leaves beside a thinking budget.
_REASONING_TIMEOUT = 600.0
_REFUSAL = re.compile(r"(not |un|only )support|requires|support t(ool|he)|not enabled|not a chat", re.I)
_SPOILT_THINKING = re.compile(
    r"signature|decrypted|(thinking|reasoning).{0,40}(block|item|not permitted|is unsupported|is included)", re.I
)
_ABOUT_A_FILE = re.compile(r"\b(file|pdf|document|mime)", re.I)


class ProviderModel(Model):
    """A model behind an HTTP API."""

    def __init__(self, name: str, access: Access, tuning: Tuning, price: Price | None = None) -> None:
        self.name = name
        self._access, self._tuning, self._price = access, tuning, price
        self._provider, self._profile = split(name)[0] or "openai", profile_of(*split(name))
        url = access.url_for(self._provider) or ""
        self._secrets = Secrets([access.api_key])
        self._secrets.add_url(url)
        self._secrets.add_named([*access.headers.items(), *access.arguments.items()])
        self._secrets.add_named(access.arguments.get("extra_body", {}).items())
        self.endpoint = self._secrets.scrub_reply(public_url(url)) if url else ""
        self._quirks = quirks_of(name, self.endpoint)
        self._target: Target | None = None
        self._has_overflowed = False

        self.max_tokens = tuning.max_tokens
        thinking = thinking_of(tuning.sampling, self._profile)
        if self._profile.least_thinking and (budget := thinking.get("budget_tokens")):
            self.min_tokens = self._profile.least_thinking + _LEAST_ANSWER
            self.max_tokens = max(tuning.max_tokens or budget + _USUAL_ANSWER, self.min_tokens)
        if tuning.timeout or thinking or "reasoning_effort" in tuning.sampling or self._profile.thinks_unasked:
            self.timeout = tuning.timeout or _REASONING_TIMEOUT
        # Thinking that is adaptive keeps to no budget, so a cap that was worked out from one would cut it off.
        self._cap_may_grow = self._profile.reasoning == "adaptive" and not tuning.max_tokens
        self._cap = (None if self._cap_may_grow else self.max_tokens) or self._profile.default_cap

    def __repr__(self) -> str:
        return f"ProviderModel({self.name!r}, endpoint={self.endpoint!r})"

    @cached_property
    def price(self) -> Price | None:
        tier = tier_in(self._access.arguments, self._access.arguments.get("extra_body"))
        return price_of(self.name, self.endpoint, at(self._tuning.caching, "ttl") == "1h", tier, self._price)

    @cached_property
    def options(self) -> dict[str, Any]:
        chosen = {**self._tuning.sampling, **self._access.arguments, "max_tokens": self.max_tokens}
        return dict(self._public({key: value for key, value in chosen.items() if value is not None}))

    def cached_prefix(self, request: Request) -> Hashable | None:
        if not is_shared(request, self._profile, self._tuning):
            return None
        functions = [[one.name, one.parameters] for one in caching.functions_for(request, True)]
        return digest(self.options, functions, caching.shared_turns(request))

    def count_tokens(self, request: Request) -> int:
        functions = caching.functions_for(request, is_shared(request, self._profile, self._tuning))
        return super().count_tokens(replace(request, functions=functions)) + self._profile.hidden_tokens

    async def prepare(self) -> None:
        """What goes wrong here is raised by `complete`, where a fallback can take over."""
        with suppress(errors.TreeOfThoughtsError):
            await self._find_target()

    async def _find_target(self) -> "Target":
        if self._target:
            return self._target
        module = await in_thread(import_module, "swarms_tot.models.provider.target")
        await in_thread(lambda: self.price)  # The list takes a while to load.
        try:
            target: Target = await in_thread(module.Target, self.name, self._access)
        except errors.TreeOfThoughtsError as error:
            failure = type(error)(str(error))
        except Exception as error:
            reason = one_line(self._secrets.scrub_error(f"{type(error).__name__}: {error}"), 300)
            failure = errors.ModelError(f"{self.name} cannot be set up ({reason}). Check its settings.")
        else:
            self._target = target
            return target
        raise failure  # Out here it carries no frame that holds a key.

    async def complete(self, request: Request) -> Reply:
        target = await self._find_target()
        quirks, profile = self._quirks, target.profile
        if "files" in profile.lacks and (files := files_in(request.messages)):
            raise refused_file(self.name, files[0])
        if cap := request.max_tokens or self._cap or profile.default_cap:
            cap = quirks.highest_cap(cap, request, self.count_tokens)
        exchange = write(request, cap, profile, self._tuning, quirks)
        exchange.secrets = self._secrets.copy()
        try:
            await target.send(exchange)
        except apis.Unsendable as error:
            raise refused_file(self.name, error.args[0]) from None
        origin = [*quirks.origin, exchange.api]
        if exchange.failure or not (reply := reply_from(exchange, request, self._provider, origin)):
            raise self._error(exchange, request, cap)
        if exchange.api == "chat" and "tool_choice" in exchange.parts:
            quirks.calls_made |= bool(reply.calls)
            quirks.calls_ignored += not reply.calls and not reply.truncated
            if exchange.headers.get("server") == "llama.cpp":  # It reads a named choice as "auto".
                quirks.refused.add("a named tool_choice")
        tier = tier_in(exchange.body, at(exchange.body, "usage"))
        if tier and reply.usage and isinstance(self.price, ListPrice):
            return replace(reply, cost_usd=self.price.of(reply.usage, tier))
        return reply

    def _error(self, exchange: Exchange, request: Request, cap: int | None) -> errors.ModelError:
        where = self.endpoint or (exchange.url and "/".join(public_url(exchange.url).split("/")[:3]))
        error = faults.error_for(exchange, f"{self.name} at {where}" if where else self.name, self._provider)
        if exchange.overflowed and self._has_overflowed:  # Once may be chance.
            error = errors.ModelError(ENDLESS.format(self.name, exchange.body))
            error.maybe_billed = True
        self._has_overflowed |= exchange.overflowed
        if exchange.failure or error.usage:
            return error
        # Without the model's name, which may hold a word such as "tool".
        said = re.sub(rf"(?<!\w){re.escape(self.name.rpartition('/')[2])}(?!\w)", "", faults.complaint_of(exchange))
        status, kind, adapted = faults.status_of(exchange), type(error), None
        if kind is errors.ContextWindowError:
            adapted = self._quirks.learn_window(said, request, cap, self.count_tokens)
        elif status == 403 and "prompt caching" in said and "cache_control" in exchange.parts:  # Bedrock's way.
            adapted = self._quirks.refuse("cache_control")
        elif (kind is errors.ModelError and status >= 400) or (
            kind in (errors.ModelNotFoundError, errors.TransientError)
            and status in (200, 400, 404, 500, 501)
            and _REFUSAL.search(said)
        ):
            if _ABOUT_A_FILE.search(said) and (files := files_in(request.messages)):
                return refused_file(self.name, files[0], one_line(said, 200))
            adapted = self._adapt(said, exchange, request, cap)
        if "the Responses API" in exchange.parts and status in (404, 405, 501) and "model" not in said.lower():
            adapted = adapted or self._quirks.refuse("the Responses API")  # A gateway may serve it by chat alone.
        return errors.UnsupportedError(adapted) if adapted else error

    def _adapt(self, said: str, exchange: Exchange, request: Request, cap: int | None) -> str | None:
        """What is wrong with one conversation's thinking, or with one tool, is not held against any other."""
        quirks, tools = self._quirks, request.tools
        if "earlier thinking" in exchange.parts and _SPOILT_THINKING.search(said):
            quirks.spoilt |= {digest(turn["thinking"]) for turn in request.messages if "thinking" in turn}
            return f"{self.name} does not take its earlier thinking back, so that is left out."
        suspects = blamed(said, exchange.functions, tools) if "tools" in exchange.parts else []
        if strict := [one for one in suspects if one.name not in exchange.loose]:
            return quirks.loosen(strict)
        if len(suspects) == 1 and suspects[0] in tools:
            raise errors.ModelError(
                f"{self.name} refuses the tool {suspects[0].name} ({one_line(said, 300)}). Change it, or leave it out."
            )
        return quirks.learn(said, exchange, cap, tools)

    def _public(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {str(key): self._public(part) for key, part in value.items() if not is_secret_name(key)}
        return json.loads(self._secrets.scrub_reply(json.dumps(value, default=lambda v: type(v).__name__)))
