"""Calls `litellm.acompletion` with a client of ours, which sends one request and records what comes of it.

litellm is told neither the address nor the key: our client puts both in. So if some version of litellm takes
a route that goes around our client, it has nowhere to go and nothing to give away. The exception is AWS,
whose requests litellm must sign.
"""

import json
import logging
from collections.abc import Awaitable, Callable, Mapping
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

import httpx
import litellm
import openai

from swarms_tot import errors
from swarms_tot.models.provider import wire
from swarms_tot.models.provider.access import Access
from swarms_tot.models.provider.exchange import Exchange
from swarms_tot.models.provider.target import Target
from swarms_tot.models.provider.writing import as_responses
from swarms_tot.secrets import Secrets, is_secret_name
from swarms_tot.threads import in_thread

T = TypeVar("T")

_NOWHERE, _STAND_IN = "swarms-tot://provider/v1", "held-by-swarms-tot"
_PATHS = ("/chat/completions", "/messages", ":generateContent", "/converse", "/invocations")
# Of a model that it does not know, litellm drops settings and later prints complaints. The server never sees these.
_ALIASES = {"openai": "openai/openai/{}", "gemini": "gemini/gemini-2.5-flash"}
# Each call is one request, whatever the host program has set for the process. The empty list also keeps us off
# litellm's logging queue, which serves only the first event loop that uses it.
_ONCE = {"num_retries": 0, "max_retries": 0, "fallbacks": [], "cache": {"no-cache": True, "no-store": True}}

_current: ContextVar[Exchange | None] = ContextVar("exchange", default=None)
_under_way: set[Exchange] = set()
_OURS: Any = object()

for _name in ("LiteLLM", "openai._base_client", "botocore.auth"):  # These print, or at debug level show headers.
    logging.getLogger(_name).addFilter(lambda record: _current.get() is None)


async def _quietly(exchange: Exchange, work: Callable[..., Awaitable[T]], /, *args: Any, **named: Any) -> T:
    """litellm prints a banner with each error, and has only a global switch for it. For the shared loop only."""
    _current.set(exchange)
    _under_way.add(exchange)
    litellm.suppress_debug_info = litellm.suppress_debug_info or _OURS
    try:
        return await work(*args, **named)
    finally:
        _under_way.discard(exchange)
        if not _under_way and litellm.suppress_debug_info is _OURS:
            litellm.suppress_debug_info = False


def _drop_stray_callback() -> None:
    """litellm's first Gemini request leaves this in the process, and every later call would then print a warning."""
    if litellm.cache is None and "cache" in litellm.success_callback:
        litellm.success_callback.remove("cache")


async def connect(name: str, access: Access, secrets: Secrets) -> "Bridge":
    return await wire.in_background(_quietly(Exchange(), in_thread, Bridge, name, access, secrets))


