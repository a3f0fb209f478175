"""Makes a task of each record: which fields are sent, which hold the answer, and which leave a doubt."""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from swarms_tot.batch.reading import shapes
from swarms_tot.batch.reading.rows import Fields, Row, RowFields, Uncomputed, listed
from swarms_tot.batch.reading.shapes import among, first_tier, folded
from swarms_tot.batch.reading.templates import filled, root_of, text_of
from swarms_tot.errors import FormatError
from swarms_tot.text import brief, one_line

MAX_DEPTH = 100
MAX_IN_DOUBT = 4
"""More fields than this beside a whole task are annotations, which may discuss its answer."""

_HIDDEN_FROM_CHECKS = re.compile(r"(^|[ _-])(answer|solution)s?( \d+|[ _-]?(key|index|idx|letter|text))?$")


def rows_of(records: Iterable[tuple[int, Any]], fields: Fields, unit: str = "item") -> Iterator[Row]:
    """From numbered mappings or bare strings. The first mapping settles which field is the task."""
    main, previous = "", dict[str, Any]()
    for number, record in records:
        where = f"{unit} {number}"
        if isinstance(record, str):
            task = _task_of({"task": record}, fields, "", where, {})[0] if fields.template else record
            record, roles = {}, RowFields()
        elif isinstance(record, Mapping):
            record = dict(zip(map(str, record), record.values(), strict=True))
            check_depth(record, where)
            main = main or ("" if fields.named else _task_field(record, where))
            task, roles = _task_of(record, fields, main, where, previous)
            previous = record
        else:
            raise FormatError(f'{where} is {brief(record)}. Give a string, or an object such as {{"task": "..."}}.')
        if not task.strip():
            raise FormatError(f"{where} has an empty task. Fill it in, or delete that {unit}.")
        if isinstance(label := record.get(roles.id), bool | dict | list):
            raise FormatError(f'{where} has an "id" that is neither a string nor a number. Change it.')
        yield Row(number, "" if label is None else str(label).strip(), task.strip(), record, roles, unit)


def _task_field(record: Mapping[str, Any], where: str) -> str:
    names = tuple(record)
    found = first_tier(names, [*shapes.TASK, shapes.CHATS, *zip(shapes.STEMS if shapes.option_fields(names) else ())])
    if among(names, ["instruction"]) and among(found, ["input"]) and len(found) == 1:
        return among(names, ["instruction"])[0]  # The input is often empty.
    if len(set(map(folded, found))) != 1 and len({str(record[name]) for name in found}) != 1:
        trouble = f"could have its task in {' or '.join(found)}" if found else 'has no "task"'
        texts = found or [name for name in names if isinstance(record[name], str)]
        raise FormatError(f"{where} {trouble}; its fields are {listed(names)}. {advice(names, texts)}")
    return found[0]


def advice(names: Sequence[str], candidates: Sequence[str], known: Sequence[str] = ()) -> str:
    """A template to paste, with the `known` parts last. It holds no field whose name says that it may be the answer."""
    options, answers = shapes.option_fields(tuple(names)), among(names, shapes.ALSO_EXPECTED if not known else ())
    likely = [name for name in candidates if shapes.may_belong(name) or among([name], ["subject", "title"])]
    likely = [name for name in likely if name not in (*options, *answers, *known) and not shapes.is_media(name)]
    if known and len(likely) > MAX_IN_DOUBT:
        likely = []
    if not (likely or known) or any(len(name) > 40 for name in likely):
        return "If that is a task, add a header above it. Or else name the field of the task with --task-field."
    known = known or (options if len(options) < 2 else ["options"])
    parts = [f"{name}: {{{name}}}" if len(likely) > 1 else f"{{{name}}}" for name in likely]
    template = shlex.quote(r"\n\n".join([*parts, *(f"{{{path}}}" for path in known)]))
    otherwise = "Say" if known else "Name the task's field with --task-field, or say"
    return f"{otherwise} what the model should see and do, starting from: --template {template}"


def check_depth(record: Any, where: str) -> None:
    level = [record]
    for _ in range(MAX_DEPTH):
        inside = (part for one in level for part in (one.values() if isinstance(one, dict) else one))
        if not (level := [part for part in inside if isinstance(part, dict | list)]):
            return
    raise too_deep(where)


def too_deep(where: str) -> FormatError:
    return FormatError(f"{where} is nested over the limit of {MAX_DEPTH} levels. Flatten it.")


