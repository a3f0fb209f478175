"""One HTTP request, with our own TLS settings, no redirects, no retries and a bound on its reply."""

import asyncio
import base64
import ctypes
import json
import os
import ssl
import threading
import urllib.request
from collections.abc import Coroutine
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any, TypeVar

import aiohttp
import certifi
import httpx
from yarl import URL

from swarms_tot import errors
from swarms_tot.models.provider.exchange import Exchange
from swarms_tot.threads import in_thread

T = TypeVar("T")
Destination = tuple[URL, str | None]

MAX_RESPONSE_BYTES = 16 * 2**20
_TRANSPORT_HEADERS = {"host", "content-length", "accept-encoding", "connection"}  # aiohttp sets its own.


class _SharedLoop(asyncio.SelectorEventLoop):
    """Connections belong to a loop. On this one they outlive the searches, and no code of the user's stalls them."""

    def __init__(self) -> None:
        super().__init__()
        # Each failure is raised to its caller. What is left, such as a reset during a close, is noise.
        self.set_exception_handler(lambda loop, context: None)
        threading.Thread(target=self.run_forever, name="swarms-tot-http", daemon=True).start()
        # Never finalised: in a forked child, that would close the parent's sockets.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self))

    def run_in_executor(self, executor: Any, func: Any, *args: Any) -> Any:  # type: ignore[override]
        """litellm writes requests in the default pool, which is small, and where one that hangs blocks the exit."""
        job = self.create_task(in_thread(func, *args))

        def tidy(_: object) -> None:  # litellm's job makes a coroutine, which warns if its call was cancelled.
            if not job.exception() and asyncio.iscoroutine(made := job.result()):
                made.close()

        (asyncio.current_task() or job).add_done_callback(lambda _: job.add_done_callback(tidy))
        return asyncio.shield(job)

    @cached_property
    def session(self) -> aiohttp.ClientSession:
        timeout, no_cookies = aiohttp.ClientTimeout(sock_connect=10), aiohttp.DummyCookieJar()
        return aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0), timeout=timeout, cookie_jar=no_cookies)


_loops: dict[int, _SharedLoop] = {}
"""By process, as a forked child needs its own."""


async def in_background(coroutine: Coroutine[Any, Any, T]) -> T:
    """Await a coroutine on the shared loop. Cancelling this cancels it."""
    loop = _loops.get(os.getpid()) or _loops.setdefault(os.getpid(), _SharedLoop())
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(coroutine, loop))


def destination(address: str) -> Destination:
    """The address as it is sent, and the proxy that the environment names for it."""
    url, proxies = URL(str(httpx.URL(address)), encoded=True), urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or urllib.request.proxy_bypass(url.origin().raw_authority):
        return url, None
    return url, proxy if "://" in proxy else f"http://{proxy}"


async def post(exchange: Exchange, headers: dict[str, str], body: bytes, tls: bool | str, to: Destination) -> None:
    """Send the request, and write down what happens. Only for use on the shared loop."""
    url, proxy = to
    headers = {name: value for name, value in headers.items() if name not in _TRANSPORT_HEADERS}
    if url.user or url.password:
        login = base64.b64encode(f"{url.user or ''}:{url.password or ''}".encode()).decode()
        headers["authorization"], url = f"Basic {login}", url.with_user(None)
    exchange.secrets.add_named(headers.items())
    exchange.secrets.add_url(proxy or "")
    content, session = bytearray(), _loops[os.getpid()].session
    try:
        context = url.scheme != "https" or trust(tls)
        sent = session.post(url, headers=headers, data=body, ssl=context, proxy=proxy, allow_redirects=False)
        async with sent as response:
            while len(content) <= MAX_RESPONSE_BYTES and (chunk := await response.content.readany()):
                content += chunk
    except (aiohttp.ClientError, OSError, ValueError) as error:
        kind = _kind_of(error)
        exchange.was_sent = kind is errors.TransientError and not isinstance(error, aiohttp.ClientConnectorError)
        return exchange.fail(kind, str(error) or type(error).__name__)
    exchange.was_sent, exchange.status = True, response.status
    exchange.headers = {name.lower(): value for name, value in response.headers.items()}
    if len(content) > MAX_RESPONSE_BYTES:
        return exchange.fail(errors.TransientError, f"the response is over {MAX_RESPONSE_BYTES // 2**20} MiB")
    exchange.body = exchange.text = content.decode("utf-8-sig", "replace")
    with suppress(ValueError, RecursionError):
        exchange.body = json.loads(exchange.text, strict=False)
    return None


def trust(tls: bool | str) -> ssl.SSLContext | bool:
    if tls is True:
        tls = next(filter(os.path.exists, (os.getenv("SSL_CERT_FILE", ""), certifi.where())))
    return _trusting(tls, os.path.getmtime(tls)) if tls else False


@lru_cache(maxsize=16)
def _trusting(bundle: str, modified: float) -> ssl.SSLContext:
    """Cached, as connections are pooled by context."""
    return ssl.create_default_context(**{"capath" if os.path.isdir(bundle) else "cafile": bundle})  # type: ignore[arg-type]


def _kind_of(error: Exception) -> type[errors.ModelError]:
    if isinstance(error, ssl.CertificateError) or (type(error) is ssl.SSLError and "X509" in str(error)):
        return errors.CertificateError
    if isinstance(error, aiohttp.ClientConnectorError):
        # A server that accepts and then hangs up in the handshake is there, and is only busy.
        busy = isinstance(error.os_error, ConnectionResetError | ssl.SSLEOFError)
        return errors.TransientError if busy else errors.UnreachableError
    if isinstance(error, TimeoutError | aiohttp.ClientHttpProxyError):
        return errors.UnreachableError
    return errors.ModelError if isinstance(error, ValueError) else errors.TransientError
