"""Votes on answers that fill in a schema: one for each field, and one for each item of a list that is a set."""

import json
import math
import re
from collections import Counter
from collections.abc import Callable, Container, Hashable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean, median_low
from typing import Any, NamedTuple

from swarms_tot.answers import plain_form
from swarms_tot.tree import ThoughtNode

PROSE_WORDS = 4
"""Text of so many words, which most samples word in their own way, is free."""
SENTENCE_WORDS = 8
"""Text of so many is free once it has three wordings, though most samples may share one."""
_REMARK = re.compile(
    r"\b(reason(ing)?|rationale|explanation|justification|remark|note|comment|summary|description|analysis)s?$"
)
_FACT = re.compile(r"(name|address(es)?|title|answer|citation|location)s?$")
_ORDERED = re.compile(
    r"\b(order(ed)?(?! (id|item|line|number)s\b)|rank(ed|ings?)?|sorted|sequence|steps|route|path|moves)\b"
)
_LEFT_OUT: Any = object()


class _Given(NamedTuple):
    """What one sample has in one place."""

    value: Any
    written: Any
    """As JSON, before the schema's validators."""


@dataclass(frozen=True)
class FieldVote:
    """On one field, or on one item of a set."""

    field: str
    """At the top of the schema."""
    ballots: Sequence[Hashable]
    """One for each sample."""
    is_item: bool = False

    def top(self) -> tuple[Hashable, int, int]:
        """The winner, its votes and its lead. A tie goes to the earliest."""
        (winner, most), *rest = Counter(self.ballots).most_common(2)
        return winner, most, most - (rest[0][1] if rest else 0)


class FieldPoll:
    """All the votes on some samples, of which there is at least one."""

    def __init__(self, samples: Sequence[ThoughtNode], parse: Callable[[str], Any]) -> None:
        self.samples, self.votes = samples, list[FieldVote]()
        values = [parse(node.answer or "") for node in samples]
        entries = [_Given(value, _written(node, value)) for node, value in zip(samples, values, strict=True)]
        self.is_all_text = False
        """Whether free text is all that there is to agree on. It is then voted on after all."""
        write = self._object(entries, None)
        if not self.votes:
            self.is_all_text = True
            write = self._object(entries, None)
        winners = [vote.top()[0] for vote in self.votes]
        self._keys = [tuple(vote.ballots[i] for vote in self.votes) for i in range(len(samples))]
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
        return {firsts[key].answer or "": count for key, count in Counter(self._keys).most_common()}

    def agreement(self) -> dict[str, float]:
        """For each field, the winner's share of the votes. Where it holds several votes, the lowest."""
        shares: dict[str, float] = {}
        for vote in self.votes:
            shares[vote.field] = min(shares.get(vote.field, 1), vote.top()[1] / len(self.samples))
        return shares

    def _object(self, entries: Sequence[_Given], top: str | None) -> Callable[[int], Any]:
        """Adds the votes, and gives what writes their winners over the sample in a place."""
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
            if self.is_all_text or not _is_free(name, info, [part.value for part in parts]):
                about = f"{_in_words(name)} {info and info.description}".lower()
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
        free = _free_in_items([entry.value for entry in entries])
        if sets := _as_sets(entries, is_ordered, free):
            return self._set(entries, sets, top)
        self.votes.append(vote := FieldVote(top, [voting_key(entry.value, free) for entry in entries]))
        winner = vote.top()[0]
        return lambda place: _usual([e.written for e, key in zip(entries, vote.ballots, strict=True) if key == winner])

    def _set(self, entries: Sequence[_Given], sets: list[dict[Hashable, Any]], top: str) -> Callable[[int], Any]:
        items = {key: FieldVote(top, [key in one for one in sets], True) for one in sets for key in one}
        self.votes += items.values() or [FieldVote(top, [None] * len(sets))]
        kept = {key for key, vote in items.items() if vote.top()[0]}
        size = median_low(map(len, sets))
        if 2 * len(kept) < size:  # To agree on dropping most items is no agreement on the list.
            self.votes.append(FieldVote(top, list(map(frozenset, sets)), True))
            if not kept and size > 1 and all(sets):  # Whatever is right, it is not an empty list.
                return lambda place: entries[place].written
        if whole := [entry.written for entry, one in zip(entries, sets, strict=True) if one.keys() == kept]:
            return lambda place: _usual(whole)
        return lambda place: [_usual([one[key] for one in sets if key in one]) for key in items if key in kept]


