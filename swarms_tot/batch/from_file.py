"""A file of tasks in, and a file of results out."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing
from pathlib import Path

from swarms_tot.batch.many import Batch, Entry
from swarms_tot.batch.resumable import Resumable
from swarms_tot.batch.table import ENDINGS, Table
from swarms_tot.batch.tasklist import TaskFile
from swarms_tot.engine import Settings, asking_for_row
from swarms_tot.errors import SettingsError
from swarms_tot.files import check_writable
from swarms_tot.tree import Spend

_NOT_WRITTEN = (".xls", ".xlsm", ".ods", ".parquet", ".gz", ".zip")


class FileBatch:
    """Both files are checked when it is built, before anything is paid for."""

    def __init__(self, settings: Settings, file: TaskFile, output: Path) -> None:
        if str(output) == "-" or (output.exists() and not output.is_file()):
            raise SettingsError(f"The output must be a file, so that it can be resumed, and {output} is not one.")
        if output.suffix.lower() in _NOT_WRITTEN and not output.exists():
            raise SettingsError(f"Cannot write {output}. End its name in .jsonl, {', '.join(ENDINGS)}.")
        check_writable(output, file.name, settings.cache)
        fields = file.fields._replace(are_read_by_code=bool(asking_for_row(settings)))
        self.tasks, self._output = file._replace(fields=fields).read(), output
        is_a_table = output.suffix.lower() in ENDINGS
        self.table = Table(output, self.tasks, settings.answer_schema) if is_a_table else None

    def entries(self) -> Iterator[Entry]:
        return (Entry(row.task, row.id, row=row) for row in self.tasks.rows())

    def opened(self, batch: Batch, redo: bool) -> AbstractContextManager[Resumable]:
        return Resumable.open(self._output, batch, redo=redo, table=self.table)

    def close(self) -> None:
        self.tasks.close()


def search_file(
    batch: Batch, file: TaskFile, output: Path, redo: bool, on_spend: Callable[[Spend], None]
) -> Counter[str]:
    """Gives how many tasks ended in each way."""
    with closing(FileBatch(batch.settings, file, output)) as files, files.opened(batch, redo) as resumable:
        earlier = resumable.earlier(files.entries())
        earlier.refuse_others(output, "Pass redo=True")
        outcomes = Counter(earlier.outcomes)
        resumable.run(files.entries(), lambda entry, outcome, result: outcomes.update([outcome]), on_spend)
    return outcomes + Counter({"not finished": files.tasks.count - outcomes.total()})
