"""Every error that the package raises. Each message names the cause and the fix."""

import reprlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class TreeOfThoughtsError(Exception):
    """The base of all our errors."""

    result: Any = None
    """The `TreeOfThoughtsResult` so far, or None when the search had not begun."""


class SettingsError(TreeOfThoughtsError, ValueError):
    """A setting, a task or another input cannot be used."""


class CallbackError(TreeOfThoughtsError):
    """A function of the user's raised (see `__cause__`), or returned what its slot cannot take."""


class NoAnswerError(TreeOfThoughtsError, RuntimeError):
    """`run` has no answer to give, as when the budget could not pay for one. `search` returns such a result."""


class FormatError(TreeOfThoughtsError, ValueError):
    """Stored data is damaged, is of another kind, or comes from a newer version."""


class CheckpointError(FormatError):
    """The checkpoint cannot be used for this search."""


class CacheError(FormatError):
    """The file is no cache, or none can be made there. It is raised only before a search's first call.

    Later trouble is logged once in a process. Searches do without a cache that is locked for over half a second,
    and leave out its reads, or its writes, for 30 seconds after one has failed.
    """


class WorkdirError(TreeOfThoughtsError):
    """A branch's files cannot be kept, or its changes cannot be applied."""


class ToolError(TreeOfThoughtsError):
    """A call of a file tool or an MCP tool failed. The message is shown to the model."""


class MissingExtraError(TreeOfThoughtsError, ImportError):
    """An optional dependency is not installed."""


class ModelError(TreeOfThoughtsError, RuntimeError):
    """A model gave no usable reply. Unless it is a `CallFailedError`, asking again cannot help."""

    kind = "model_error"
    """The name under which `result.faults` counts it."""
    usage: Any = None
    """The `Usage` that the provider says it billed for the failed request, or None if it gave no count."""
    maybe_billed: bool = False
    """Whether it may have been billed though no count came: a connection dropped, a timeout, a garbled 200."""


class AuthenticationError(ModelError):
    """The key is missing, wrong or not allowed to use the model."""

    kind = "authentication"


class ModelNotFoundError(ModelError):
    """The provider does not know the model."""

    kind = "model_not_found"


class QuotaError(ModelError):
    """The account is out of credit."""

    kind = "quota"


class ContextWindowError(ModelError):
    """The prompt is longer than the model can read."""

    kind = "context_window"


class OutputCapError(ModelError):
    """Reasoning filled `max_tokens` before any answer was written. Under a cap that a budget lowered, that ends it."""

    kind = "output_cap"
    maybe_billed = True


class CertificateError(ModelError):
    """The server's TLS certificate is not trusted."""

    kind = "certificate"


class CallFailedError(ModelError):
    """A call failed in a way that the next one may not. A search survives a few of these."""


class InvalidReplyError(CallFailedError):
    """The reply held no valid function call. The message is shown to the model when it is asked again."""

    kind = "invalid_reply"
    output: str = ""
    """What the model wrote."""


class TransientError(CallFailedError):
    """The provider failed for now: a 5xx, a dropped connection, an empty reply."""

    kind = "server_error"

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        """Seconds for which nothing may be sent to this model, if the provider said."""


class RateLimitError(TransientError):
    """The provider asks for fewer requests."""

    kind = "rate_limit"


class CallTimeoutError(TransientError):
    """No reply came in time."""

    kind = "timeout"
    maybe_billed = True


class UnreachableError(ModelError):
    """No connection could be made. It is tried once more, in case the server is restarting."""

    kind = "unreachable"


class UnsupportedError(ModelError):
    """The provider refused a part of the request. The model has adapted, so it can be sent again at once."""

    kind = "unsupported"


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import inside the block into the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"This needs the '{extra}' extra ({error.name} is not installed). "
            f'Run: pip install "swarms-tot[{extra}]", or pip install ".[{extra}]" in a clone.'
        ) from error


def described(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


def raised(name: str, error: BaseException) -> CallbackError:
    """For what a function of the user's raised."""
    wrapped = CallbackError(f"{name} raised {described(error)}")
    wrapped.__cause__ = error
    return wrapped


def check_count(name: str, value: object, most: int | None = None) -> None:
    if isinstance(value, bool) or not isinstance(value, int) or not 1 <= value <= (most or value):
        bounds = f" from 1 to {most:,}" if most else ", 1 or more"
        raise SettingsError(f"{name} must be a whole number{bounds}; got {reprlib.repr(value)}.")