def _task_of(
    record: dict[str, Any], fields: Fields, main: str, where: str, previous: Mapping[str, Any]
) -> tuple[str, RowFields]:
    names = tuple(record)
    try:
        paths = fields.named or _guessed(names, main, _stem_of(record, main))
        roles = _roles(names, paths, fields)
        if main or (fields.are_marked and not roles.expected):
            record = record | {name: record[name][:-1] for name in roles.sent if shapes.reply_in(name, record[name])}
        texts = {path: text_of(path, record) for path in paths}
    except KeyError as error:
        braces = " Write a brace that is no field as {{ or }}." if fields.template else ""
        raise FormatError(
            f'{where} has no "{one_line(error.args[0], 40)}"; its fields are {listed(_paths_in(record))}. '
            f"Add it, or name another.{braces}"
        ) from None
    for name in (*roles.sent, roles.id, *(roles.expected if fields.are_marked else ())):
        if isinstance(formula := record.get(name or ""), Uncomputed):
            raise FormatError(
                f"cell {formula.cell} holds a formula with no stored value. "
                "Open the workbook in a spreadsheet program, and save it again."
            )
    doubts = list(_in_doubt(record, roles, main, previous)) if main and not fields.are_read_by_code else []
    is_nested = main in paths and folded(main) != "task" and isinstance(record[main], dict | list)
    if is_nested and not shapes.turns_in(record[main]):
        doubts.append(main)  # A part of it may be the answer.
    if doubts:
        raise FormatError(
            f"{where} has {listed(doubts)}, and it is not clear what of that is the task. "
            f"{advice(names, doubts, paths)}"
        )
    if not (texts.get(main, True) and any(texts.values())):
        return "", roles
    if fields.template:
        return filled(fields.template, record), roles
    named = len(fields.task) > 1  # "premise" and "hypothesis" mean nothing unless they are told apart.
    return "\n\n".join(f"{path}:\n{text}" if named else text for path, text in texts.items() if text), roles


def _stem_of(record: Mapping[str, Any], main: str) -> tuple[str, ...]:
    """Where the question is an object, the parts of it that are known."""
    value = record.get(main)
    return ("stem", *shapes.option_fields(tuple(value))[:1]) if isinstance(value, dict) and "stem" in value else ()


@lru_cache(64)
def _guessed(names: tuple[str, ...], main: str, inside: tuple[str, ...]) -> tuple[str, ...]:
    context = [name for known in shapes.CONTEXT for name in among(names, [known])]
    own = [f"{main}.{part}" for part in inside] or [main]
    more = among(names, ["input"]) if folded(main) == "instruction" else []
    options = shapes.option_fields(names)
    return tuple(dict.fromkeys([*context, *own, *more, *(options if len(options) < 2 else ["options"])]))


def _in_doubt(record: Mapping[str, Any], roles: RowFields, main: str, previous: Mapping[str, Any]) -> Iterator[str]:
    """The fields that may belong to the task, and are not sent. `task` is taken at its word, but for a passage."""
    sent = [str(record[name]).strip() for name in roles.sent]
    answers = [str(record[name]).strip() for name in roles.expected]
    unsent = {name: record[name] for name in record if name not in (*roles.sent, *roles.expected, roles.id)}
    if stem := _stem_of(record, main):
        unsent |= {f"{main}.{part}": value for part, value in record[main].items() if part not in stem}
    is_guessed = folded(main) != "task"
    first_task = " ".join(sent) if is_guessed and not previous else ""
    # The same question twice over, and not for the same answer: what differs is part of it.
    is_repeated = is_guessed and all(record[name] == previous.get(name) for name in roles.sent)
    is_repeated &= not answers or any(record[name] != previous.get(name) for name in roles.expected)
    for name, value in unsent.items():
        if not shapes.may_belong(name, first_task) or (text := str(value).strip()) in sent or value in (None, "", []):
            continue
        is_a_transcript = all(one in text for one in sent) and any(one in text for one in answers)
        is_a_copy = any(text in one for one in sent) or text == " ".join(sent)
        if not is_a_transcript and (
            (not is_a_copy and shapes.says_something(value, 3 if is_guessed else 12))
            or shapes.is_a_task_name(name)
            or shapes.speaks_of(first_task, name)
            or (is_guessed and shapes.is_media(name))
            or (is_repeated and value != previous.get(name, value))
        ):
            yield name


def _paths_in(record: Mapping[str, Any]) -> list[str]:
    inside = {name: list(value) if isinstance(value, dict) else [] for name, value in record.items()}
    return [path for name in record for path in [f"{name}.{part}" for part in inside[name]] or [name]]


@lru_cache(64)
def _roles(names: tuple[str, ...], paths: tuple[str, ...], fields: Fields) -> RowFields:
    """Raises KeyError for a field that the user has named in vain."""
    roots = [root_of(path, names) for path in paths]
    whole = [root for root, path in zip(roots, paths, strict=True) if root and folded(root) == folded(path)]
    sent = tuple(dict.fromkeys([*filter(None, roots), *(shapes.option_fields(names) if None in roots else ())]))
    label = next(reversed(among(names, [fields.id or "id"])), None)
    if fields.id and not label:
        raise KeyError(fields.id)
    if fields.expected == "":
        return RowFields(sent, label)
    rest = [name for name in names if len(paths) > 1 or name not in whole]
    expected = among(rest, [fields.expected]) if fields.expected else first_tier(rest, shapes.EXPECTED)
    if fields.expected and not expected:
        raise KeyError(fields.expected)
    if shown := [name for name in expected if name in whole]:
        raise FormatError(
            f"{shown[0]} is the expected answer, which no model may see. "
            'Take it out of the task, or else give --expected-field another name, or "" for none.'
        )
    unsent = [name for name in rest if name not in whole or among([name], shapes.OPTIONS)]
    others = first_tier(unsent, zip(shapes.ALSO_EXPECTED))
    hidden = expected or (others if fields.are_marked else [])
    hidden = [name for name in rest if name in hidden or _HIDDEN_FROM_CHECKS.search(name.strip().casefold())]
    return RowFields(sent, label, tuple(expected or others), tuple(hidden))
