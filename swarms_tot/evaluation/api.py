"""`swarms_tot.evaluate`."""

import json
import os
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path
from typing import Any

from swarms_tot.batch import DEFAULT_IN_FLIGHT, Fields, TaskFile, TaskList, rows_of
from swarms_tot.config import read_config
from swarms_tot.errors import SettingsError, check_count
from swarms_tot.evaluation.comparison import Comparison
from swarms_tot.evaluation.marking import marker_for
from swarms_tot.evaluation.methods import Config, methods_from
from swarms_tot.evaluation.report import Evaluation
from swarms_tot.tree import Budget


def evaluate(
    tasks: str | os.PathLike[str] | Iterable[Mapping[str, Any] | str],
    *,
    methods: Sequence[str] | None = None,
    configs: Sequence[Config] | Mapping[str, Config] = (),
    mark: str | Callable[..., Any] = "same_answer",
    output: str | os.PathLike[str] | None = None,
    limit: int | None = None,
    total: Budget | None = None,
    template: str | None = None,
    task_field: str | Sequence[str] | None = None,
    id_field: str | None = None,
    expected_field: str | None = None,
    executor: Executor | None = None,
    max_in_flight: int = DEFAULT_IN_FLIGHT,
    redo: bool = False,
    **settings: Any,
) -> Evaluation:
    """Run several methods on the same labelled tasks, and say which is worth its cost. It prints nothing.

    Args:
        tasks: A file of tasks, or its rows, such as `{"question": "...", "answer": "18"}`.
        methods: Of one_call, consensus, best_first, check_and_retry, refine and auto. By default, all that apply.
        configs: Methods of your own: files of settings, or a mapping from a name to a file or to settings.
        mark: What is right. "same_text" compares as `consensus` does. "same_answer" also reads the number, option or
            closing words that a sentence concludes with, and "same_math" compares those as mathematics. A function
            takes `(answer, expected)`, or any of `task`, `answer`, `expected` and `row` by name. One that takes no
            `expected` is given the whole answer, and needs no such field.
        output: The folder for the report and the results. Given again, it is resumed.
        limit: Take only the first so many tasks.
        total: The budget for this whole run. The setting `budget` still limits each search.
        template: How a row becomes a task, such as `"{passage}\\n\\n{question}"`.
        task_field, id_field, expected_field: Where the usual names do not tell. The first may be a list.
        executor, max_in_flight: As in `search_many`.
        redo: Do again what `output` holds from other settings, in place of refusing.
        settings: Those that every method shares, as `TreeOfThoughts.from_config` takes them.
    """
    if limit is not None:
        check_count("limit", limit)
    chosen, notes = methods_from(read_config(settings), methods, configs)
    marker = marker_for(mark)
    fields = Comparison.fields(Fields.of(task_field, id_field, expected_field, template), chosen, marker)
    file = None
    if isinstance(tasks, str | os.PathLike):
        listed = TaskFile(file := os.path.expanduser(tasks), fields=fields).read(limit)
    elif isinstance(tasks, Iterable) and not isinstance(tasks, Mapping) and not hasattr(tasks, "columns"):
        listed = TaskList(islice(rows_of(enumerate(map(_as_json, tasks), 1), fields), limit))
    else:
        raise SettingsError(
            f"tasks must be the path of a file, or a list of rows, not a {type(tasks).__name__}. "
            'For a data frame, give frame.to_dict("records").'
        )
    with closing(listed), ExitStack() as stack:
        if not listed.count:
            raise SettingsError("tasks is empty.")
        folder = stack.enter_context(tempfile.TemporaryDirectory()) if output is None else output
        comparison = Comparison(chosen, listed, marker, Path(folder).expanduser(), file)
        with comparison.opened(executor, max_in_flight, total, redo):
            if executor is None:
                comparison.prepare()
            comparison.run()
            evaluation = comparison.evaluation(notes)
            if output is not None:
                comparison.write(evaluation)
    return evaluation


def _as_json(row: Any) -> Any:
    """A data frame gives arrays for lists, and NaN for an empty cell."""
    if not isinstance(row, Mapping):
        return row
    text = json.dumps(dict(row), default=lambda value: value.tolist() if hasattr(value, "tolist") else str(value))
    return json.loads(text, parse_constant=lambda _: None)
