"""Turns a failed request into the error that names its cause and its mend."""

import re
from typing import Any

from swarms_tot import errors
from swarms_tot.models.provider.replies import usage_in
from swarms_tot.models.provider.setup import Exchange, at
from swarms_tot.models.provider.waits import retry_after
from swarms_tot.text import one_line

_QUOTA = re.compile(
    r"insufficient.(quota|credit|balance|funds)|credit balance|out of credit|billing.(hard.limit|not.active)"
    r"|budget.(has been )?exceeded|exceeded.budget|spending limit|usage limits|perday|per day"
    r"|exceeded your current quota"
)
_CONTEXT = re.compile(
    r"context.(length|window|size|limit)|(prompt|input|request) is too (long|large)|too many (input )?tokens"
    r"|input token count|maximum (prompt|model) length|reduce the length of|`max_new_tokens` must|max_model_len"
)
_KEY = re.compile(r"api.?key.{0,12}(invalid|not.valid|expired|missing)|(invalid|incorrect|missing).{0,12}api.?key")
_NO_MODEL = re.compile(
    r"model.not.(found|exist)|(unknown|invalid|no such|unsupported) model|not a valid model"
    r"|model\b.{0,120}(does not exist|not found|decommissioned)|model identifier is invalid"
)
_FILLED = re.compile(r"could not finish the message|output limit was reached")
_FILTERED = re.compile(r"content.(filter|policy|management)|moderation|flagged|invalid_prompt|exists risk")

_MENDS: dict[type[errors.ModelError], str] = {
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


def status_of(exchange: Exchange) -> int:
    """Gateways that have already sent a 200 put the real status in the body."""
    if exchange.status != 200:
        return exchange.status
    code = str(at(_error_in(exchange.body), "code") or at(_error_in(exchange.body), "status"))
    return int(code) if re.fullmatch(r"[45]\d\d", code) else 200


def complaint_of(exchange: Exchange) -> str:
    """What the server said, without any copy of our request that came with it."""
    error = _error_in(exchange.body)
    if isinstance(error, list):  # FastAPI's list of problems.
        said = "; ".join(f"{at(problem, 'loc')}: {at(problem, 'msg')}" for problem in error[:5])
    elif isinstance(error, dict):
        parts = [error.get("message") or error.get("Message"), at(error, "metadata", "raw"), error.get("param")]
        parts += [error.get("code"), at(error, "choices", 0, "finish_reason")]
        said = " | ".join(part for part in parts if isinstance(part, str) and part)
    else:
        said = str(error or "")
    said = exchange.secrets.scrub_error(said)[:4000]
    return re.sub(r"<[^<>]*>", " ", said) if said.lstrip().startswith("<") else said


def error_for(exchange: Exchange, who: str, provider: str) -> errors.ModelError:
    status, said = status_of(exchange), complaint_of(exchange)
    kind = exchange.failure or kind_of(exchange)
    mend = _MENDS[kind]
    if 300 <= status < 400:
        mend = "redirects elsewhere ({}). Set the base URL to the new address."
        said = exchange.secrets.scrub_error(exchange.headers.get("location", "").partition("?")[0])
    detail = one_line(said, 300).rstrip(".") or ("the response holds no reply" if status == 200 else "no details")
    message = f"{who} " + mend.format(f"HTTP {status}: {detail}" if status else detail, provider.upper())
    error = kind(message, retry_after(exchange)) if issubclass(kind, errors.TransientError) else kind(message)
    error.usage = usage_in(exchange.body)
    # The model may have run if its reply was lost or spoilt on the way. A plain refusal costs nothing.
    error.maybe_billed |= exchange.was_sent and exchange.status < 300 and not 400 <= status < 500
    return error


def kind_of(exchange: Exchange) -> type[errors.ModelError]:
    status, error = status_of(exchange), _error_in(exchange.body)
    said = f"{complaint_of(exchange)} {at(error, 'type')} {str(at(error, 'details'))[:2000]}".lower()
    if status < 500 and _FILLED.search(said):
        return errors.OutputCapError
    if status == 402 or (status < 500 and _QUOTA.search(said) and not _passes_soon(exchange)):
        return errors.QuotaError
    if status == 429 or (status != 413 and "rate_limit" in said):
        return errors.RateLimitError
    if status == 413 or (status not in (401, 502, 503, 504) and _CONTEXT.search(said)):
        return errors.ContextWindowError
    if status in (400, 403, 422) and _FILTERED.search(said):
        return errors.CallFailedError
    if status in (401, 403, 407) or (status < 500 and _KEY.search(said)):
        return errors.AuthenticationError
    if status in (404, 405) or (status < 500 and _NO_MODEL.search(said)):
        return errors.ModelNotFoundError
    if status in (408, 504, 524):
        return errors.CallTimeoutError
    if "certificate_verify_failed" in said:
        return errors.CertificateError
    if status < 300 or status >= 500 or status in (409, 423, 424, 425, 498, 499):
        return errors.TransientError
    return errors.ModelError


def _error_in(body: Any) -> Any:
    if isinstance(body, list) and body:
        body = body[0]
    if not isinstance(body, dict):
        return body
    return body.get("error") or body.get("detail") or at(body, "choices", 0, "error") or body


def _passes_soon(exchange: Exchange) -> bool:
    wait = retry_after(exchange)
    return exchange.status == 429 and wait is not None and wait <= 120 and "PerDay" not in str(exchange.body)
