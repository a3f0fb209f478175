"""Runs every method on every task as one batch, marks the results, and writes the report."""

import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from pathlib import Path

from swarms_tot.batch import CUT_SHORT, Batch, Entry, Fields, Resumable, TaskList
from swarms_tot.config import as_yaml, leaving_out
from swarms_tot.engine import Settings, asking_for_row, max_calls
from swarms_tot.errors import SettingsError
from swarms_tot.evaluation.figures import Case, Marked
from swarms_tot.evaluation.marking import Marker
from swarms_tot.evaluation.methods import Method
from swarms_tot.evaluation.page import to_html
from swarms_tot.evaluation.report import Evaluation
from swarms_tot.result import TreeOfThoughtsResult
from swarms_tot.storage.store import digest
from swarms_tot.threads import run_sync
from swarms_tot.tree import Budget, Spend

MAX_TASKS = 100_000
RESULTS, FIGURES, PAGE, SETTINGS = "results.jsonl", "report.json", "report.html", "best.yaml"


class Comparison:
    """The searches go task by task, so that however it stops, the methods have done the same tasks."""

    def __init__(
        self, methods: Mapping[str, Method], tasks: TaskList, marker: Marker, folder: Path, file: str | None
    ) -> None:
        if tasks.count > MAX_TASKS:
            raise SettingsError(f"An evaluation takes up to {MAX_TASKS:,} tasks. Take the first with --limit.")
        rows = list(tasks.rows())
        self._methods, self._marker, self._folder = methods, marker, folder
        self._expected = {row.id: one for row, one in zip(rows, marker.expected(rows), strict=True)}
        self._cases = {row.id: Case(row.id, row.task, self._expected[row.id].shown) for row in rows}
        self.first = self._cases[rows[0].id]
        # A model could read the expected answers in these.
        with_answers = [folder, Path(file)] if file else [folder]
        self.settings = {name: leaving_out(method.settings, with_answers) for name, method in methods.items()}
        # A batch lets limits change, but a method with other limits is another method.
        limits = {
            name: {"budget": digest(repr(one.limits), one.max_expansions)[:8]} for name, one in self.settings.items()
        }
        self._entries = {
            (name, row.id): Entry(row.task, f"{name}/{row.id}", settings, row, limits[name])
            for row in rows
            for name, settings in self.settings.items()
        }

    @staticmethod
    def fields(said: Fields, methods: Mapping[str, Method], marker: Marker) -> Fields:
        """How its tasks are to be read."""
        by_code = marker.reads_the_row or any(asking_for_row(method.settings) for method in methods.values())
        return said._replace(are_marked=True, are_read_by_code=by_code)

    @contextmanager
    def opened(
        self, executor: Executor | None, max_in_flight: int, budget: Budget | None, redo: bool
    ) -> Iterator[None]:
        """Check all that can be checked, and mark what earlier runs have done."""
        batches = [Batch(settings, executor, max_in_flight, budget) for settings in self.settings.values()]
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise SettingsError(f"Cannot make the folder {self._folder}: {error.strerror}.") from None
        with Resumable.open(self._folder / RESULTS, batches[0], redo=redo) as self._output:
            self.earlier = self._output.earlier(self._entries.values())
            self.earlier.refuse_others(self._folder, "Add --redo")
            for entry in self._entries.values():
                if result := self._output.result(entry):
                    self._mark(entry, result)
            yield

    def prepare(self) -> None:
        """Load the models now, or else the first searches would be timed with that."""
        for name, settings in self.settings.items():
            for route in settings.routes().values() if self._left_for(name) else ():
                run_sync(route.models[0].prepare())

    def most_spent(self, total: Budget) -> str:
        """What this run can spend, in words."""
        left = {name: self._left_for(name) for name in self.settings}
        searches = [(self.settings[name], number) for name, number in left.items() if number]
        if not searches:
            return "Every search is done, so this run makes no calls."

        def most(overall: float | None, each: Callable[[Settings], float | None]) -> float:
            own = sum(math.inf if (one := each(settings)) is None else one * number for settings, number in searches)
            return own if overall is None else min(own, overall)

        tokens, usd = most(total.tokens, lambda one: one.limits.tokens), most(total.usd, lambda one: one.limits.usd)
        spend = f"{most(total.calls, max_calls):,} calls" + (f", {tokens:,} tokens" if tokens < math.inf else "")
        dollars = f"and ${usd:,.6g}" if usd < math.inf else "with no limit in dollars (--total-usd sets one)"
        return f"Searches to do: {sum(left.values()):,}. This run spends at most {spend}, {dollars}."

    def run(
        self,
        on_result: Callable[[Entry, str, TreeOfThoughtsResult], None] = lambda entry, outcome, result: None,
        on_spend: Callable[[Spend], None] = lambda spend: None,
    ) -> None:
        def landed(entry: Entry, outcome: str, result: TreeOfThoughtsResult) -> None:
            on_result(entry, outcome, result)
            self._mark(entry, result)

        self._output.run(self._entries.values(), landed, on_spend)

    def evaluation(self, notes: Sequence[str]) -> Evaluation:
        evaluation = Evaluation(list(self._methods), list(self._cases.values()), self._marker.name, list(notes))
        if evaluation.choice:
            source = self._methods[evaluation.choice.method].source
            evaluation.settings = {"folder": source.folder, **source.values}
        return evaluation

    def write(self, evaluation: Evaluation) -> list[Path]:
        """Gives the files of the report."""
        texts = {}
        if evaluation.choice:
            texts[SETTINGS], left_out = as_yaml(self._methods[evaluation.choice.method].source, self._folder)
            if evaluation.choice.too_few_tasks:
                texts[SETTINGS] = f"# There were too few tasks to tell whether a dearer method pays.\n{texts[SETTINGS]}"
            if left_out:
                evaluation.notes.append(
                    f"{SETTINGS} holds no keys or unnamed objects. It lacks: {', '.join(left_out)}."
                )
        else:
            (self._folder / SETTINGS).unlink(missing_ok=True)
        texts[FIGURES] = json.dumps(evaluation.to_dict(), indent=1, allow_nan=False) + "\n"
        texts[PAGE] = to_html(evaluation, self._tree_page)
        for name, text in texts.items():
            (self._folder / name).write_text(text, "utf-8", "backslashreplace")
        return [self._folder / name for name in reversed(texts)]

    def _left_for(self, method: str) -> int:
        return sum(not case.is_marked_for(method) for case in self._cases.values())

    def _tree_page(self, method: str, case: Case) -> str:
        result = self._output.result(self._entries[method, case.id])
        assert result
        return result.to_html()

    def _mark(self, entry: Entry, result: TreeOfThoughtsResult) -> None:
        assert entry.row
        marked, method = self._cases[entry.row.id].marked, entry.label.partition("/")[0]
        if result.error == CUT_SHORT:
            marked.pop(method, None)
            return
        right = not result.error and self._marker.is_right(result.answer, entry.row, self._expected[entry.row.id])
        marked[method] = Marked(
            answer=result.answer,
            right=None if result.error else bool(right),
            solved=result.solved,
            calls=result.llm_calls,
            tokens=result.usage["total_tokens"],
            usd=result.cost_usd,
            seconds=result.seconds,
            agreement=result.agreement,
            error=result.error,
            unreadable=right is None,
        )
