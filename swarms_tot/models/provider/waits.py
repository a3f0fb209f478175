"""How long a provider asks to be left alone, in whichever way it says so."""

import re
import time
from contextlib import suppress
from datetime import datetime
from email.utils import parsedate_to_datetime

from swarms_tot.models.provider.setup import Exchange, at

_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_SPAN = r"(\d+(?:\.\d+)?) ?(ms|[smhd])"
_IN_WORDS = re.compile(rf"(?:retryDelay\W+|(?:try again|retry) (?:in|after) )((?:{_SPAN})+)", re.I)


def retry_after(exchange: Exchange) -> float | None:
    """Seconds, or None if it does not say."""
    enclosed = at(exchange.body, "error", "metadata", "headers")  # OpenRouter passes on its upstream's.
    headers = {name.lower(): str(value) for name, value in enclosed.items()} if isinstance(enclosed, dict) else {}
    headers |= exchange.headers
    now = _moment(headers.get("date", "")) or time.time()  # By the server's clock, as ours may be off.
    in_words = _IN_WORDS.search(exchange.text[:20_000])
    in_ms = headers.get("retry-after-ms") or headers.get("x-ms-retry-after-ms")
    for said in (f"{in_ms}ms", headers.get("retry-after", ""), in_words[1] if in_words else ""):
        if (seconds := _seconds(said, now)) is not None:
            return seconds
    if 429 not in (exchange.status, at(exchange.body, "error", "code")):
        return None  # Every response carries the headers below.

    # Each limit has its own reset: "x-ratelimit-reset-tokens", "anthropic-ratelimit-requests-reset"...
    limits = [
        (headers.get(name.replace("reset", "remaining")), value)
        for name, value in headers.items()
        if re.search(r"rate-?limit.*reset", name)
    ]
    limits += re.findall(r"\br(?:emaining)?=(\d+)[;,] ?(?:t|reset)=(\d+)", headers.get("ratelimit", ""))
    waits = [(left, wait) for left, value in limits if (wait := _seconds(value, now)) is not None]
    spent = [wait for left, wait in waits if left == "0"]
    return max(spent) if spent else min((wait for _, wait in waits), default=None)


def _seconds(said: str, now: float) -> float | None:
    """From seconds, a span such as "6m0s", a date, or a Unix time in seconds or milliseconds."""
    said = said.strip()
    if re.fullmatch(f"(?:{_SPAN})+", said):
        return sum(float(count) * _UNITS[unit] for count, unit in re.findall(_SPAN, said))
    if re.fullmatch(r"\d{1,16}(\.\d+)?", said):
        number = float(said)
        return number if number < 1e9 else max((number / 1000 if number > 1e12 else number) - now, 0)
    return None if (moment := _moment(said)) is None else max(moment - now, 0)


def _moment(said: str) -> float | None:
    for read in (parsedate_to_datetime, datetime.fromisoformat):
        with suppress(ValueError, OverflowError):
            return read(said).timestamp()
    return None
