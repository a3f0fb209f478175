"""The `Model` for anything that litellm can reach."""

import json
import re
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any

from swarms_tot import errors
from swarms_tot.models.base import Model, Price, Reply, Request
from swarms_tot.models.provider import faults
from swarms_tot.models.provider.access import Access, Tuning, public_url, split
from swarms_tot.models.provider.exchange import Exchange
from swarms_tot.models.provider.prices import price_of
from swarms_tot.models.provider.profiles import profile_of
from swarms_tot.models.provider.quirks import quirks_of
from swarms_tot.models.provider.replies import reply_from
from swarms_tot.models.provider.writing import thinking_of, write
from swarms_tot.secrets import Secrets, is_secret_name
from swarms_tot.text import one_line
from swarms_tot.threads import in_thread

if TYPE_CHECKING:
    from swarms_tot.models.provider.bridge import Bridge

_LEAST_ANSWER, _USUAL_ANSWER = 256, 4096  # The tokens that a cap leaves beside a thinking budget.
_REASONING_TIMEOUT = 600.0
_REFUSAL = re.compile(r"(not |un|only )support|requires|support t(ool|he)|not enabled|not a chat", re.I)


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
        self._bridge: Bridge | None = None
        self._setup_error: tuple[type[errors.TreeOfThoughtsError], str] | None = None

        self.max_tokens = tuning.max_tokens
        thinking = thinking_of(tuning.sampling, self._profile)
        if self._profile.least_thinking and (budget := thinking.get("budget_tokens")):
            self.min_tokens = self._profile.least_thinking + _LEAST_ANSWER
            self.max_tokens = max(tuning.max_tokens or budget + _USUAL_ANSWER, self.min_tokens)
        if tuning.timeout or thinking or "reasoning_effort" in tuning.sampling:
            self.timeout = tuning.timeout or _REASONING_TIMEOUT

    def __repr__(self) -> str:
        return f"ProviderModel({self.name!r}, endpoint={self.endpoint!r})"

    @cached_property
    def price(self) -> Price | None:
        return self._price or price_of(self.name, self.endpoint, (self._tuning.caching or {}).get("ttl") == "1h")

    @cached_property
    def options(self) -> dict[str, Any]:
        chosen = {**self._tuning.sampling, **self._access.arguments, "max_tokens": self.max_tokens}
        return dict(self._public({key: value for key, value in chosen.items() if value is not None}))

    def count_tokens(self, request: Request) -> int:
        return super().count_tokens(request) + self._profile.hidden_tokens

    async def prepare(self) -> None:
        """What goes wrong here is raised by `complete`, where a fallback can take over."""
        if self._bridge:
            return
        module = await in_thread(import_module, "swarms_tot.models.provider.bridge")
        await in_thread(lambda: self.price)  # The list takes a while to load.
        try:
            self._bridge = await module.connect(self.name, self._access, self._secrets)
        except errors.TreeOfThoughtsError as error:
            self._setup_error = type(error), str(error)
        except Exception as error:
            reason = one_line(self._secrets.scrub_error(f"{type(error).__name__}: {error}"), 300)
            self._setup_error = errors.ModelError, f"{self.name} cannot be set up ({reason}). Check its settings."

    async def complete(self, request: Request) -> Reply:
        await self.prepare()
        if self._bridge is None:
            assert self._setup_error
            raise self._setup_error[0](self._setup_error[1])
        quirks = self._quirks
        if cap := request.max_tokens or self.max_tokens:
            cap = quirks.highest_cap(cap, request, self.count_tokens)
        exchange = write(request, cap, self._bridge.profile, self._tuning, quirks)
        await self._bridge.send(exchange)
        if exchange.failure or not (reply := reply_from(exchange, request, self._provider)):
            raise self._error(exchange, request, cap)
        if "tools" in exchange.parts:
            quirks.calls_made |= bool(reply.calls)
            quirks.calls_ignored += not reply.calls and not reply.truncated
            if exchange.headers.get("server") == "llama.cpp":  # It reads a named choice as "auto".
                quirks.refused.add("a named tool_choice")
        return reply

    def _error(self, exchange: Exchange, request: Request, cap: int | None) -> errors.ModelError:
        where = self.endpoint or (exchange.url and "/".join(public_url(exchange.url).split("/")[:3]))
        error = faults.error_for(exchange, f"{self.name} at {where}" if where else self.name, self._provider)
        if exchange.failure or error.usage:
            return error
        # Without the model's name, which may hold a word such as "tool".
        said = re.sub(rf"(?<!\w){re.escape(self.name.rpartition('/')[2])}(?!\w)", "", faults.complaint_of(exchange))
        status, kind, adapted = faults.status_of(exchange), type(error), None
        if kind is errors.ContextWindowError:
            adapted = self._quirks.learn_window(said, request, cap, self.count_tokens)
        elif (kind is errors.ModelError and status >= 400) or (
            kind in (errors.ModelNotFoundError, errors.TransientError)
            and status in (200, 400, 404, 500, 501)
            and _REFUSAL.search(said)
        ):
            adapted = self._quirks.learn(said, exchange.parts, cap)
        if "the Responses API" in exchange.parts and status in (404, 405, 501) and "model" not in said.lower():
            adapted = self._quirks.refuse("the Responses API")  # A gateway may serve any model by chat alone.
        return errors.UnsupportedError(adapted) if adapted else error

    def _public(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {str(key): self._public(part) for key, part in value.items() if not is_secret_name(key)}
        return json.loads(self._secrets.scrub_reply(json.dumps(value, default=lambda v: type(v).__name__)))