class Bridge(httpx.AsyncBaseTransport):
    """The way to one model, and the transport of the client that litellm is given."""

    def __init__(self, name: str, access: Access, secrets: Secrets) -> None:
        self._target = target = Target(name, access)
        self.profile, self._access, self._secrets = target.profile, access, secrets
        self._destination = cache(wire.destination)
        self._may_add_a_callback = self.profile.protocol == "gemini" and "cache" not in litellm.success_callback
        secrets.add(target.key)
        secrets.add_url(target.url)
        http: Any = httpx.AsyncClient(transport=self, trust_env=False)
        self._client: Any = openai.AsyncOpenAI(base_url=_NOWHERE, api_key=_STAND_IN, http_client=http, max_retries=0)
        if self.profile.protocol != "openai":
            self._client = litellm.AsyncHTTPHandler()
            self._client.client = http

    async def send(self, exchange: Exchange) -> None:
        exchange.secrets, exchange.url = self._secrets.copy(), self._target.url
        await wire.in_background(self._send(exchange))

    async def _send(self, exchange: Exchange) -> None:
        if litellm.model_fallbacks is not None:
            why = "litellm.model_fallbacks would send calls that no budget counts; use fallback_models instead"
            return exchange.fail(errors.ModelError, why)
        if "the Responses API" in exchange.parts:
            # litellm would take this over a connection of its own, and lose the count of an incomplete reply.
            chat = {**self._target.arguments, **exchange.asked, "model": self._target.model}
            exchange.url, body = as_responses(exchange.url, {**chat.pop("extra_body", {}), **chat})
            return await self._post(exchange, {"content-type": "application/json", **(litellm.headers or {})}, body)
        try:
            response = await _quietly(exchange, litellm.acompletion, **self._arguments(exchange.asked), **_ONCE)
            why = "it went around our client"
            if isinstance(exchange.body, dict) and "choices" not in exchange.body:
                exchange.translated = response.model_dump(warnings=False)
        except Exception as error:  # What the server said is in the exchange, as it was said.
            why = str(getattr(error, "message", error)).partition("\nTraceback")[0] or type(error).__name__
        if not (exchange.status or exchange.failure):
            kind = errors.AuthenticationError if "credentials" in why else errors.ModelError
            exchange.fail(kind, f"litellm wrote no request that we can vouch for: {why}")
        return None

    def _arguments(self, asked: Mapping[str, Any]) -> dict[str, Any]:
        target, protocol = self._target, self.profile.protocol
        arguments = target.arguments | {"client": self._client, "drop_params": True}
        arguments |= {"model": f"{protocol}/{target.model}", "api_base": _NOWHERE, "api_key": _STAND_IN}
        listed = litellm.model_cost.get(arguments["model"]) or litellm.model_cost.get(target.model, {})
        if protocol in _ALIASES and listed.get("mode") != "chat":  # A name listed for another API would be sent there.
            arguments["model"] = _ALIASES[protocol].format(target.model + "-by-chat" * bool(listed))
        if protocol == "openai":  # litellm would drop or reroute settings by the model's name. `_as_asked` adds them.
            return arguments | {"messages": json.loads(json.dumps(asked["messages"]))}
        if self.profile.is_signed:
            arguments |= {"api_base": target.url or None, "api_key": target.key}
            arguments |= {"extra_headers": dict(self._access.headers)}
        # litellm drops these for a model that it does not know, unless told otherwise.
        allowed = [part for part in ("tools", "tool_choice", "thinking") if part in asked]
        return {**arguments, **asked, "allowed_openai_params": allowed}

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        """Sends litellm's request, if it is the one expected and the first."""
        if self._may_add_a_callback:
            self._may_add_a_callback = False
            _drop_stray_callback()
        exchange = _current.get()
        if exchange and not (exchange.status or exchange.failure) and request.url.path.endswith(_PATHS):
            headers = {name: value for name, value in request.headers.items() if _STAND_IN not in value}
            body = await request.aread()
            if not self.profile.is_signed:
                await self._post(exchange, headers, self._as_asked(json.loads(body), exchange.asked))
            elif leaked := next(filter(is_secret_name, json.loads(body)), None):
                exchange.fail(errors.ModelError, f"litellm would put {leaked} in the body; set it in the environment")
            else:
                exchange.url = str(request.url)
                await wire.post(exchange, headers, body, self._access.tls, self._destination(exchange.url))
        if not exchange or not exchange.status or exchange.failure:
            raise httpx.TransportError(f"no reply to {request.url.path}")
        # A server may echo the key, and litellm shows what it reads to callbacks.
        text = exchange.secrets.scrub_reply(exchange.text)
        return httpx.Response(exchange.status, text=text, headers={"content-type": "application/json"})

    def _as_asked(self, body: dict[str, Any], asked: Mapping[str, Any]) -> dict[str, Any]:
        """litellm's body, with the settings that it chooses by its own lists as we asked for them."""
        if self.profile.protocol == "openai":
            return {**body, **asked, "model": self._target.model}
        if self.profile.protocol == "anthropic":
            body |= {key: asked[key] for key in ("thinking", "output_config", "temperature", "top_p") if key in asked}
            if self._target.token:  # Vertex AI has the model in its address.
                del body["model"]
                body["anthropic_version"] = "vertex-2023-10-16"
        return body

    async def _post(self, exchange: Exchange, headers: dict[str, str], body: dict[str, Any]) -> None:
        token, key = self._target.token, self._target.key or ""
        try:
            name, key = ("authorization", await in_thread(token)) if token else (self.profile.key_header, key)
        except Exception as error:
            return exchange.fail(errors.AuthenticationError, f"no token could be had: {error}")
        headers[name] = f"Bearer {key}" if name == "authorization" else key
        headers |= {name.lower(): value for name, value in self._access.headers.items()}
        to = self._destination(exchange.url)
        return await wire.post(exchange, headers, json.dumps(body).encode(), self._access.tls, to)
