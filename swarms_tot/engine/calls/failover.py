"""Tries each model of a route in turn, each with its retries."""

from dataclasses import replace
from typing import Any

from swarms_tot.engine.calls import retry
from swarms_tot.engine.calls.sender import Reader, Sender
from swarms_tot.errors import ContextWindowError, InvalidReplyError, ModelError
from swarms_tot.models import Model, Request
from swarms_tot.models.route import Route
from swarms_tot.tree import Spend

REASK = "Your last reply could not be used: {error}\nCall {name} again, with whole and valid arguments."


class Failover:
    def __init__(self, route: Route, sender: Sender) -> None:
        self._route, self._sender = route, sender
        self._working = list(route.models)
        self._first_failure: str | None = None

    async def send(self, request: Request, read: Reader) -> tuple[Any, Spend]:
        *earlier, last = self._working
        for model in earlier:
            try:
                if model in self._working:
                    return await self._retry(model, request, read)
            except (InvalidReplyError, ContextWindowError):
                pass  # The trouble is with this request, so the model keeps its place.
            except ModelError as error:
                self._working = [other for other in self._working if other is not model]
                self._first_failure = self._first_failure or str(error)
        try:
            return await self._retry(last, request, read)
        except ModelError as error:
            if self._first_failure:
                error.args = (f"{error} It stood in after this: {self._first_failure}",)
            raise

    async def _retry(self, model: Model, request: Request, read: Reader) -> tuple[Any, Spend]:
        asked = request

        async def attempt() -> tuple[Any, Spend]:
            nonlocal asked
            try:
                return await self._sender.send(model, asked, read)
            except InvalidReplyError as error:
                asked = _with_note(request, REASK.format(error=error, name=request.functions[0].name))
                raise

        try:
            return await retry.attempts(self._route.retries)(attempt)
        except InvalidReplyError as error:
            raise InvalidReplyError(
                f"{model.name} gave no usable reply in {1 + retry.MAX_REASKS} tries. If it was cut off, raise "
                f'max_tokens; otherwise use a model that can call functions. It was last told: "{error}"'
            ) from None


def _with_note(request: Request, note: str) -> Request:
    """The note joins the last turn, because some providers refuse two user turns in a row."""
    *earlier, last = request.messages
    content = last["content"]
    content = f"{content}\n\n{note}" if isinstance(content, str) else [*content, {"type": "text", "text": note}]
    return replace(request, messages=[*earlier, {**last, "content": content}])
