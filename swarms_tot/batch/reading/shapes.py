"""All the guessing: what each field of a published task file is, by its name."""

import ast
import json
import re
import string
import warnings
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

TASK = (("task",), ("question", "problem", "prompt", "input"), ("instruction",))
"""In tiers: the first that a row has is taken."""
CHATS = ("messages", "conversations")
STEMS = ("question stem", "ctx", "goal", "sentence", "query")
"""Failing those, a chat is the task; or one of these, where there are options."""
CONTEXT = ("instruction", "task prefix", "context", "passage", "paragraph", "article", "story", "narrative", "body")
"""Sent before the task, in this order."""
OPTIONS = ("options", "choices", "answer choices", "endings", "target scores", "mc1 targets")
EXPECTED = (
    ("expected",),
    ("answer", "target", "label", "best answer", "expected answer", "gold answer", "ground truth"),
    *((name,) for name in ("answer key", "answers", "correct answer", "final answer", "solution")),
)
ALSO_EXPECTED = (
    *("correct", "correct option", "correct answer num", "gold", "ideal", "answer index", "answers spans"),
    *("target scores", "mc1 targets", "output", "response"),
)
"""Failing those. Outside an evaluation, a checker may need them."""
ALSO_RIGHT = ("correct answers", "answer aliases", "aliases")
"""Accepted beside the expected answer."""

_AN_ANSWER = re.compile(
    r"\b(answer|aliase|solution|rationale|explanation|justification|cot|reasoning|gold|correct|expected|truth)s?\d*\b"
)
_MAYBE_AN_ANSWER = re.compile(r"\b(equation|formula|step|proof|support|reason|exp|label|target)s?( text| name| ?\d+)?$")
"""By the last word, since `target_language` and `support_ticket` are no answers."""
_ABOUT_THE_TASK = re.compile(
    r"\b([qu]{0,2}id|idx|index|category|type|source|src|subject|topic|(sub)?domain|subfield|concept|level|difficulty"
    r"|split|title|url|license|canary|author|date|note|comment|remark|tag|keyword|meta|metadata|other|test|score)"
    r"s?( \d+)?$"
)
_MEDIA = re.compile(r"\b(image|picture|figure|audio|video)s?( path| file| ?\d+)?$")
_OPTION_COLUMN = re.compile(r"(?:option|choice|answer|op)? ?([a-j])|(?:option|choice|ending|sol|mc answer) ?(\d)")
_LABELLED_COLUMN = re.compile(rf"{_OPTION_COLUMN.pattern}|ans(?:wer)? ?(\d)")
"""With no `label` to choose among them, `answer1` and `answer2` are both right."""
_WRONG_OPTION = re.compile(r"(incorrect answer|distractor) ?\d")
_LETTERED = re.compile(r"\(?([A-Z])\s?[).:]\s*(.*)", re.DOTALL)


@lru_cache(4096)
def folded(name: str) -> str:
    """So that `answerKey`, `answer_key` and `Answer key` are one name."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_\s]+", " ", name).strip().casefold()


def among(names: Iterable[str], wanted: Iterable[str]) -> list[str]:
    keys = {folded(name).replace(" ", "") for name in wanted}
    return [name for name in names if folded(name).replace(" ", "") in keys]


def first_tier(names: Collection[str], tiers: Iterable[Iterable[str]]) -> list[str]:
    return next(filter(None, (among(names, tier) for tier in tiers)), [])


@lru_cache(1024)
def is_a_task_name(name: str) -> bool:
    return bool(first_tier([name], TASK))


def is_an_answer(name: str) -> bool:
    return bool(_AN_ANSWER.search(folded(name)))


def may_give_it_away(name: str) -> bool:
    return is_an_answer(name) or bool(_MAYBE_AN_ANSWER.search(folded(name)))


def is_media(name: str) -> bool:
    return bool(_MEDIA.search(folded(name)))


def may_belong(name: str, task: str = "") -> bool:
    """Whether its name leaves open that a field is part of the task. An `equation` may be, if the task speaks of it."""
    is_an_aside = not name or is_an_answer(name) or _ABOUT_THE_TASK.search(folded(name))
    return not is_an_aside and (speaks_of(task, name) or not may_give_it_away(name))


def speaks_of(task: str, name: str) -> bool:
    return bool(task and re.search(rf"\b{re.escape(folded(name))}\b", task))


def says_something(value: Any, words: int) -> bool:
    """Whether it is more than a label or a number: so many words, or a list."""
    if isinstance(value, Mapping):
        return any(may_belong(str(name)) and says_something(part, words) for name, part in value.items())
    if isinstance(value, list):
        return bool(value) and (len(value) > 1 or says_something(value[0], words))
    # Chinese and Japanese have no spaces, and about two characters to a word.
    return isinstance(value, str) and len(re.findall(r"[\u3040-\u9fff]{1,2}|\S+", value[:2000])) >= words


@lru_cache(64)
def option_fields(names: tuple[str, ...]) -> tuple[str, ...]:
    """The one field that lists the options, or else a column for each."""
    if listing := first_tier(names, zip(OPTIONS)):
        return (listing[0],)
    if wrong := [name for name in names if _WRONG_OPTION.fullmatch(folded(name))]:
        return (*among(names, ["correct answer"]), *wrong)
    column = _LABELLED_COLUMN if among(names, ["label"]) else _OPTION_COLUMN
    columns = {found[found.lastindex or 0]: name for name in names if (found := column.fullmatch(folded(name)))}
    marks = "".join(sorted(columns))
    is_a_run = len(marks) > 1 and any(run.startswith(marks) for run in ("abcdefghij", "0123456789", "123456789"))
    return tuple(columns[mark] for mark in marks) if is_a_run else ()


def options_in(record: Mapping[str, Any]) -> dict[str, str]:
    """A row's options by their letters. Empty if it has none, or has them as one text."""
    if not (names := option_fields(tuple(record))):
        inside = [record[name] for name in among(record, ["question"]) if isinstance(record[name], dict)]
        return options_in(inside[0]) if inside else {}
    if len(names) == 1:
        return lettered(record[names[0]])
    texts = ["" if record[name] is None else str(record[name]).strip() for name in names]
    if _WRONG_OPTION.fullmatch(folded(names[-1])):
        texts.sort()  # Or the right one would always come first.
    return {letter: text for letter, text in zip(string.ascii_uppercase, texts, strict=False) if text}


