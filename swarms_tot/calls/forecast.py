"""What a request may use, as learned from those that were billed before it."""

import json
import math
from collections import Counter

from swarms_tot.models.base import Model, Request, most_tokens, text_of
from swarms_tot.tree import Usage

DEFAULT_OUTPUT_CAP = 4096
"""Under a budget of tokens or dollars, the output cap of a model that has none of its own."""
HIGHEST_OUTPUT_CAP = 65_536
"""How far that cap is raised, if a reply fills it."""


class Forecast:
    """`counted` is a request's input tokens as its model counts them, or 0 where no budget needs them."""

    def __init__(self) -> None:
        self.miscounts: dict[str, tuple[float, int]] = {}
        """By model: the most that it has billed above its own count of the input, as a ratio and in tokens."""
        self._caps: dict[tuple[str, int | None], int] = {}
        """By a model's name and its own cap."""
        self._last: dict[tuple[str, ...], tuple[Usage, Counter[str]]] = {}
        """By kind: the bill and the lines of the last request."""

    def note(self, request: Request, model: Model, counted: int, billed: Usage) -> None:
        self._last[_kind(request, model)] = billed, _lines(request) if counted else Counter()
        if 0 < counted < (read := billed.input_tokens):
            ratio, excess = self.miscounts.get(model.name, (1.0, 0))
            self.miscounts[model.name] = max(ratio, read / counted), max(excess, read - counted)

    def likely_usage(self, request: Request, model: Model) -> Usage:
        """As much as for the last of its kind, or else its input."""
        last = self._last.get(_kind(request, model))
        return last[0] if last else Usage(model.count_tokens(request))

    def most_input(self, request: Request, model: Model, counted: int) -> int:
        """The model's own count, corrected by what the provider has billed."""
        if model.name in self.miscounts:  # It may count in smaller tokens, or may add a prompt of its own.
            ratio, excess = self.miscounts[model.name]
            return math.ceil(1.05 * max(counted * ratio, counted + excess))
        if counted and (last := self._last.get(_kind(request, model))):  # Only the new lines need an estimate.
            new = "\n".join((_lines(request) - last[1]).elements())
            return min(counted, math.ceil(1.02 * last[0].input_tokens) + most_tokens(new))
        return counted

    def cap_of(self, model: Model) -> int:
        usual = model.max_tokens or max(DEFAULT_OUTPUT_CAP, model.min_tokens)
        return self._caps.get((model.name, model.max_tokens), usual)

    def raise_cap(self, model: Model, filled: int) -> bool:
        """A reply filled a cap, so the model's next requests get a higher one. False if the user chose it."""
        if (model.max_tokens and not model._cap_may_grow) or not 0 < filled < HIGHEST_OUTPUT_CAP:
            return False
        self._caps[model.name, model.max_tokens] = max(self.cap_of(model), min(4 * filled, HIGHEST_OUTPUT_CAP))
        return True


def _kind(request: Request, model: Model) -> tuple[str, ...]:
    """Requests of one kind differ only in their text."""
    return model.name, model.endpoint, request.role, *(function.name for function in request.functions)


def _lines(request: Request) -> Counter[str]:
    lines = Counter(line for turn in request.messages for line in text_of(turn["content"]).split("\n"))
    lines.update(json.dumps(turn[part]) for turn in request.messages for part in turn.keys() - {"role", "content"})
    return lines