def voting_key(value: Any, free: Container[str] = ()) -> Hashable:
    """Equal for two values of a field that are one. In text, figures are names: "3.1" is not "3.10".

    `free` names fields that make no difference to an object, or to those of a list.
    """
    if isinstance(value, str):
        return " ".join(value.casefold().split()).rstrip(".") if re.search(r"\d", value) else plain_form(value)
    if isinstance(value, Mapping):
        return frozenset((key, voting_key(part)) for key, part in value.items())
    if isinstance(value, Set):
        return frozenset(map(voting_key, value))
    if isinstance(value, list | tuple):
        return tuple(voting_key(item, free) for item in value)
    if hasattr(value, "model_fields_set"):
        fields, infos = _fields(value), type(value).model_fields
        voted = {k: part for k, part in fields.items() if k not in free and not _is_free(k, infos.get(k), [part])}
        return type(value).__name__, voting_key(voted or fields)
    return value if isinstance(value, Hashable) else repr(value)


def _is_free(name: str, info: Any, values: Sequence[Any]) -> bool:
    """Whether two right answers would not share it, by its name or by how the samples word it."""
    texts = [text for value in values for text in (value if isinstance(value, list) else [value]) if text is not None]
    name = _in_words(name)
    if not all(type(text) is str for text in texts) or "Literal[" in repr(info and info.annotation):
        return "confidence" in name and all(type(text) is float for text in texts)
    if _REMARK.search(name):
        return True
    if not texts or _FACT.search(name) or (words := fmean(map(word_count, texts))) < PROSE_WORDS:
        return False
    wordings = Counter(map(voting_key, texts))
    shared = sum(count for count in wordings.values() if 2 * count > len(values))
    rewordings = len(wordings) - math.ceil(len(texts) / len(values))
    return rewordings > 1 and (words >= SENTENCE_WORDS or 2 * shared <= len(texts))


def _free_in_items(values: Sequence[Any]) -> set[str]:
    """The free fields of the objects in these lists. One object alone cannot show how the samples word a field."""
    lists = [value for value in values if isinstance(value, list)]
    kinds = {type(item) for items in lists for item in items}
    infos = getattr(kinds.pop(), "model_fields", {}) if len(kinds) == 1 else {}
    return {k for k, info in infos.items() if _is_free(k, info, [[getattr(one, k) for one in its] for its in lists])}


@lru_cache(maxsize=1024)
def _in_words(name: str) -> str:
    from pydantic.alias_generators import to_snake  # The command's help imports this module, and must not wait.

    return to_snake(name).replace("_", " ")


def word_count(text: str) -> int:
    """Some scripts have no spaces, so length counts too."""
    return max(len(text.split()), len(text.encode(errors="replace")) // 10)


def _as_sets(entries: Sequence[_Given], is_ordered: bool, free: Container[str]) -> list[dict[Hashable, Any]] | None:
    """Each sample's items, as written. None for what is no list, or one whose order or repeats may matter."""
    sets, repeats = [], 0
    for value, written in entries:
        items = written if isinstance(written, list) else []
        if isinstance(value, list):
            keys = [voting_key(item, free) for item in value]
            has_figures = any(type(item) in (int, float, bool) for item in value)
            if is_ordered or has_figures or len(keys) != len(items):
                return None
        elif isinstance(value, Set | None):
            keys = list(map(voting_key, items))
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
