"""Votes on answers that fill in a schema: one for each field, and one for each item of a list that is a set."""

import json
import re
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence, Set
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

from swarms_tot.answers import plain_form
from swarms_tot.tree import ThoughtNode

PROSE_WORDS = 4
"""Text of so many words, which most samples word in their own way, is free."""
_REMARK = re.compile(
    r"(^|_)(reason(ing)?|rationale|explanation|justification|remark|note|comment|summary|description|analysis)s?$"
)
_ORDERED = re.compile(r"\b(order(ed)?|rank(ed|ings?)?|sorted|sequence|steps|route|path|moves)\b", re.IGNORECASE)
_LEFT_OUT: Any = object()


class _Given(NamedTuple):
    """What one sample has in one place."""

    value: Any
    written: Any
    """As JSON, before the schema's validators."""


@dataclass(frozen=True)
class Motion:
    """One vote."""

    field: str
    """At the top of the schema."""
    ballots: Sequence[Hashable]
    """One for each sample."""
    is_item: bool = False

    def top(self) -> tuple[Hashable, int, int]:
        """The winner, its votes and its lead. A tie goes to the earliest."""
        (winner, votes), *rest = Counter(self.ballots).most_common(2)
        return winner, votes, votes - (rest[0][1] if rest else 0)


class FieldPoll:
    """All the votes on some samples, of which there is at least one."""

    def __init__(self, samples: Sequence[ThoughtNode], parse: Callable[[str], Any]) -> None:
        self.samples, self.motions = samples, list[Motion]()
        values = [parse(node.answer or "") for node in samples]
        entries = [_Given(value, _written(node, value)) for node, value in zip(samples, values, strict=True)]
        self._heeds_all = False
        write = self._object(entries, None)
        if not self.motions:  # Free text is all that there is to agree on.
            self._heeds_all = True
            write = self._object(entries, None)
        winners = [motion.top()[0] for motion in self.motions]
        self._keys = [tuple(motion.ballots[i] for motion in self.motions) for i in range(len(samples))]
        """For each sample. They are equal where only free text, spelling or the order of a set differs."""
        misses = [sum(map(lambda a, b: a != b, key, winners)) for key in self._keys]
        spellings = Counter(node.answer for node in samples)
        place = min(range(len(samples)), key=lambda i: (misses[i], -spellings[samples[i].answer]))
        self.nearest = samples[place]
        """The sample that has most of the winners."""
        self.joined = json.dumps(write(place), ensure_ascii=False) if misses[place] else None
        """The winners as one answer, with that sample's free text. None if that sample has them all."""

    def by_answer(self) -> dict[str, int]:
        """The count of each whole answer, most first."""
        firsts = dict(zip(reversed(self._keys), reversed(self.samples), strict=True))
        return {firsts[key].answer or "": votes for key, votes in Counter(self._keys).most_common()}

    def agreement(self) -> dict[str, float]:
        """For each field, the winner's share of the votes. Where it holds several votes, the lowest."""
        shares: dict[str, float] = {}
        for motion in self.motions:
            shares[motion.field] = min(shares.get(motion.field, 1), motion.top()[1] / len(self.samples))
        return shares

    def _object(self, entries: Sequence[_Given], top: str | None) -> Callable[[int], Any]:
        """Puts the motions, and gives what writes their winners over the sample in a place."""
        objects = [_fields(entry.value) for entry in entries]
        infos, writers = type(entries[0].value).model_fields, {}
        for name in dict.fromkeys(name for fields in objects for name in fields):
            info = infos.get(name)
            names = [one for one in (info and info.validation_alias, name) if isinstance(one, str)]
            keys = [next((key for key in names if key in entry.written), None) for entry in entries]
            parts = [
                _Given(fields.get(name), entry.written.get(key, _LEFT_OUT))
                for fields, entry, key in zip(objects, entries, keys, strict=True)
            ]
            if self._heeds_all or not _is_free(name, info, [part.value for part in parts]):
                about = f"{name.replace('_', ' ')} {info and info.description}"
                writers[tuple(names)] = self._field(parts, top or name, bool(_ORDERED.search(about)))

        def write(place: int) -> Any:
            written = dict(entries[place].written)
            for names, writer in writers.items():
                written[next((name for name in names if name in written), names[0])] = writer(place)
            return {name: part for name, part in written.items() if part is not _LEFT_OUT}

        return write

    def _field(self, entries: Sequence[_Given], top: str, is_ordered: bool) -> Callable[[int], Any]:
        kind = type(entries[0].value)
        if hasattr(kind, "model_fields") and all(type(e.value) is kind and type(e.written) is dict for e in entries):
            return self._object(entries, top)
        if sets := _as_sets(entries, is_ordered):
            return self._set(entries, sets, top)
        self.motions.append(motion := Motion(top, [frozen(entry.value) for entry in entries]))
        winner = motion.top()[0]
        return lambda place: _usual(
            [e.written for e, key in zip(entries, motion.ballots, strict=True) if key == winner]
        )

    def _set(self, entries: Sequence[_Given], sets: list[dict[Hashable, Any]], top: str) -> Callable[[int], Any]:
        items = {key: Motion(top, [key in one for one in sets], True) for one in sets for key in one}
        self.motions += items.values() or [Motion(top, [None] * len(sets))]
        kept = {key for key, motion in items.items() if motion.top()[0]}
        if whole := [entry.written for entry, one in zip(entries, sets, strict=True) if one.keys() == kept]:
            return lambda place: _usual(whole)
        return lambda place: [_usual([one[key] for one in sets if key in one]) for key in items if key in kept]


