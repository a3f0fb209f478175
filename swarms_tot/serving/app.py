"""Who may ask, how many at once, and the life of a request."""

import asyncio
import hmac
import ipaddress
import json
import socket
import traceback
from collections.abc import AsyncIterator, Mapping
from weakref import WeakSet

import uvicorn
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from swarms_tot.engine import Settings
from swarms_tot.errors import ContextWindowError, ModelError, SettingsError, TreeOfThoughtsError
from swarms_tot.models.connections import keep_alive
from swarms_tot.serving.chat import Chat, Json, Refusal, read_chat
from swarms_tot.tree.shared import BudgetLoan, SharedBudget

MAX_BODY_BYTES = 16 * 2**20
MAX_WAITING = 256
UPLOAD_SECONDS = 60
BEAT_SECONDS = 1.0


def is_loopback(host: str) -> bool:
    """By its spelling alone: what a name resolves to is up to whoever owns it."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Endpoint:
    """An ASGI application. `offered` holds the settings that a request's `model` may name."""

    def __init__(
        self, offered: Mapping[str, Settings], key: str | None, max_searches: int, total: SharedBudget | None = None
    ) -> None:
        self._offered, self._key, self._total = offered, key, total
        self._places, self._room = asyncio.Semaphore(max_searches), max_searches + MAX_WAITING
        self._searches = WeakSet[asyncio.Task[Json]]()
        self._is_local = True

    async def serve(self, listener: socket.socket) -> None:
        self._is_local = is_loopback(listener.getsockname()[0])
        config = uvicorn.Config(
            self, lifespan="off", ws="none", log_level="warning", proxy_headers=False, timeout_graceful_shutdown=1
        )
        searches = self._searches

        class Stopping(uvicorn.Server):
            async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
                for search in searches:  # So that each client is told.
                    search.cancel()
                await super().shutdown(sockets)

        async with keep_alive():
            await Stopping(config).serve([listener])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        self._room -= 1
        try:
            self._admit(request)
            await (await self._respond(request))(scope, receive, send)
        except Refusal as refusal:
            # OpenAI's clients would send it twice more, and pay for two more searches.
            retry = {"retry-after": "1"} if refusal.body["error"]["code"] == "busy" else {"x-should-retry": "false"}
            await _json(refusal.body, refusal.status, retry)(scope, receive, send)
        except ClientDisconnect:
            pass
        finally:
            self._room += 1

    def _admit(self, request: Request) -> None:
        host = request.headers.get("host", "")
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        if self._is_local and not is_loopback(name):  # A web page can point a name of its own at this machine.
            raise Refusal(403, "foreign_host", "The Host header must be localhost or a loopback address.")
        if request.headers.get("origin", f"http://{host}") != f"http://{host}":
            raise Refusal(403, "foreign_origin", "A request with another Origin, as from a web page, is refused.")
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if self._key and not (scheme.lower() == "bearer" and hmac.compare_digest(given.encode(), self._key.encode())):
            raise Refusal(401, "invalid_api_key", "Send the server's key, as Authorization: Bearer KEY.")
        if self._room < 0:
            raise Refusal(429, "busy", f"{MAX_WAITING} requests are waiting already. Try again soon.")

    async def _respond(self, request: Request) -> Response:
        match request.method, *request.scope["path"].strip("/").split("/"):
            case "POST", "v1", "chat", "completions":
                return await self._complete(request, read_chat(await _body(request)))
            case "GET", "v1", "models":
                return _json({"object": "list", "data": list(map(self._model, self._offered))})
            case "GET", "v1", "models", name:
                return _json(self._model(name))
        raise Refusal(404, "unknown_url", "This server has POST /v1/chat/completions and GET /v1/models.")

    def _model(self, name: str) -> Json:
        if name not in self._offered:
            raise Refusal(404, "model_not_found", f"model must be one of {', '.join(self._offered)}.", "model")
        return {"id": name, "object": "model", "created": 0, "owned_by": "swarms-tot"}

    async def _complete(self, request: Request, chat: Chat) -> Response:
        self._model(chat.model)
        self._searches.add(reply := asyncio.create_task(self._search(chat)))
        hung_up = asyncio.ensure_future(request.receive())  # After the body, nothing else can come.
        hung_up.add_done_callback(lambda _: reply.cancel())
        reply.add_done_callback(lambda _: hung_up.cancel())
        await asyncio.wait([reply], timeout=BEAT_SECONDS if chat.stream else None)
        if not chat.stream:
            return _json(_outcome(reply))
        if reply.done():
            _outcome(reply)  # An early error still gets its status.
        return StreamingResponse(_events(chat, reply), 200, {"cache-control": "no-cache"}, "text/event-stream")

    async def _search(self, chat: Chat) -> Json:
        async with self._places:
            result = await chat.search(self._offered[chat.model], BudgetLoan([self._total])).run()
        if not result.answer and result.stop_reason == "budget":
            raise Refusal(429, "insufficient_quota", f"The server's budget cannot pay for an answer. {result.reason}")
        if not result.answer:
            raise Refusal(502, "no_answer", result.reason)
        return chat.reply(result)


def _outcome(reply: asyncio.Task[Json]) -> Json:
    """Whatever went wrong is raised as a `Refusal`."""
    try:
        return reply.result()
    except Refusal:
        raise
    except asyncio.CancelledError:
        raise Refusal(503, "cancelled", "The server is stopping.") from None
    except SettingsError as error:
        raise Refusal(400, "invalid_value", str(error)) from None
    except ContextWindowError as error:
        raise Refusal(400, "context_length_exceeded", str(error), "messages") from None
    except ModelError as error:
        raise Refusal(429 if error.kind == "rate_limit" else 502, error.kind, str(error)) from None
    except TreeOfThoughtsError as error:
        raise Refusal(500, "search_failed", str(error)) from None
    except Exception:
        traceback.print_exc()
        raise Refusal(500, "internal_error", "A fault in swarms-tot. The server has printed it.") from None


async def _body(request: Request) -> bytearray:
    body, declared = bytearray(), int(request.headers.get("content-length", 0))
    try:
        async with asyncio.timeout(UPLOAD_SECONDS):
            parts = request.stream()
            while max(declared, len(body)) <= MAX_BODY_BYTES:
                if not (part := await anext(parts, b"")):
                    return body
                body += part
    except TimeoutError:
        raise Refusal(408, "timeout", f"The body did not arrive in {UPLOAD_SECONDS} s.") from None
    raise Refusal(413, "too_large", f"The body is over the limit of {MAX_BODY_BYTES >> 20} MiB.")


async def _events(chat: Chat, reply: asyncio.Task[Json]) -> AsyncIterator[str]:
    while not reply.done():
        yield ": searching\n\n"
        await asyncio.wait([reply], timeout=BEAT_SECONDS)
    try:
        chunks = chat.chunks(_outcome(reply))
    except Refusal as refusal:
        chunks = [refusal.body]
    yield "".join(f"data: {data}\n\n" for data in [*map(json.dumps, chunks), "[DONE]"])


def _json(body: Json, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(json.dumps(body), status, headers, "application/json")
