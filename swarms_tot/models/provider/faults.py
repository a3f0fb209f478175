"""Turns a failed request into the error that names its cause and its fix."""

import re
import time
from contextlib import suppress
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import Any

from swarms_tot import errors
from swarms_tot.models.provider.exchange import Exchange, at
from swarms_tot.models.provider.replies import usage_in
from swarms_tot.text import one_line

_QUOTA = (
    r"insufficient.(quota|credit|balance|funds)|credit balance|out of credit|billing.(hard.limit|not.active)|per ?day"
    r"|budget.(has been )?exceeded|exceeded.budget|spending limit|usage limits|exceeded your current quota"
)
_CONTEXT = (
    r"context.(length|window|size|limit)|(prompt|input|request) is too (long|large)|too many (input )?tokens"
    r"|input token count|maximum (prompt|model) length|reduce the length of|`max_new_tokens` must|max_model_len"
)
_KEY = r"api.?key.{0,12}(invalid|not.valid|expired|missing)|(invalid|incorrect|missing).{0,12}api.?key"
_NO_MODEL = (
    r"model.not.(found|exist)|(unknown|invalid|no such|unsupported) model|not a valid model"
    r"|model\b.{0,120}(does not exist|not found|decommissioned)|model identifier is invalid"
)
_FILTERED = "content.(filter|policy|management)|moderation|flagged|invalid_prompt|exists risk"
# The first pattern that matches the status, followed by the server's words, decides.
_KINDS: dict[type[errors.ModelError], str] = {
    errors.OutputCapError: "[^5].*(could not finish the message|output limit was reached)",
    errors.QuotaError: f"402|(?!5|429 soon).*({_QUOTA})",
    errors.RateLimitError: "429|(?!413).*rate_limit",
    errors.ContextWindowError: f"413|(?!401|50[234]).*({_CONTEXT})",
    errors.CallFailedError: f"(400|403|422).*({_FILTERED})",
    errors.AuthenticationError: f"40[137]|[^5].*({_KEY})",
    errors.ModelNotFoundError: f"40[45]|[^5].*({_NO_MODEL})",
    errors.CallTimeoutError: "408|504|524",
    errors.CertificateError: ".*certificate_verify_failed",
    errors.TransientError: "[^34]|409|42[345]|49[89]",
    errors.ModelError: "",
}
_MESSAGES: dict[type[errors.ModelError], str] = {
    errors.AuthenticationError: "refused the key ({}). Check that it may use this model. It comes from api_key in a "
    "ModelSpec, from llm_api_key in agent_kwargs, or from {}_API_KEY.",
    errors.ModelNotFoundError: "was not found ({}). Check the model's name, and the base URL: it usually ends in /v1.",
    errors.QuotaError: "is out of credit or quota ({}). Add credit, or name other models in fallback_models.",
    errors.ContextWindowError: "cannot fit the prompt in its context window ({}). Shorten the task, lower max_depth "
    "or max_tokens, or use a model with a longer window.",
    errors.OutputCapError: "used up its output cap before it answered ({}). Raise max_tokens, or lower its reasoning.",
    errors.CertificateError: "has a TLS certificate that is not trusted, so nothing was sent ({}). Name its CA bundle "
    "with ModelSpec(tls=path), or turn checking off with tls=False.",
    errors.UnreachableError: "cannot be reached ({}). Check the base URL, the network, and that the server is up.",
    errors.RateLimitError: "is rate limited ({}). Lower max_workers, or raise retry_attempts.",
    errors.CallTimeoutError: "timed out ({}). Try again, or name other models in fallback_models.",
    errors.TransientError: "failed ({}). Try again later, raise retry_attempts, or set fallback_models.",
    errors.CallFailedError: "refused the prompt's content ({}). Reword the task, or use another model.",
    errors.ModelError: "cannot take the request ({}). Check the model's settings, agent_kwargs and llm_args.",
}
_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_SPAN = r"(\d+(?:\.\d+)?) ?(ms|[smhd])"
_IN_WORDS = re.compile(rf"(?:retryDelay\W+|(?:try again|retry) (?:in|after) )((?:{_SPAN})+)", re.I)


def status_of(exchange: Exchange) -> int:
    """Gateways that have already sent a 200 put the real status in the body."""
    code = str(at(_error_in(exchange.body), "code") or at(_error_in(exchange.body), "status"))
    return int(code) if exchange.status == 200 and re.fullmatch(r"[45]\d\d", code) else exchange.status


def complaint_of(exchange: Exchange) -> str:
    """What the server said, without any copy of our request that came with it."""
    error = _error_in(exchange.body)
    if isinstance(error, list):  # FastAPI's list of problems.
        said = "; ".join(f"{at(problem, 'loc')}: {at(problem, 'msg')}" for problem in error[:5])
    elif isinstance(error, dict):
        parts = [error.get("message") or error.get("Message"), at(error, "metadata", "raw"), error.get("param")]
        parts += [error.get("code"), *(at(error, "choices", 0, f"{whose}finish_reason") for whose in ("", "native_"))]
        said = " | ".join(part for part in parts if isinstance(part, str) and part)
    else:
        said = str(error or "")
    said = exchange.secrets.scrub_error(said)[:4000]
    return re.sub(r"<[^<>]*>", " ", said) if said.lstrip().startswith("<") else said


def error_for(exchange: Exchange, who: str, provider: str) -> errors.ModelError:
    status, said, wait = status_of(exchange), complaint_of(exchange), _retry_after(exchange)
    kind = exchange.failure or _kind_of(exchange, wait)
    form = _MESSAGES[kind]
    if 300 <= status < 400:
        form = "redirects elsewhere ({}). Set the base URL to the new address."
        said = exchange.secrets.scrub_error(exchange.headers.get("location", "").partition("?")[0])
    detail = one_line(said, 300).rstrip(".") or ("the response holds no reply" if status == 200 else "no details")
    message = f"{who} " + form.format(f"HTTP {status}: {detail}" if status else detail, provider.upper())
    error = kind(message, wait) if issubclass(kind, errors.TransientError) else kind(message)
    error.usage = usage_in(exchange.body)
    # The model may have run if its reply was lost or spoilt on the way, as at a gateway. A refusal costs nothing.
    is_lost = exchange.status < 300 or status in (502, 520)
    error.maybe_billed |= exchange.was_sent and is_lost and not 400 <= status < 500
    return error


def _kind_of(exchange: Exchange, wait: float | None) -> type[errors.ModelError]:
    error = _error_in(exchange.body)
    soon = wait is not None and wait <= 120 and "PerDay" not in exchange.text  # Gemini calls a rate limit a quota.
    said = f"{status_of(exchange)} {'soon' * soon} {complaint_of(exchange)} {at(error, 'type')} {at(error, 'details')}"
    return next(kind for kind, pattern in _KINDS.items() if re.match(pattern, said[:6000], re.I | re.S))


def _error_in(body: Any) -> Any:
    body = body[0] if isinstance(body, list) and body else body
    enclosed = at(body, "error") or at(body, "detail") or at(body, "errors", 0) or at(body, "choices", 0, "error")
    return enclosed or at(body, "base_resp", "status_msg") or body


def _retry_after(exchange: Exchange) -> float | None:
    """How many seconds the provider asks to be left alone, in whichever way it says so."""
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