def frozen(value: Any) -> Hashable:
    """Equal for two values of a field that are one. In text, figures are names: "3.1" is not "3.10"."""
    if isinstance(value, str):
        return " ".join(value.casefold().split()).rstrip(".") if re.search(r"\d", value) else plain_form(value)
    if isinstance(value, Mapping):
        return frozenset((key, frozen(part)) for key, part in value.items())
    if isinstance(value, Set):
        return frozenset(map(frozen, value))
    if isinstance(value, list | tuple):
        return tuple(map(frozen, value))
    if hasattr(value, "model_fields_set"):
        fields, infos = _fields(value), type(value).model_fields
        voted = {name: part for name, part in fields.items() if not _is_free(name, infos.get(name), [part])}
        return type(value).__name__, frozen(voted or fields)
    return value if isinstance(value, Hashable) else repr(value)


def _is_free(name: str, info: Any, values: Sequence[Any]) -> bool:
    """Whether it is text that two right answers would not share, by its name or by how the samples word it."""
    texts = [text for value in values for text in (value if isinstance(value, list) else [value]) if text is not None]
    if not all(type(text) is str for text in texts) or "Literal[" in repr(info and info.annotation):
        return False
    if _REMARK.search(name.lower()):
        return True
    is_wordy = bool(texts) and fmean(len(text.split()) for text in texts) >= PROSE_WORDS
    wordings = Counter(map(frozen, texts)) if is_wordy else Counter()
    return len(wordings) > 2 and 2 * max(wordings.values()) <= len(values)


def _as_sets(entries: Sequence[_Given], is_ordered: bool) -> list[dict[Hashable, Any]] | None:
    """Each sample's items, as written. None for what is no list, or one whose order or repeats may matter."""
    sets, repeats = [], 0
    for value, written in entries:
        items = written if isinstance(written, list) else []
        if isinstance(value, list):
            keys = list(map(frozen, value))
            has_figures = any(type(item) in (int, float, bool) for item in value)
            if is_ordered or has_figures or len(keys) != len(items):
                return None
        elif isinstance(value, Set | None):
            keys = list(map(frozen, items))
        else:
            return None
        sets.append(dict(zip(keys, items, strict=True)))
        repeats += len(sets[-1]) < len(keys)
    return None if 2 * repeats > len(sets) else sets


def _usual(spellings: Sequence[Any]) -> Any:
    counts = Counter(map(repr, spellings))
    return max(spellings, key=lambda one: counts[repr(one)])


def _fields(model: Any) -> dict[str, Any]:
    return dict(iter(model))  # `dict` would take a model with a field named "keys" for a mapping.


def _written(node: ThoughtNode, value: Any) -> Any:
    try:
        written = json.loads(node.answer or "")
    except ValueError:
        written = None  # Code may put words or a fence around it.
    return written if isinstance(written, dict) else value.model_dump(mode="json", by_alias=True, round_trip=True)
