"""One HTTP request on the caller's loop, with our own TLS settings, no redirects, no retries and a bounded reply.

This package's docstring says why litellm does not send it.
"""

import base64
import json
import os
import ssl
import urllib.request
from contextlib import suppress
from functools import lru_cache
from typing import Any

import aiohttp
import certifi
import httpx
from yarl import URL

from swarms_tot import errors
from swarms_tot.models.connections import keep_alive
from swarms_tot.models.provider.exchange import Exchange

Destination = tuple[URL, str | None]

MAX_RESPONSE_BYTES = 16 * 2**20


class _Overflow(aiohttp.ClientPayloadError):
    pass


def destination(address: str) -> Destination:
    """The address as it is sent, and the proxy that the environment names for it."""
    url, proxies = URL(str(httpx.URL(address)), encoded=True), urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or urllib.request.proxy_bypass(url.origin().raw_authority):
        return url, None
    return url, proxy if "://" in proxy else f"http://{proxy}"


async def post(exchange: Exchange, headers: dict[str, str], body: bytes, tls: bool | str, to: Destination) -> None:
    """Send the request, and write down what happens."""
    url, proxy = to
    if url.user or url.password:
        login = base64.b64encode(f"{url.user or ''}:{url.password or ''}".encode()).decode()
        headers["authorization"], url = f"Basic {login}", url.with_user(None)
    exchange.secrets.add_named(headers.items())
    exchange.secrets.add_url(proxy or "")
    try:
        response, content = await _request("POST", url, proxy, tls, headers=headers, data=body, allow_redirects=False)
    except (aiohttp.ClientError, OSError, ValueError) as error:
        kind, exchange.overflowed = _kind_of(error), isinstance(error, _Overflow)
        exchange.was_sent = kind is errors.TransientError and not isinstance(error, aiohttp.ClientConnectorError)
        exchange.fail(kind, str(error) or type(error).__name__)
        return
    exchange.was_sent, exchange.status = True, response.status
    exchange.headers = {name.lower(): value for name, value in response.headers.items()}
    exchange.body = exchange.text = content.decode("utf-8-sig", "replace")
    with suppress(ValueError, RecursionError):
        exchange.body = json.loads(exchange.text, strict=False)


async def download(address: str) -> str:
    """An image as a data URL, for an API that fetches none."""
    try:
        response, content = await _request("GET", *destination(address), True, raise_for_status=True)
    except (aiohttp.ClientError, OSError, ValueError) as error:
        why = getattr(error, "message", "") or type(error).__name__
        raise errors.ModelError(f"{address.partition('?')[0]} cannot be fetched ({why}). Pass the file.") from None
    return f"data:{response.content_type};base64,{base64.b64encode(content).decode()}"


async def _request(
    method: str, url: URL, proxy: str | None, tls: bool | str, **more: Any
) -> tuple[aiohttp.ClientResponse, bytearray]:
    content, context = bytearray(), url.scheme != "https" or trust(tls)
    async with keep_alive() as pool:
        pool.session = pool.session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(sock_connect=10),
            cookie_jar=aiohttp.DummyCookieJar(),
        )
        async with pool.session.request(method, url, ssl=context, proxy=proxy, **more) as response:
            while chunk := await response.content.readany():
                content += chunk
                if len(content) > MAX_RESPONSE_BYTES:
                    raise _Overflow(f"the response is over {MAX_RESPONSE_BYTES // 2**20} MiB")
    return response, content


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
