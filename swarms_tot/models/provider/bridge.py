"""Calls `litellm.acompletion` with a client of ours, which sends one request and records what comes of it.

litellm is told neither the address nor the key: our client puts both in. So if some version of litellm takes
a route that goes around our client, it has nowhere to go and nothing to give away. The exception is Bedrock,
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
from litellm import AsyncHTTPHandler

from swarms_tot import errors
from swarms_tot.models.provider import responses, wire
from swarms_tot.models.provider.setup import Access, Exchange
from swarms_tot.models.provider.target import locate
from swarms_tot.models.provider.writing import Draft
from swarms_tot.models.secrets import Secrets
from swarms_tot.threads import in_thread

T = TypeVar("T")

_NOWHERE = "swarms-tot://provider/v1"
_STAND_IN = "held-by-swarms-tot"
_PATHS = {"openai": "/chat/completions", "anthropic": "/messages", "gemini": ":generateContent", "bedrock": "/converse"}
# Of a model that it does not know, litellm drops settings and later prints complaints. The server never sees these.
_ALIASES = {"openai": "openai/openai/{}", "gemini": "gemini/gemini-2.5-flash"}
_AS_ASKED = ("thinking", "output_config", "temperature", "top_p")
# Each call is one request, whatever the host program has set for the process. The empty list also keeps us off
# litellm's logging queue, which serves only the first event loop that uses it.
_ONCE = {"num_retries": 0, "max_retries": 0, "fallbacks": [], "cache": {"no-cache": True, "no-store": True}}

_current: ContextVar[Exchange | None] = ContextVar("exchange", default=None)
_quiet: set[Exchange] = set()
_OURS: Any = object()

# These print to the terminal, or at debug level show headers.
for _name in ("LiteLLM", "openai._base_client", "botocore.auth"):
    logging.getLogger(_name).addFilter(lambda record: _current.get() is None)


async def _quietly(exchange: Exchange, work: Callable[..., Awaitable[T]], /, *args: Any, **named: Any) -> T:
    """litellm prints a banner with each error, and has only a global switch for it. For the shared loop only."""
    _current.set(exchange)
    _quiet.add(exchange)
    litellm.suppress_debug_info = litellm.suppress_debug_info or _OURS
    try:
        return await work(*args, **named)
    finally:
        _quiet.discard(exchange)
        if not _quiet and litellm.suppress_debug_info is _OURS:
            litellm.suppress_debug_info = False


async def connect(name: str, access: Access, secrets: Secrets) -> "Bridge":
    return await wire.in_background(_quietly(Exchange(secrets), in_thread, Bridge, name, access, secrets))


class Bridge(httpx.AsyncBaseTransport):
    """The way to one model, and the transport of the client that litellm is given."""

    def __init__(self, name: str, access: Access, secrets: Secrets) -> None:
        self.target = target = locate(name, access)
        self._access, self._secrets, self._route_to = access, secrets, cache(wire.route_to)
        secrets.add(target.key)
        secrets.add_url(target.url or "")
        http: Any = httpx.AsyncClient(transport=self, trust_env=False)
        self._client: Any = openai.AsyncOpenAI(base_url=_NOWHERE, api_key=_STAND_IN, http_client=http, max_retries=0)
        if target.profile.protocol != "openai":
            self._client = AsyncHTTPHandler()
            self._client.client = http

    async def send(self, draft: Draft) -> Exchange:
        exchange = Exchange(self._secrets.copy(), self.target.url or "", draft.parameters)
        await wire.in_background(self._send(draft, exchange))
        return exchange

    async def _send(self, draft: Draft, exchange: Exchange) -> None:
        if litellm.model_fallbacks is not None:
            why = "litellm.model_fallbacks would send calls that no budget counts; use fallback_models instead"
            return exchange.fail(errors.ModelError, why)
        if "the Responses API" in draft.parts or not self.target.is_chat:
            # litellm would take these over a connection of its own, and lose the count of an incomplete reply.
            body = {**self.target.arguments, **draft.parameters, "model": self.target.model}
            body = {**body.pop("extra_body", {}), **body}
            if "the Responses API" in draft.parts:
                exchange.url, body = responses.url_for(exchange.url), responses.request_for(body)
            headers = {"content-type": "application/json", **(litellm.headers or {})}
            return await self._post(exchange, headers, json.dumps(body).encode())
        try:
            response = await _quietly(exchange, litellm.acompletion, **self._arguments(draft), **_ONCE)
            why = "it went around our client"
            if isinstance(exchange.body, dict) and "choices" not in exchange.body:
                exchange.translated = response.model_dump(warnings=False)
        except Exception as error:  # What the server said is in the exchange, as it was said.
            why = str(getattr(error, "message", error)).partition("\nTraceback")[0] or type(error).__name__
        if not (exchange.status or exchange.failure):
            kind = errors.AuthenticationError if "credentials" in why else errors.ModelError
            exchange.fail(kind, f"litellm wrote no request that we can vouch for: {why}")
        return None

    def _arguments(self, draft: Draft) -> dict[str, Any]:
        target, protocol = self.target, self.target.profile.protocol
        arguments: dict[str, Any] = target.arguments | {"client": self._client, "drop_params": True}
        arguments |= {"model": f"{protocol}/{target.model}", "api_base": _NOWHERE, "api_key": _STAND_IN}
        if protocol in _ALIASES and not {target.model, arguments["model"]} & litellm.model_cost.keys():
            arguments["model"] = _ALIASES[protocol].format(target.model)
        if protocol == "openai":  # litellm would drop or reroute settings by the model's name. `_mended` adds them.
            return arguments | {"messages": json.loads(json.dumps(draft.parameters["messages"]))}
        if protocol == "bedrock":
            arguments |= {"model": f"bedrock/converse/{target.model}", "api_base": target.url, "api_key": target.key}
            arguments |= {"extra_headers": dict(self._access.headers)}
        # litellm drops these for a model that it does not know, unless told otherwise.
        allowed = [part for part in ("tools", "tool_choice", "thinking") if part in draft.parameters]
        return arguments | draft.parameters | {"allowed_openai_params": allowed}

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        """Sends litellm's request, if it is the one expected and the first."""
        exchange, protocol = _current.get(), self.target.profile.protocol
        if exchange and not (exchange.status or exchange.failure) and request.url.path.endswith(_PATHS[protocol]):
            headers = {name: value for name, value in request.headers.items() if _STAND_IN not in value}
            exchange.url = str(request.url) if protocol == "bedrock" else exchange.url
            await self._post(exchange, headers, self._mended(await request.aread(), exchange.asked))
        if not exchange or not exchange.status or exchange.failure:
            raise httpx.TransportError(f"no reply to {request.url.path}")
        # A server may echo the key, and litellm shows what it reads to callbacks.
        text = exchange.secrets.scrub_reply(exchange.text)
        return httpx.Response(exchange.status, text=text, headers={"content-type": "application/json"})

    def _mended(self, body: bytes, asked: Mapping[str, Any]) -> bytes:
        """litellm's body, with the settings that it chooses by its own lists as we asked for them."""
        if self.target.profile.protocol == "openai":
            return json.dumps({**json.loads(body), **asked, "model": self.target.model}).encode()
        if self.target.profile.protocol != "anthropic":
            return body
        fields = json.loads(body) | {key: asked[key] for key in _AS_ASKED if key in asked}
        if self.target.token:  # Vertex AI has the model in its address.
            del fields["model"]
            fields["anthropic_version"] = "vertex-2023-10-16"
        return json.dumps(fields).encode()

    async def _post(self, exchange: Exchange, headers: dict[str, str], body: bytes) -> None:
        target, name = self.target, self.target.profile.key_header
        if target.token:
            try:
                headers["authorization"] = f"Bearer {await in_thread(target.token)}"
            except Exception as error:
                return exchange.fail(errors.AuthenticationError, f"no token could be had: {error}")
        elif target.profile.protocol != "bedrock":
            headers[name] = f"Bearer {target.key}" if name == "authorization" else target.key or ""
        headers |= {name.lower(): value for name, value in self._access.headers.items()}
        return await wire.post(exchange, headers, body, self._access.tls, self._route_to(exchange.url))