def lettered(options: Any) -> dict[str, str]:
    """Only the text of each is taken, since what stands beside it may say which is right."""
    if scores := scores_in(options):
        return lettered(sorted(scores))  # Or the right one would always come first.
    match as_list(options):
        case {"label": list(labels), "text": list(texts)}:
            return {str(label): str(text) for label, text in zip(labels, texts, strict=False)}
        case {"text": list(texts)} | {"choices": list(texts)}:
            return lettered(texts)
        case dict(named) if all(len(key) == 1 for key in named):
            return {key.upper(): str(text) for key, text in named.items() if text not in (None, "")}
        case dict(named):
            return lettered(list(map(str, named.values())))
        case [dict(), *_] as items if all(isinstance(one, dict) and "text" in one for one in items):
            labels = [str(one.get("label")) for one in items]
            texts = [one["text"] for one in items]
            return dict(zip(labels, map(str, texts), strict=True)) if labels[0] == "A" else lettered(texts)
        case [dict(), *_] as items if all(isinstance(one, dict) for one in items):
            kept = ([one[key] for key in one if not (may_give_it_away(key) or "score" in key)] for one in items)
            return lettered([", ".join(map(str, parts)) for parts in kept])
        case list(items) if not any(isinstance(one, dict) for one in items):
            letters = string.ascii_uppercase if len(items) <= 26 else [str(n + 1) for n in range(len(items))]
            given = {letter: str(one).strip() for letter, one in zip(letters, items, strict=False)}
            bare = {found[1]: found[2] for text in given.values() if (found := _LETTERED.fullmatch(text))}
            return bare if list(bare) == list(given) else given
    return {}


def as_list(value: Any) -> Any:
    """A table holds a list as its JSON, or as Python prints it. numpy leaves out the commas, and is not read."""
    if isinstance(value, str) and value[:1] in ("[", "{") and len(value) < 100_000:
        with suppress(ValueError, RecursionError):
            return json.loads(value)
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            if value[1:2] == "'" and not re.search(r"['\"]\s+['\"]", value):
                with warnings.catch_warnings(action="ignore"):
                    return json.loads(json.dumps(ast.literal_eval(value)))
    return value


def scores_in(options: Any) -> dict[str, float]:
    """Where each option stands beside how right it is."""
    match as_list(options):
        case {"choices": list(texts), "labels": list(scores)}:
            return scores_in(dict(zip(map(str, texts), scores, strict=False)))
        case dict(named) if all(isinstance(score, int | float) and 0 <= score <= 1 for score in named.values()):
            return named
    return {}


def turns_in(value: Any) -> list[tuple[str, str]]:
    """The role and text of each turn, if it is a chat of plain text."""
    turns = []
    for turn in value if isinstance(value, list) else ():
        match turn:
            case {"role": str(role), "content": str(text)} | {"from": str(role), "value": str(text)}:
                turns.append((role, text.strip()))
            case _:
                return []
    return turns


def reply_in(name: str, value: Any) -> str | None:
    """The model's turn with which a chat ends. That is the answer, unless the chat is only a task's context."""
    role, text = (turns_in(value)[1:] or [("", "")])[-1]
    return text if role.lower() in ("assistant", "gpt", "model") and not among([name], CONTEXT) else None
